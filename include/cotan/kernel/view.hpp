// How a kernel sees an array. Include <cotan/kernel.hpp>.
#pragma once

#include <cotan/kernel/device.hpp>

#include <array>
#include <type_traits>

namespace cotan {
inline namespace kernel_v1 {

/// Dense elements in row-major order, which it does not own. With COTAN_CHECK_BOUNDS defined, each
/// index is checked.
template <class T, int Rank = 1>
class View {
  static_assert(Rank >= 1, "cotan: a view has at least one dimension.");

public:
  using element_type = T;
  using extents_type = std::array<std::int64_t, Rank>;
  static constexpr int rank = Rank;

  View(T *data, const extents_type &extents) : first(data), sizes(extents) {}
  template <class U, std::enable_if_t<std::is_same_v<const U, T> && !std::is_const_v<U>, int> = 0>
  View(const View<U, Rank> &other) : first(other.data()), sizes(other.extents()) {}

  template <class... Indices>
  [[gnu::always_inline]] T &operator()(Indices... indices) const {
    static_assert(sizeof...(Indices) == Rank && (... && std::is_integral_v<Indices>),
                  "cotan: a view takes one integer for each of its dimensions.");
    std::int64_t offset = 0;
    int dimension = 0;
    ((offset = offset * sizes[dimension] + checked(indices, sizes[dimension]), ++dimension), ...);
    return first[offset];
  }

  /// An element, or with more dimensions a view of one row.
  [[gnu::always_inline]] decltype(auto) operator[](std::int64_t index) const {
    if constexpr (Rank == 1) {
      return (*this)(index);
    } else {
      std::array<std::int64_t, Rank - 1> rest{};
      for (int dimension = 1; dimension < Rank; ++dimension)
        rest[dimension - 1] = sizes[dimension];
      const std::int64_t length = View<T, Rank - 1>(first, rest).size();
      return View<T, Rank - 1>(first + checked(index, sizes[0]) * length, rest);
    }
  }

  [[nodiscard]] T *data() const { return first; }
  [[nodiscard]] std::int64_t extent(int dimension) const { return sizes[dimension]; }
  [[nodiscard]] const extents_type &extents() const { return sizes; }
  [[nodiscard]] std::int64_t size() const {
    std::int64_t count = 1;
    for (int dimension = 0; dimension < Rank; ++dimension)
      count *= sizes[dimension];
    return count;
  }

private:
  [[gnu::always_inline]] static std::int64_t checked(std::int64_t index,
                                                     [[maybe_unused]] std::int64_t extent) {
#ifdef COTAN_CHECK_BOUNDS
    if (index < 0 || index >= extent) {
      cotan_kernel_out_of_bounds(index, extent);
      return 0;
    }
#endif
    return index;
  }

  T *first;
  extents_type sizes;
};

} // namespace kernel_v1
} // namespace cotan
