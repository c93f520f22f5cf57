// What a kernel knows of the item that it runs for. Include <cotan/kernel.hpp>.
#pragma once

#include <cotan/kernel/view.hpp>

namespace cotan {
inline namespace kernel_v1 {

namespace kernel_detail {
struct triple {
  std::int64_t first, second, third;
};
} // namespace kernel_detail

/// Neighbours along the last dimension run side by side. Only items inside the range exist, so the
/// last group along a dimension may have fewer than the others.
template <int Rank>
class Item {
  static_assert(Rank >= 1 && Rank <= 3, "cotan: an item has one, two or three dimensions.");

public:
  static constexpr int rank = Rank;

  [[nodiscard]] std::int64_t global(int dimension) const { return at(globals, dimension); }
  [[nodiscard]] std::int64_t group(int dimension) const { return at(groups, dimension); }
  [[nodiscard]] std::int64_t local(int dimension) const { return at(locals, dimension); }
  /// How many items the range has, how many a whole group has, and how many groups there are.
  [[nodiscard]] std::int64_t extent(int dimension) const { return at(extents, dimension); }
  [[nodiscard]] std::int64_t group_size(int dimension) const { return at(sizes, dimension); }
  [[nodiscard]] std::int64_t group_count(int dimension) const {
    return (extent(dimension) + group_size(dimension) - 1) / group_size(dimension);
  }

  /// Waits for the items of the group that take the same path, and shows each what they have
  /// written.
  void barrier() const { cotan_kernel_barrier(); }

  /// Memory that the items of a group share. Each call in the source has its own, which starts with
  /// any contents.
  template <class T, std::int64_t... Extents>
  [[nodiscard]] View<T, sizeof...(Extents)> local_memory() const {
    static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= 16 && (... && (Extents > 0)),
                  "cotan: local memory holds at least one number, or plain struct of them.");
    constexpr std::int64_t bytes = (std::int64_t{sizeof(T)} * ... * Extents);
    return {static_cast<T *>(cotan_kernel_local(bytes, 0)), {Extents...}};
  }

  /// Combines the values of all items of the group, in any order, and gives each the result. All
  /// must call it.
  template <class T, class Combine>
  [[nodiscard]] T group_reduce(T value, Combine combine) const {
    static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= 16,
                  "cotan: a group reduces numbers, or plain structs of them.");
    constexpr std::int64_t size = sizeof(T), partials = 32;
    // Reductions of one kind of number take turns in the same memory.
    constexpr std::int64_t key = std::is_class_v<T> ? 0 : 2 * size + std::is_integral_v<T>;
    T *const all = static_cast<T *>(cotan_kernel_local(size * cotan_most_group_items, key));
    std::int64_t own = 0, count = 1;
    for (int dimension = 0; dimension < Rank; ++dimension) {
      const std::int64_t left = extent(dimension) - group(dimension) * group_size(dimension);
      const std::int64_t here = left < group_size(dimension) ? left : group_size(dimension);
      own = own * here + local(dimension);
      count *= here;
    }
    all[own] = value;
    barrier();
    if (own < partials)
      fold(all + own, count - own, partials, combine);
    barrier();
    if (own == 0)
      fold(all, count < partials ? count : partials, 1, combine);
    barrier();
    const T result = all[0];
    barrier();
    return result;
  }
  template <class T>
  [[nodiscard]] T group_sum(T value) const {
    return group_reduce(value, [](T a, T b) -> T { return a + b; });
  }
  template <class T>
  [[nodiscard]] T group_min(T value) const {
    return group_reduce(value, [](T a, T b) { return b < a ? b : a; });
  }
  template <class T>
  [[nodiscard]] T group_max(T value) const {
    return group_reduce(value, [](T a, T b) { return a < b ? b : a; });
  }

private:
  friend kernel_detail::access;
  using triple = kernel_detail::triple;

  Item(triple globals, triple groups, triple locals, triple extents, triple sizes)
      : globals(globals), groups(groups), locals(locals), extents(extents), sizes(sizes) {}

  static std::int64_t at(const triple &all, int dimension) {
    return dimension == Rank - 1 ? all.third : dimension == Rank - 2 ? all.second : all.first;
  }

  template <class T, class Combine>
  static void fold(T *first, std::int64_t end, std::int64_t stride, Combine &combine) {
    T total = *first;
    for (std::int64_t i = stride; i < end; i += stride)
      total = combine(total, first[i]);
    *first = total;
  }

  triple globals, groups, locals, extents, sizes;
};

} // namespace kernel_v1
} // namespace cotan
