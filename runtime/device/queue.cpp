#include "queue.h"

#include <cotan/kernel/device.hpp>

#include <algorithm>
#include <cstddef>
#include <cstring>

namespace cotan::gpu {

using std::to_string;

static int64_t padded(int64_t bytes) { return std::max<int64_t>((bytes + 7) / 8 * 8, 8); }

Queue::Queue(std::string name, std::string description, std::unique_ptr<Backend> backend)
    : name(std::move(name)), description(std::move(description)), backend(std::move(backend)),
      control(allocate(sizeof(Control))), spare(allocate(64)) {}

Buffer Queue::allocate(int64_t bytes) {
  const std::lock_guard guard(lock);
  if (bytes > backend->limits.bufferBytes)
    fail("an array on " + name + " has at most " + to_string(backend->limits.bufferBytes) +
             " bytes, not " + to_string(bytes),
         "split it, or use another device");
  const Buffer buffer = backend->allocate(padded(bytes));
  if (buffer == 0)
    fail(name + " has no memory left for " + to_string(bytes) + " bytes", "use smaller arrays");
  backend->zero(buffer, padded(bytes));
  return buffer;
}

void Queue::release(Buffer buffer) noexcept {
  try {
    const std::lock_guard guard(lock);
    backend->release(buffer);
  } catch (const device_error &) {
    // A device that has been lost says so again at the next call that may throw.
    return;
  }
}

void Queue::zero(Buffer buffer, int64_t bytes) {
  if (const std::lock_guard guard(lock); bytes > 0)
    backend->zero(buffer, padded(bytes));
}

void Queue::upload(Buffer to, const void *from, int64_t bytes) {
  if (const std::lock_guard guard(lock); bytes > 0)
    backend->upload(to, from, bytes);
}

void Queue::download(void *to, Buffer from, int64_t bytes) {
  const std::lock_guard guard(lock);
  checkReport();
  if (bytes > 0)
    backend->download(to, from, bytes);
}

void Queue::copy(Buffer to, Buffer from, int64_t start, int64_t bytes) {
  if (const std::lock_guard guard(lock); bytes > 0)
    backend->copy(to, 0, from, start, bytes);
}

void Queue::synchronize() {
  const std::lock_guard guard(lock);
  isDirty = true;
  checkReport();
}

void Queue::checkReport() {
  if (!isDirty)
    return;
  Report report{};
  backend->download(&report, control, sizeof(report));
  isDirty = false;
  if (report.fault == NoFault)
    return;
  // A truncated loop may have kept a lock.
  backend->zero(control, padded(sizeof(Control)));
  const std::string kernel = kernelNames.at(report.kernel) + ", on " + name + ", ";
  if (report.fault == OutOfBounds)
    fail(kernel + "used the index " + to_string(report.index) + " where the extent is " +
             to_string(report.extent),
         "keep indices from 0 up to the extent");
  if (report.fault == LoopsTruncated)
    fail(kernel + "had its loops cut short by the driver, so its results are wrong",
         "give each item fewer iterations, or use a later driver: Mesa 22 ends an item's loops "
         "after 65,535 in all");
  if (report.fault == StrayPointer)
    fail(kernel + "used a pointer that is not into one of its arrays",
         "pass each array as an argument of its own");
  fail(kernel + "failed an assertion, aborted or threw", "run it on the CPU to see the message");
}

void Queue::checkFit(const cotan_kernel &kernel, int64_t groupItems) const {
  if (kernel.version > cotan_kernel_version)
    fail("a kernel was compiled by a later release of Cotan than linked it",
         "link it with that release");
  if (const cotan_code &code = backend->codeOf(kernel); code.bytes == 0) {
    const std::string text = code.data;
    const size_t remedy = text.rfind("\n  remedy: ");
    fail(kernel.name + (" cannot run on " + name) + ": " + text.substr(0, remedy),
         text.substr(text.find(':', remedy) + 2));
  }
  const auto expect = [&](int64_t needed, int64_t most, const std::string &what) {
    if (needed > most)
      fail(kernel.name + (" needs " + to_string(needed)) + " " + what + ", and " + name + " has " +
               to_string(most),
           "use fewer, or another device");
  };
  expect(groupItems, backend->limits.groupItems, "items in a group");
  expect(kernel.local_bytes, backend->limits.localBytes, "bytes of local memory");
  expect(kernel.arrays, backend->limits.arrays, "arrays");
}

uint32_t Queue::numberOf(const cotan_kernel &kernel) {
  const auto [entry, isNew] = numbers.try_emplace(kernel.name, kernelNames.size());
  if (isNew)
    kernelNames.emplace_back(kernel.name);
  return entry->second;
}

/// Enough groups to fill any GPU, for a loop over a range that the host does not know.
static constexpr int64_t stridingGroups = 2048;

static bool wantsStrides() {
  const char *const choice = std::getenv("COTAN_DEVICE_RANGES");
  if (choice && std::strcmp(choice, "stride") != 0 && std::strcmp(choice, "indirect") != 0)
    fail(std::string("COTAN_DEVICE_RANGES is '") + choice + "'", "set it to stride or indirect");
  return choice && choice[0] == 's';
}

void Queue::launch(const cotan_kernel &kernel, const void *packet, const Buffer *arrays,
                   const cotan_grid &grid, Buffer bounds, int64_t boundCount) {
  const std::lock_guard guard(lock);
  const int64_t groupItems = grid.group[0] * grid.group[1] * grid.group[2];
  checkFit(kernel, groupItems);
  struct {
    Preamble preamble;
    char packet[cotan_most_packet_bytes];
  } arguments;
  arguments.preamble = {grid, static_cast<int32_t>(boundCount), 0, numberOf(kernel), 2, {}, {}};
  std::memcpy(arguments.packet, packet, kernel.packet_bytes);
  Buffer buffers[1 + cotan_most_arrays] = {control};
  std::replace_copy(arrays, arrays + kernel.arrays, buffers + 1, Buffer{0}, spare);
  std::memcpy(arguments.packet, buffers + 1, kernel.arrays * sizeof(Buffer));
  const auto run = [&](int64_t groups) {
    const size_t bytes = sizeof(Preamble) + kernel.packet_bytes;
    backend->run({kernel,
                  groupItems,
                  {reinterpret_cast<const char *>(&arguments), bytes},
                  {buffers, static_cast<size_t>(1 + kernel.arrays)},
                  groups});
  };
  isDirty = true;
  if (boundCount == 0) {
    int64_t groups = 1;
    for (int i = 0; i < 3; ++i) {
      const int64_t count = (grid.extent[i] - 1) / grid.group[i] + 1;
      arguments.preamble.groups[i] = count;
      groups *= count;
    }
    if (groups > UINT32_MAX)
      fail("a launch on a GPU cannot have " + to_string(groups) + " groups",
           "use fewer than 2^32, by larger groups or several launches");
    return run(std::min(groups, backend->limits.groups));
  }
  // The kernel may change its own bounds.
  backend->copy(control, offsetof(Control, bounds), bounds, 0, boundCount * int64_t{sizeof(int)});
  if (!backend->limits.hasIndirectLaunches || wantsStrides())
    return run(stridingGroups);
  arguments.preamble.planLimit = backend->limits.groups;
  run(1);
  arguments.preamble.planLimit = 0;
  run(0);
}

} // namespace cotan::gpu
