#include "mirrors.h"

#include "offload.h"

#include <cstring>
#include <utility>

int64_t cotan_mirror_count = 0;

namespace cotan::gpu {

constinit thread_local Mirrors *Mirrors::ofProgram = nullptr;

void Mirror::bringToHost(bool willChange) {
  if (!isOnHost && isOnDevice)
    queue->download(address, buffer, bytes);
  else if (!isOnHost)
    std::memset(address, 0, bytes);
  isOnHost = true;
  isOnDevice &= !willChange;
}

Buffer Mirror::bringTo(Queue &device, bool willChange) {
  if (queue && queue != &device)
    fail("one launch uses memory of " + queue->name + " and of " + device.name,
         "keep the arrays of a launch on one device");
  if (!queue) {
    buffer = device.allocate(bytes);
    queue = &device;
    count();
  } else if (!isOnDevice && !isOnHost) {
    device.zero(buffer, bytes);
  }
  if (!isOnDevice && isOnHost)
    device.upload(buffer, address, bytes);
  isOnDevice = true;
  isOnHost &= !willChange;
  return buffer;
}

void Mirror::count() {
  if (!std::exchange(isCounted, true))
    ++std::atomic_ref(cotan_mirror_count);
}

Mirrors::~Mirrors() {
  while (!all.empty())
    remove(all.begin()->first);
}

Mirrors &Mirrors::current() {
  // It is never destroyed, since arrays may outlive any other static.
  static auto *const ofProcess = new Mirrors;
  return ofProgram ? *ofProgram : *ofProcess;
}

Mirror &Mirrors::add(const void *address, int64_t bytes, bool isOnHost) {
  char *const start = static_cast<char *>(const_cast<void *>(address));
  Mirror &mirror =
      all.try_emplace(start, Mirror{.address = start, .bytes = bytes, .isOnHost = isOnHost})
          .first->second;
  mirror.bytes = std::max(mirror.bytes, bytes);
  return mirror;
}

void Mirrors::remove(const void *address) {
  const auto node = all.extract(static_cast<const char *>(address));
  if (!node)
    return;
  if (node.mapped().isCounted)
    --std::atomic_ref(cotan_mirror_count);
  if (node.mapped().queue)
    node.mapped().queue->release(node.mapped().buffer);
}

Mirror *Mirrors::find(const void *address) {
  const auto *place = static_cast<const char *>(address);
  const auto after = all.upper_bound(place);
  if (after == all.begin())
    return nullptr;
  Mirror &mirror = std::prev(after)->second;
  return place - mirror.address < std::max<int64_t>(mirror.bytes, 1) ? &mirror : nullptr;
}

} // namespace cotan::gpu
