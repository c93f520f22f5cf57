// The items of a launch. Include <cotan/kernel.hpp>.
#pragma once

#include <cotan/kernel/array.hpp>

namespace cotan {
inline namespace kernel_v1 {

template <std::int64_t... Sizes>
struct fixed_sizes {};
/// The size of a group, as constants that the kernel is compiled for.
template <std::int64_t... Sizes>
inline constexpr fixed_sizes<Sizes...> fixed{};

namespace kernel_detail {

struct range_parts {
  cotan_grid grid;
  /// Null unless the device knows the last dimension.
  const Array<int> *bounds;
  std::int64_t bound_count;
};

/// 256 items, with up to 32 along each of the later dimensions.
inline void choose_group(cotan_grid &grid, int rank) {
  std::int64_t left = 256;
  for (int dimension = 2; dimension > 3 - rank; --dimension) {
    std::int64_t &size = grid.group[dimension];
    while (size < 32 && size < left && size < grid.extent[dimension])
      size *= 2;
    left /= size;
  }
  grid.group[3 - rank] = left;
}

inline range_parts device_range(const Array<int> &bounds, std::int64_t count) {
  if (bounds.size() != count)
    cotan_kernel_misuse("this range needs an array of %ld ints, not of %ld\n  remedy: give "
                        "cotan::Range one count, and cotan::between a beginning and an end",
                        count, bounds.size());
  return {{0, {1, 1, 0}, {1, 1, 256}}, &bounds, count};
}

} // namespace kernel_detail

/// Range(rows, columns) has an item for each pair of indices below those. An extent of 0 or less
/// leaves none.
template <int Rank, std::int64_t... Fixed>
class Range {
  static_assert(Rank >= 1 && Rank <= 3, "cotan: a range has one, two or three dimensions.");
  template <class... Sizes>
  using if_sizes =
      std::enable_if_t<sizeof...(Sizes) == Rank && (... && std::is_integral_v<Sizes>), int>;

public:
  static constexpr int rank = Rank;

  template <class... Extents, if_sizes<Extents...> = 0>
  explicit Range(Extents... extents) : parts{{0, {1, 1, 1}, {1, 1, 1}}, nullptr, 0} {
    static_assert(sizeof...(Fixed) == 0, "cotan: write Range(...).group(cotan::fixed<...>).");
    int dimension = 3 - Rank;
    ((parts.grid.extent[dimension++] = std::max<std::int64_t>(extents, 0)), ...);
    kernel_detail::choose_group(parts.grid, Rank);
  }

  /// As many items as the one element of `count` says when the launch has its turn. The host never
  /// reads that from a GPU.
  explicit Range(const Array<int> &count) : parts(kernel_detail::device_range(count, 1)) {
    static_assert(Rank == 1 && sizeof...(Fixed) == 0, "cotan: a count is for one dimension.");
  }

  /// The same items, in groups of these sizes.
  template <class... Sizes, if_sizes<Sizes...> = 0>
  [[nodiscard]] Range<Rank> group(Sizes... sizes) const {
    return kernel_detail::access::make<Range<Rank>>(grouped(sizes...));
  }
  template <std::int64_t... Sizes>
  [[nodiscard]] Range<Rank, Sizes...> group(fixed_sizes<Sizes...>) const {
    static_assert(sizeof...(Sizes) == Rank && (... && (Sizes > 0)) &&
                      (1 * ... * Sizes) <= cotan_most_group_items,
                  "cotan: a group has a size for each dimension, and from 1 to 1024 items.");
    return kernel_detail::access::make<Range<Rank, Sizes...>>(grouped(Sizes...));
  }

private:
  friend kernel_detail::access;

  explicit Range(const kernel_detail::range_parts &parts) : parts(parts) {}

  template <class... Sizes>
  [[nodiscard]] kernel_detail::range_parts grouped(Sizes... sizes) const {
    kernel_detail::range_parts other = parts;
    std::int64_t room = cotan_most_group_items;
    int dimension = 3 - Rank;
    for (const std::int64_t size : {static_cast<std::int64_t>(sizes)...}) {
      if (size < 1 || size > room)
        cotan_kernel_misuse("a group cannot have the size %ld along dimension %ld\n"
                            "  remedy: give it from 1 to 1024 items in all",
                            size, dimension + Rank - 3);
      room /= size;
      other.grid.group[dimension++] = size;
    }
    return other;
  }

  kernel_detail::range_parts parts;
};

template <class... Extents>
Range(Extents...) -> Range<sizeof...(Extents)>;
Range(const Array<int> &) -> Range<1>;

/// The items whose global indices run from `begin` up to `end`. The first group starts at `begin`.
inline Range<1> between(std::int64_t begin, std::int64_t end) {
  kernel_detail::range_parts parts = kernel_detail::access::parts_of(Range<1>(end - begin));
  parts.grid.begin = begin;
  return kernel_detail::access::make<Range<1>>(parts);
}

/// The same, for the two elements of `bounds` when the launch has its turn.
inline Range<1> between(const Array<int> &bounds) {
  return kernel_detail::access::make<Range<1>>(kernel_detail::device_range(bounds, 2));
}

} // namespace kernel_v1
} // namespace cotan
