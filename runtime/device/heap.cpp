#include "heap.h"

#include "offload.h"

#include <deque>
#include <utility>

namespace cotan::gpu {

static constexpr int64_t unit = sizeof(cotan_heap_header);

Heap::Heap(Queue &queue) : queue(queue), buffer(queue.allocate(bytes)) {}

bool Heap::grow() {
  const int64_t most = std::min(queue.mostBytes(), int64_t{UINT32_MAX} / 2 * unit) / unit * unit;
  if (bytes >= most)
    return false;
  const int64_t more = std::min(4 * bytes, most);
  const Buffer larger = queue.allocate(more);
  queue.copy(larger, buffer, 0, bytes);
  queue.release(std::exchange(buffer, larger));
  bytes = more;
  return true;
}

void Heap::run(const cotan_kernel &kernel, int64_t groups, std::span<const Written> written,
               bool isKept, const Groups &launch) {
  // Scratch goes in turns before it takes more than this.
  constexpr int64_t ampleBytes = int64_t{256} << 20;
  std::deque<Temporary> copies;
  for (const Written &each : written)
    copies.emplace_back(queue, each.bytes);
  const int64_t start = ends.empty() ? 1 : *ends.rbegin();
  bool isSaved = false;
  for (int64_t first = 0, step = groups; first < groups;) {
    for (size_t i = 0; i < written.size(); ++i)
      if (isSaved)
        queue.copy(written[i].buffer, copies[i].buffer, 0, written[i].bytes);
      else
        queue.copy(copies[i].buffer, written[i].buffer, 0, written[i].bytes);
    cotan_heap_header header{static_cast<uint32_t>(start), 0, {}};
    queue.upload(buffer, &header, sizeof(header));
    launch(first, std::min(step, groups - first));
    queue.download(&header, buffer, sizeof(header));
    isSaved = header.is_full != 0;
    const bool canSplit = !isKept && step > 1;
    if (!header.is_full) {
      top = header.top;
      first += step;
    } else if ((canSplit && bytes - start * unit >= ampleBytes) || !grow()) {
      if (!canSplit)
        fail(kernel.name + (" needs more than " + std::to_string(bytes)) + " bytes of tape on " +
                 queue.name,
             "differentiate fewer items or steps at a time; -Rpass=cotan shows what is saved");
      step = (step + 3) / 4;
    }
  }
}

} // namespace cotan::gpu
