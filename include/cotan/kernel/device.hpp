// Where kernels run. Include <cotan/kernel.hpp>.
#pragma once

#include <cotan/detail/kernel_abi.hpp>

#include <stdexcept>
#include <string>
#include <vector>

namespace cotan {
inline namespace kernel_v1 {

using half = _Float16;

/// A device, a capability or memory is missing, a call is wrong, or a kernel has failed on a GPU.
class [[gnu::visibility("default")]] device_error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

namespace kernel_detail {
struct access;
}

/// A handle. Copies, and devices that are opened by the same name, share one ordered queue.
class Device {
public:
  /// The one that COTAN_DEVICE names, or else a GPU if there is a real one, or else the CPU.
  Device() : number(cotan_device_open(nullptr)) {}
  /// "cpu", "vulkan", "opengl" or "cuda", or one of several, as in "vulkan:1".
  explicit Device(const std::string &name) : number(cotan_device_open(name.c_str())) {}

  /// All that can be opened.
  static std::vector<Device> all() {
    std::vector<Device> devices;
    while (const char *name = cotan_device_listed(static_cast<std::int64_t>(devices.size())))
      devices.emplace_back(name);
    return devices;
  }

  [[nodiscard]] std::string name() const { return cotan_device_name(number); }
  /// What the driver calls it.
  [[nodiscard]] std::string description() const { return cotan_device_description(number); }
  [[nodiscard]] bool is_cpu() const { return number == 0; }

  /// Waits for all launches and copies, and throws if one of them has failed.
  void synchronize() const {
    if (!is_cpu() && !cotan_is_differentiated())
      cotan_device_synchronize(number);
  }

  friend bool operator==(Device a, Device b) { return a.number == b.number; }
  friend bool operator!=(Device a, Device b) { return a.number != b.number; }

private:
  friend kernel_detail::access;
  std::int64_t number;
};

namespace kernel_detail {

/// The private parts of the classes, for each other.
struct access {
  static std::int64_t number_of(Device device) { return device.number; }
  template <class Array>
  static auto *word_of(const Array &array) {
    return array.memory;
  }
  template <class T, class... Args>
  static T make(const Args &...args) {
    return T(args...);
  }
  template <class Range>
  static const auto &parts_of(const Range &range) {
    return range.parts;
  }
};

/// A derivative is written as if for the CPU. The compiler then sends its loops to their devices.
[[gnu::always_inline]] inline bool uses_gpu(Device device) {
  return !cotan_is_differentiated() && !device.is_cpu();
}

} // namespace kernel_detail
} // namespace kernel_v1
} // namespace cotan
