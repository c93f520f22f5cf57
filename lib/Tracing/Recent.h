// A map from text that forgets the entry that was used longest ago. Threads may share it.
#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

namespace cotan::tracing {

template <class Value>
class Recent {
public:
  explicit Recent(size_t capacity) : capacity(capacity) {}

  /// `make` runs without the lock, since it is slow. Threads that race for a key each run it.
  template <class Make>
  std::shared_ptr<const Value> findOrMake(const std::string &key, const Make &make) {
    std::unique_lock guard(lock);
    if (const auto found = entries.find(key); found != entries.end()) {
      found->second.lastUse = ++clock;
      return found->second.value;
    }
    guard.unlock();
    std::shared_ptr<const Value> value = make();
    guard.lock();
    if (entries.size() >= capacity)
      entries.erase(std::ranges::min_element(
          entries, {}, [](const auto &entry) { return entry.second.lastUse; }));
    entries[key] = {value, ++clock};
    return value;
  }

private:
  struct Entry {
    std::shared_ptr<const Value> value;
    uint64_t lastUse;
  };

  size_t capacity;
  uint64_t clock = 0;
  std::mutex lock;
  std::unordered_map<std::string, Entry> entries;
};

} // namespace cotan::tracing
