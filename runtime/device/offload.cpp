// Launches the loops of derivatives and tensor programs, and keeps the host's view of their memory.
#include "offload.h"

#include "../tape.h"
#include "heap.h"
#include "mirrors.h"
#include "program.h"

#include <cstring>
#include <optional>

namespace cotan::gpu {
namespace {

/// A checkpoint would save and restore the host's side alone.
void keepWholeTape() {
  runtime::Tape *tape = runtime::currentTape();
  tape->root->keepsWholeTape = true;
  if (tape->root->running)
    fail("a derivative first used a GPU after its tape had outgrown the budget",
         "raise COTAN_TAPE_BUDGET");
}

/// Launches of all threads take turns with the heaps.
std::mutex heapLock;

Heap &heapOf(Queue &queue) {
  static auto *const heaps = new std::map<Queue *, Heap>;
  return heaps->try_emplace(&queue, queue).first->second;
}

class LoopLaunch {
public:
  LoopLaunch(const cotan_kernel &kernel, void *packet, int64_t written)
      : kernel(kernel), pointers(static_cast<void **>(packet)),
        places(reinterpret_cast<cotan_place *>(pointers + kernel.arrays)), written(written) {
    for (int64_t i = 0; i < kernel.arrays; ++i) {
      found[i] = mirrors.find(pointers[i]);
      if (found[i] && !queue)
        queue = found[i]->queue;
    }
  }

  bool isForGpu() const { return queue != nullptr; }

  void stayOnHost() {
    for (int64_t i = 0; i < kernel.arrays; ++i)
      if (found[i])
        found[i]->bringToHost(writes(i));
  }

  void run(int64_t groups, int64_t items, int64_t heapUse, std::vector<char> &results) {
    bringArrays();
    std::optional<Temporary> partials;
    if (!results.empty())
      buffers[0] = partials.emplace(*queue, std::ssize(results)).buffer;
    if (heapUse == cotan_heap_none)
      launch(0, groups, items);
    else
      runWithHeap(groups, items, heapUse);
    if (partials)
      queue->download(results.data(), partials->buffer, std::ssize(results));
  }

private:
  bool writes(int64_t array) const { return (written >> array & 1) != 0; }

  void bringArrays() {
    for (int64_t i = 0; i < kernel.arrays; ++i) {
      Mirror *mirror = found[i];
      if (!mirror && pointers[i] && !mirrors.departed.contains(pointers[i]))
        fail(kernel.name + (", on " + queue->name) + ", uses memory that is not in an array",
             "pass each array as an argument of its own");
      buffers[i] = mirror ? mirror->bringTo(*queue, writes(i)) : 0;
      places[i] = {0, reinterpret_cast<int64_t>(pointers[i]), 0};
      if (mirror)
        places[i] = {static_cast<char *>(pointers[i]) - mirror->address,
                     reinterpret_cast<int64_t>(mirror->address), mirror->bytes};
    }
  }

  void launch(int64_t first, int64_t count, int64_t items) {
    std::memcpy(places + kernel.arrays, &first, sizeof(first));
    queue->launch(kernel, static_cast<void *>(pointers), buffers,
                  {0, {1, 1, count * items}, {1, 1, items}}, 0, 0);
  }

  void runWithHeap(int64_t groups, int64_t items, int64_t use) {
    const std::lock_guard guard(heapLock);
    Heap &heap = heapOf(*queue);
    const auto some = [&](int64_t first, int64_t count) {
      buffers[kernel.arrays - 1] = heap.buffer;
      places[kernel.arrays - 1].bytes = heap.bytes;
      launch(first, count, items);
    };
    if (use == cotan_heap_read)
      return some(0, groups);
    std::vector<Heap::Written> changed;
    for (int64_t i = 0; i < kernel.arrays; ++i)
      if (found[i] && writes(i))
        changed.push_back({buffers[i], found[i]->bytes});
    heap.run(kernel, groups, changed, use == cotan_heap_kept, some);
    const auto release = [](void *heap, int64_t end, int64_t) {
      const std::lock_guard guard(heapLock);
      static_cast<Heap *>(heap)->release(end);
    };
    if (use == cotan_heap_kept)
      runtime::currentTape()->attached.push({release, &heap, heap.hold(), 0});
  }

  Mirrors &mirrors = Mirrors::current();
  const cotan_kernel &kernel;
  void **pointers;
  cotan_place *places;
  int64_t written;
  Queue *queue = mirrors.device;
  Mirror *found[cotan_most_arrays];
  Buffer buffers[cotan_most_arrays];
};

/// Runs `action` on the mirrors, which nothing else uses meanwhile.
template <class Action>
auto withMirrors(Action action) {
  Mirrors &mirrors = Mirrors::current();
  return escapeOnError([&] {
    const std::lock_guard guard(mirrors.lock);
    return action(mirrors);
  });
}

void touch(Mirror *mirror, bool writes) {
  if (!mirror)
    return;
  if (mirror->queue)
    keepWholeTape();
  mirror->bringToHost(writes);
}

} // namespace
} // namespace cotan::gpu

using namespace cotan::gpu;

void *cotan_mirror_tape(int64_t bytes, int64_t alignment, int64_t flags) {
  void *block = cotan_tape_alloc(std::max<int64_t>(bytes, 1), alignment);
  const bool isMirroring = std::atomic_ref(cotan_mirror_count) != 0;
  if (!isMirroring && (flags & cotan_tape_certain) == 0)
    return block;
  withMirrors([&](Mirrors &mirrors) {
    // What the host writes while nothing is counted goes unseen.
    const bool isWatched = isMirroring && (flags & cotan_tape_watched) != 0;
    Mirror &mirror = mirrors.add(block, bytes, /*isOnHost=*/!isWatched);
    mirror.isWatched = isWatched;
    if (isMirroring)
      mirror.count();
    const auto forget = [](void *block, int64_t, int64_t) {
      withMirrors([&](Mirrors &mirrors) { mirrors.remove(block); });
    };
    cotan::runtime::currentTape()->attached.push({forget, block, 0, 0});
  });
  return block;
}

void cotan_mirror_constant(const void *address, int64_t bytes) {
  withMirrors([&](Mirrors &mirrors) { mirrors.add(address, bytes, /*isOnHost=*/true); });
}

void cotan_mirror_touch(const void *address, int64_t writes) {
  withMirrors([&](Mirrors &mirrors) { touch(mirrors.find(address), writes != 0); });
}

int64_t cotan_mirror_copy(void *to, const void *from, int64_t bytes) {
  return bytes == 0 || withMirrors([&](Mirrors &mirrors) {
           Mirror *target = mirrors.find(to), *source = mirrors.find(from);
           if (!target || !source || target == source || !source->isOnDevice ||
               bytes != target->bytes ||
               (target->queue ? target->queue != source->queue : !target->isWatched)) {
             touch(source, false);
             touch(target, true);
             return false;
           }
           keepWholeTape();
           target->isOnHost = false;
           source->queue->copy(target->bringTo(*source->queue, true), source->buffer,
                               static_cast<const char *>(from) - source->address, bytes);
           return true;
         });
}

int64_t cotan_mirror_fill(void *to, int64_t byte, int64_t bytes) {
  return bytes == 0 || withMirrors([&](Mirrors &mirrors) {
           Mirror *target = mirrors.find(to);
           if (!target || !(target->queue || target->isWatched) || byte != 0 ||
               bytes != target->bytes) {
             touch(target, true);
             return false;
           }
           if (target->queue)
             keepWholeTape();
           target->isOnHost = target->isOnDevice = false;
           return true;
         });
}

const void *cotan_mirror_launch(const cotan_kernel *kernel, void *packet, int64_t groups,
                                int64_t items, int64_t written, int64_t result_bytes,
                                int64_t heap) {
  return withMirrors([&](Mirrors &) -> const void * {
    LoopLaunch launch(*kernel, packet, written);
    if (!launch.isForGpu()) {
      launch.stayOnHost();
      return nullptr;
    }
    keepWholeTape();
    thread_local std::vector<char> results;
    results.reserve(1);
    results.resize(std::max<int64_t>(groups, 0) * result_bytes);
    if (groups > 0)
      launch.run(groups, items, heap, results);
    return results.data();
  });
}
