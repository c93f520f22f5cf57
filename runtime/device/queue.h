// An open GPU: all that is the same for every driver.
#pragma once

#include "backend.h"

#include <map>
#include <mutex>

namespace cotan::gpu {

/// Any thread may call it.
class Queue {
public:
  Queue(std::string name, std::string description, std::unique_ptr<Backend> backend);

  const std::string name, description;

  Buffer allocate(int64_t bytes);
  void release(Buffer buffer) noexcept;
  void zero(Buffer buffer, int64_t bytes);
  void upload(Buffer to, const void *from, int64_t bytes);
  void download(void *to, Buffer from, int64_t bytes);
  void copy(Buffer to, Buffer from, int64_t start, int64_t bytes);
  /// `arrays` take the places of the first words of the packet. Any may be 0.
  void launch(const cotan_kernel &kernel, const void *packet, const Buffer *arrays,
              const cotan_grid &grid, Buffer bounds, int64_t boundCount);
  int64_t mostBytes() const { return backend->limits.bufferBytes; }
  void synchronize();

private:
  void checkFit(const cotan_kernel &kernel, int64_t groupItems) const;
  uint32_t numberOf(const cotan_kernel &kernel);
  void checkReport();

  std::mutex lock;
  std::unique_ptr<Backend> backend;
  /// `spare` stands for arrays that have been moved from.
  Buffer control, spare;
  /// Whether a kernel has run since the report was read.
  bool isDirty = false;
  std::map<std::string, uint32_t> numbers;
  std::vector<std::string> kernelNames;
};

} // namespace cotan::gpu
