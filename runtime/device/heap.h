// The memory on a GPU that items take their own tapes from.
//
// How much a launch needs is known only once it has run. So one that finds the heap full stops, and
// is run again from copies of what it writes: with a larger heap, or with fewer groups at a time.
#pragma once

#include "queue.h"

#include <functional>
#include <set>

namespace cotan::gpu {

class Heap {
public:
  explicit Heap(Queue &queue);

  struct Written {
    Buffer buffer;
    int64_t bytes;
  };
  using Groups = std::function<void(int64_t first, int64_t count)>;
  /// Runs all of `groups`. Unless `isKept`, what a group takes is dead when it ends.
  void run(const cotan_kernel &kernel, int64_t groups, std::span<const Written> written,
           bool isKept, const Groups &launch);

  /// Marks what has been taken as in use, until it is released by the result.
  int64_t hold() { return *ends.insert(top); }
  void release(int64_t end) { ends.erase(ends.find(end)); }

  Queue &queue;
  int64_t bytes = int64_t{1} << 20;
  Buffer buffer;

private:
  bool grow();

  int64_t top = 0;
  std::multiset<int64_t> ends;
};

/// A buffer for the length of a scope.
struct Temporary {
  Temporary(Queue &queue, int64_t bytes) : queue(queue), buffer(queue.allocate(bytes)) {}
  Temporary(const Temporary &) = delete;
  Temporary &operator=(const Temporary &) = delete;
  ~Temporary() { queue.release(buffer); }

  Queue &queue;
  const Buffer buffer;
};

} // namespace cotan::gpu
