// Memory on a device. Include <cotan/kernel.hpp>.
#pragma once

#include <cotan/detail/elements.hpp>
#include <cotan/kernel/view.hpp>

#include <algorithm>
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
  ~Array() { cotan_array_release(memory); }

  void swap(Array &other) noexcept {
    std::swap(place, other.place);
    std::swap(sizes, other.sizes);
    std::swap(memory, other.memory);
  }
  friend void swap(Array &a, Array &b) noexcept { a.swap(b); }

  [[nodiscard]] Device device() const { return place; }
  [[nodiscard]] std::int64_t extent(int dimension) const { return sizes[dimension]; }
  [[nodiscard]] const extents_type &extents() const { return sizes; }
  [[nodiscard]] std::int64_t size() const { return View<T, Rank>(nullptr, sizes).size(); }

  void zero() {
    if (is_on_gpu())
      cotan_array_zero(memory);
    else
      kernel_detail::for_elements<kernel_detail::clear<T>>(memory, memory, size());
  }

  /// From size() elements of the host, which may change again as soon as this returns.
  void copy_from(const T *elements) {
    if (is_on_gpu())
      cotan_array_upload(memory, elements);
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
    if (other.is_on_gpu() && other.place == place)
      cotan_array_copy(memory, other.memory);
    else if (other.is_on_gpu())
      copy_from(other.to_host());
    else if (other.place == place)
      kernel_detail::for_elements<kernel_detail::assign<T>>(memory, other.memory, size());
    else
      copy_from(other.memory);
  }

  /// These wait for the device, as Device::synchronize does.
  void copy_to(T *elements) const {
    if (is_on_gpu())
      cotan_array_download(memory, elements);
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

  Array(Device device, const extents_type &extents) : place(device), sizes(extents) { allocate(); }

  /// One that has been moved from is nowhere.
  [[nodiscard]] bool is_on_gpu() const { return kernel_detail::uses_gpu(place) && memory; }

  void allocate() {
    std::int64_t total = sizeof(T);
    for (const std::int64_t extent : sizes) {
      if (extent < 0 || (extent > 0 && total > INT64_MAX / extent))
        cotan_kernel_misuse("an array cannot have the extent %ld\n"
                            "  remedy: give extents from 0 on, whose product fits in memory",
                            extent, 0);
      total *= extent;
    }
    memory = static_cast<T *>(cotan_array_allocate(total, kernel_detail::access::number_of(place)));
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
};

template <class T>
Array(Device, const std::vector<T> &) -> Array<T>;

} // namespace kernel_v1
} // namespace cotan
