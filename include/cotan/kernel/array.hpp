// Memory on a device. Include <cotan/kernel.hpp>.
#pragma once

#include <cotan/kernel/view.hpp>

#include <algorithm>
#include <new>
#include <utility>

namespace cotan {
inline namespace kernel_v1 {

/// Owns dense elements in row-major order. A launch passes it to its kernel as a View. All that is
/// done to it happens in order with the launches of its device.
template <class T, int Rank = 1>
class Array {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && !std::is_const_v<T> &&
                    alignof(T) <= 64,
                "cotan: an array holds numbers, or plain structs of them.");
  template <class... Extents>
  using if_extents =
      std::enable_if_t<sizeof...(Extents) == Rank && (... && std::is_integral_v<Extents>), int>;

public:
  using element_type = T;
  using extents_type = std::array<std::int64_t, Rank>;
  static constexpr int rank = Rank;

  /// Filled with zeros.
  template <class... Extents, if_extents<Extents...> = 0>
  Array(Device device, Extents... extents)
      : place(device), sizes{static_cast<std::int64_t>(extents)...} {
    allocate();
  }
  template <class... Extents, if_extents<Extents...> = 0>
  Array(Device device, const std::vector<T> &elements, Extents... extents)
      : Array(device, extents...) {
    copy_from(elements);
  }
  Array(Device device, const std::vector<T> &elements) : Array(device, elements, elements.size()) {}

  Array(const Array &other) : Array(other.place, other.sizes) { copy_from(other); }
  /// Leaves `other` with no elements.
  Array(Array &&other) noexcept : place(other.place) { swap(other); }
  Array &operator=(Array other) noexcept {
    swap(other);
    return *this;
  }
  ~Array() {
    if (memory)
      ::operator delete(memory, alignment);
    else if (!cotan_is_differentiated() && buffer != 0)
      cotan_buffer_release(number(), buffer);
  }

  void swap(Array &other) noexcept {
    std::swap(place, other.place);
    std::swap(sizes, other.sizes);
    std::swap(memory, other.memory);
    std::swap(buffer, other.buffer);
  }
  friend void swap(Array &a, Array &b) noexcept { a.swap(b); }

  [[nodiscard]] Device device() const { return place; }
  [[nodiscard]] std::int64_t extent(int dimension) const { return sizes[dimension]; }
  [[nodiscard]] const extents_type &extents() const { return sizes; }
  [[nodiscard]] std::int64_t size() const { return View<T, Rank>(nullptr, sizes).size(); }

  void zero() {
    if (kernel_detail::uses_gpu(place))
      cotan_buffer_zero(number(), buffer, bytes());
    else
      for (std::int64_t i = 0, count = size(); i < count; ++i)
        clear(memory[i]);
  }

  /// From size() elements of the host, which may change again as soon as this returns.
  void copy_from(const T *elements) {
    if (kernel_detail::uses_gpu(place))
      cotan_buffer_upload(number(), buffer, elements, bytes());
    else
      std::copy_n(elements, size(), memory);
  }
  void copy_from(const std::vector<T> &elements) {
    expect_size(static_cast<std::int64_t>(elements.size()));
    copy_from(elements.data());
  }
  /// From any device.
  void copy_from(const Array &other) {
    expect_size(other.size());
    if (this == &other)
      return;
    if (!kernel_detail::uses_gpu(other.place))
      copy_from(other.memory);
    else if (other.place == place)
      cotan_buffer_copy(number(), buffer, other.buffer, bytes());
    else
      copy_from(other.to_host());
  }

  /// These wait for the device, as Device::synchronize does.
  void copy_to(T *elements) const {
    if (kernel_detail::uses_gpu(place))
      cotan_buffer_download(number(), buffer, elements, bytes());
    else
      std::copy_n(memory, size(), elements);
  }
  [[nodiscard]] std::vector<T> to_host() const {
    static_assert(!std::is_same_v<T, bool>, "cotan: std::vector<bool> is not dense. Use copy_to.");
    std::vector<T> elements(static_cast<std::size_t>(size()));
    copy_to(elements.data());
    return elements;
  }

private:
  friend kernel_detail::access;
  static constexpr std::align_val_t alignment{64};

  Array(Device device, const extents_type &extents) : place(device), sizes(extents) { allocate(); }

  [[nodiscard]] std::int64_t number() const { return kernel_detail::access::number_of(place); }
  [[nodiscard]] std::int64_t bytes() const { return size() * std::int64_t{sizeof(T)}; }
  /// What stands for it in a packet.
  [[nodiscard]] T *word() const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): only the device reads it.
    return kernel_detail::uses_gpu(place) ? reinterpret_cast<T *>(buffer) : memory;
  }

  static void clear(T &element) {
    if constexpr (std::is_class_v<T>)
      __builtin_memset(&element, 0, sizeof(T));
    else
      element = T();
  }

  void allocate() {
    std::int64_t total = sizeof(T);
    for (const std::int64_t extent : sizes) {
      if (extent < 0 || (extent > 0 && total > INT64_MAX / extent))
        cotan_kernel_misuse("an array cannot have the extent %ld\n"
                            "  remedy: give extents from 0 on, whose product fits in memory",
                            extent, 0);
      total *= extent;
    }
    if (kernel_detail::uses_gpu(place)) {
      buffer = cotan_buffer_allocate(number(), total);
      return;
    }
    memory = static_cast<T *>(::operator new(total + sizeof(T), alignment, std::nothrow));
    if (!memory)
      cotan_kernel_misuse("cpu has no memory left for %ld bytes\n  remedy: use smaller arrays",
                          total, 0);
    zero();
  }

  void expect_size(std::int64_t count) const {
    if (count != size())
      cotan_kernel_misuse("cannot copy %ld elements to an array of %ld\n"
                          "  remedy: give both the same size",
                          count, size());
  }

  Device place;
  extents_type sizes{};
  T *memory = nullptr;
  std::uint64_t buffer = 0;
};

template <class T>
Array(Device, const std::vector<T> &) -> Array<T>;

} // namespace kernel_v1
} // namespace cotan
