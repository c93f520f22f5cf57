// The memory of a cotan::Array. On a GPU it has an address on the host too, by which derivatives
// know it. Only they ever use the pages there.
#include "../tape.h"
#include "mirrors.h"
#include "offload.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

namespace cotan::gpu {
namespace {

constexpr int64_t alignment = 64, smallestMapped = int64_t{1} << 20;

void *allocateOnHost(int64_t bytes) {
  void *memory = nullptr;
  return posix_memalign(&memory, alignment, std::max<int64_t>(bytes, 1)) == 0 ? memory : nullptr;
}

/// A GPU may have more memory than the host.
void *reserve(int64_t bytes) {
  if (bytes < smallestMapped)
    return allocateOnHost(bytes);
  void *memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return memory == MAP_FAILED ? nullptr : memory;
}

void checkRoom(const void *memory, int64_t bytes) {
  if (!memory)
    fail("cpu has no memory left for " + std::to_string(bytes) + " bytes", "use smaller arrays");
}

/// Holds the lock while the mirror of an array is used.
class Held {
public:
  explicit Held(const void *array) : guard(mirrors.lock), mirror(*mirrors.find(array)) {}

  Mirrors &mirrors = Mirrors::current();
  std::lock_guard<std::recursive_mutex> guard;
  Mirror &mirror;
};

} // namespace
} // namespace cotan::gpu

using namespace cotan::gpu;

void *cotan_array_allocate(int64_t bytes, int64_t device) {
  if (device == 0) {
    void *memory = allocateOnHost(bytes);
    checkRoom(memory, bytes);
    return std::memset(memory, 0, bytes);
  }
  Queue &queue = queueOf(device);
  const Buffer buffer = queue.allocate(bytes);
  void *memory = reserve(bytes);
  if (!memory)
    queue.release(buffer);
  checkRoom(memory, bytes);
  const std::lock_guard guard(Mirrors::current().lock);
  Mirror &mirror = Mirrors::current().add(memory, bytes, /*isOnHost=*/false);
  mirror.queue = &queue;
  mirror.buffer = buffer;
  mirror.isOnDevice = true;
  mirror.count();
  return memory;
}

void cotan_array_release(void *array) noexcept {
  if (std::atomic_ref(cotan_mirror_count) == 0)
    return std::free(array);
  Mirrors &mirrors = Mirrors::current();
  const std::lock_guard guard(mirrors.lock);
  const Mirror *mirror = mirrors.find(array);
  const int64_t bytes = mirror ? mirror->bytes : 0;
  const auto forget = [](void *array, int64_t, int64_t) {
    const std::lock_guard guard(Mirrors::current().lock);
    Mirrors::current().departed.erase(array);
  };
  if (auto *tape = cotan::runtime::currentTape();
      mirror && tape && mirrors.departed.insert(array).second)
    tape->attached.push({forget, array, 0, 0});
  mirrors.remove(array);
  if (bytes < smallestMapped)
    std::free(array);
  else
    munmap(array, bytes);
}

void cotan_array_zero(void *array) {
  const Held held(array);
  held.mirror.isOnHost = held.mirror.isOnDevice = false;
}

void cotan_array_upload(void *array, const void *from) {
  const Held held(array);
  held.mirror.queue->upload(held.mirror.buffer, from, held.mirror.bytes);
  held.mirror.isOnDevice = true;
  held.mirror.isOnHost = false;
}

void cotan_array_download(const void *array, void *to) {
  const Held held(array);
  Queue &queue = *held.mirror.queue;
  queue.download(to, held.mirror.bringTo(queue, /*willChange=*/false), held.mirror.bytes);
}

void cotan_array_copy(void *array, const void *other) {
  const Held to(array), from(other);
  Queue &queue = *to.mirror.queue;
  queue.copy(to.mirror.buffer, from.mirror.bringTo(queue, /*willChange=*/false), 0,
             to.mirror.bytes);
  to.mirror.isOnDevice = true;
  to.mirror.isOnHost = false;
}

void cotan_kernel_enqueue(int64_t device, const cotan_kernel *kernel, const void *packet,
                          const cotan_grid *grid, const int *bounds, int64_t bound_count) {
  Queue &queue = queueOf(device);
  Mirrors &mirrors = Mirrors::current();
  const std::lock_guard guard(mirrors.lock);
  const auto bufferOf = [&](const void *array) {
    return array ? mirrors.find(array)->bringTo(queue, /*willChange=*/true) : 0;
  };
  Buffer buffers[cotan_most_arrays];
  std::transform(static_cast<void *const *>(packet),
                 static_cast<void *const *>(packet) + kernel->arrays, buffers, bufferOf);
  queue.launch(*kernel, packet, buffers, *grid, bufferOf(bounds), bound_count);
}
