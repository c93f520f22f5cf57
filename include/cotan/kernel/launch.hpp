// Running a kernel. Include <cotan/kernel.hpp>.
#pragma once

#include <cotan/detail/packet.hpp>
#include <cotan/kernel/range.hpp>

namespace cotan {
inline namespace kernel_v1 {
namespace kernel_detail {

#ifdef __COTAN__
template <class>
constexpr bool compiles_kernels = true;
#else
template <class>
constexpr bool compiles_kernels = false;
#endif

/// Among three dimensions; 0 if the size is not fixed.
template <int Rank, std::int64_t... Fixed>
constexpr std::int64_t fixed_size(int dimension) {
  constexpr std::int64_t sizes[] = {Fixed..., 0, 0, 0};
  return dimension < 3 - Rank ? 1 : sizes[dimension + Rank - 3];
}

/// Returns the number of items.
[[gnu::always_inline]] inline std::int64_t count_items(const cotan_grid &grid) {
  constexpr double most = 0x1p62;
  const std::int64_t *extent = grid.extent;
  if ((extent[0] != 1 || extent[1] != 1) && static_cast<double>(extent[0]) *
                                                    static_cast<double>(extent[1]) *
                                                    static_cast<double>(extent[2]) >
                                                most)
    cotan_kernel_misuse("a range cannot have more than 2^62 items\n  remedy: use smaller extents",
                        0, 0);
  return extent[2] == 0 ? 0 : extent[0] * extent[1] * extent[2];
}

/// Returns whether the CPU is to run `grid`, which is then complete.
[[gnu::always_inline]] inline bool settle(Device device, const range_parts &range,
                                          const cotan_kernel *kernel, const void *packet,
                                          cotan_grid &grid) {
  if (range.bounds && range.bounds->device() != device)
    cotan_kernel_misuse("the bounds of the range are on another device than the launch\n"
                        "  remedy: make an array there, and use copy_from",
                        0, 0);
  if (count_items(grid) == 0 && !range.bounds)
    return false;
  const int *bounds = range.bounds ? access::word_of(*range.bounds) : nullptr;
  if (uses_gpu(device)) {
    cotan_kernel_enqueue(access::number_of(device), kernel, packet, &grid, bounds,
                         range.bound_count);
    return false;
  }
  if (range.bounds) {
    grid.begin = range.bound_count == 2 ? bounds[0] : 0;
    grid.extent[2] = std::max<std::int64_t>(bounds[range.bound_count - 1] - grid.begin, 0);
  }
  return true;
}

} // namespace kernel_detail

/// Calls `kernel(item, args...)` for each item of `range`, with a View in place of each Array.
///
/// The kernel is a function that this source file defines, or a lambda that captures only numbers.
/// On a GPU the call returns before the kernel has run.
template <int Rank, std::int64_t... Fixed, class F, class... Args>
[[gnu::always_inline]] inline void launch(Device device, const Range<Rank, Fixed...> &range,
                                          F kernel, Args &&...args) {
  using namespace kernel_detail;
  static_assert(compiles_kernels<F>,
                "cotan: kernels need Cotan's compiler plugin. Compile this file with cotan-c++.");
  constexpr bool fits =
      std::is_invocable_v<const F &, const Item<Rank> &,
                          const typename seen<std::remove_reference_t<Args>>::type &...>;
  static_assert(fits, "cotan: the kernel cannot be called with these arguments. It takes an Item "
                      "of the range's rank, a View for each Array, and the rest by value.");
  static_assert(std::is_trivially_copyable_v<F>,
                "cotan: a kernel may capture only numbers and plain structs, by value.");
  if constexpr (fits) {
    using packet = typename packet_for<Rank, F, std::remove_reference_t<Args>...>::type;
    static_assert(packet::arrays <= cotan_most_arrays && sizeof(packet) <= cotan_most_packet_bytes,
                  "cotan: a kernel takes at most 30 arrays, and 3840 bytes of arguments.");
    constexpr std::int64_t size0 = fixed_size<Rank, Fixed...>(0),
                           size1 = fixed_size<Rank, Fixed...>(1),
                           size2 = fixed_size<Rank, Fixed...>(2);
    void *function = nullptr;
    if constexpr (std::is_pointer_v<F>)
      function = reinterpret_cast<void *>(kernel);
    const cotan_kernel *compiled = nullptr;
    cotan_items items = nullptr;
    __cotan_kernel(&compiled, &items, reinterpret_cast<void *>(&packet::item), function, Rank,
                   size0, size1, size2, packet::arrays, sizeof(packet));
    const packet arguments(device, packet::closure_of(kernel), args...);
    cotan_grid grid = access::parts_of(range).grid;
    if (!settle(device, access::parts_of(range), compiled, &arguments, grid))
      return;
    const std::int64_t extent0 = Rank > 2 ? grid.extent[0] : 1,
                       extent1 = Rank > 1 ? grid.extent[1] : 1, extent2 = grid.extent[2];
    if (cotan_is_differentiated()) {
      items(&arguments, 0, 0, 0, extent0, extent1, extent2, grid.begin, 1, 0, extent0, extent1,
            extent2, size0 ? size0 : grid.group[0], size1 ? size1 : grid.group[1],
            size2 ? size2 : grid.group[2]);
    } else if (extent0 * extent1 * extent2 < compiled->fewest_shared) {
      const cotan_box all{{0, 0, 0}, {extent0, extent1, extent2}};
      compiled->run_on_cpu(&arguments, &grid, &all);
    } else {
      cotan_kernel_share(compiled, &arguments, &grid);
    }
  }
}

} // namespace kernel_v1
} // namespace cotan
