// What each kind of GPU must do. Calls take effect in their order, and never overlap.
#pragma once

#include "control.h"

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace cotan::gpu {

/// Throws cotan::device_error.
[[noreturn]] void fail(const std::string &cause, const std::string &remedy);

/// A driver, which stays loaded.
class Library {
public:
  /// `package` provides `file`.
  Library(const char *file, const char *package);

  template <class Function>
  void find(Function &function, const char *name) const {
    function = reinterpret_cast<Function>(address(name));
  }

private:
  void *address(const char *name) const;

  const char *file;
  void *handle;
};

using Buffer = uint64_t;

struct Limits {
  int64_t bufferBytes, localBytes, groupItems, groups, arrays;
  bool hasDoubles, hasIndirectLaunches;
};

struct Launch {
  const cotan_kernel &kernel;
  int64_t groupItems;
  /// A Preamble and then the packet.
  std::span<const char> arguments;
  /// The Control, and then the arrays.
  std::span<const Buffer> buffers;
  /// 0 for as many as Control::dispatch says.
  int64_t groups;
};

class Backend {
public:
  virtual ~Backend() = default;

  /// The size is a multiple of 8. Returns 0 if there is no room.
  virtual Buffer allocate(int64_t bytes) = 0;
  virtual void release(Buffer buffer) = 0;
  virtual void zero(Buffer buffer, int64_t bytes) = 0;
  virtual void upload(Buffer to, const void *from, int64_t bytes) = 0;
  /// It waits.
  virtual void download(void *to, Buffer from, int64_t bytes) = 0;
  virtual void copy(Buffer to, int64_t offset, Buffer from, int64_t start, int64_t bytes) = 0;

  virtual const cotan_code &codeOf(const cotan_kernel &kernel) const = 0;
  virtual void run(const Launch &launch) = 0;

  Limits limits{};
};

/// One device that a driver has.
struct Offer {
  std::string description;
  /// Higher is faster, and 0 is software that runs on the CPU.
  int rank;
};

struct Driver {
  const char *name;
  /// Both throw if the driver is missing.
  std::vector<Offer> (*offers)();
  std::unique_ptr<Backend> (*open)(size_t index);
};
extern const Driver cuda, vulkan, opengl;

/// The words of a shader, for groups of `groupItems`.
std::vector<uint32_t> shaderFor(const cotan_code &code, int64_t groupItems);
/// Fails if the shader needs a capability that the device lacks.
void checkCapabilities(const cotan_kernel &kernel, const std::vector<uint32_t> &shader,
                       const Limits &limits);

} // namespace cotan::gpu
