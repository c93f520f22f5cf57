// Derivatives of C++ functions. Compile with cotan-c++, as C++17 or later.
//
//   auto [value, gradient] = cotan::reverse(f, cotan::dup(u, du), cotan::active(k), n);
//   auto [same, tangent] = cotan::forward(f, cotan::dup(u, du), cotan::dup(k, 1.0), n);
//
// An argument that is neither dup nor active is a constant.
#pragma once

#include <cotan/detail/request.hpp>

namespace cotan {

/// Pairs an argument with its shadow, which has the same structure. In forward mode the shadow
/// holds tangents, and several shadows give several derivatives in one run. Reverse mode adds to
/// the shadow of what is read, and takes as a seed, then zeroes, the shadow of what is overwritten.
///
/// Refers to lvalues, and keeps rvalues.
template <class Primal, class... Shadows>
auto dup(Primal &&primal, Shadows &&...shadows) {
  return detail::dup_argument<detail::kept<Primal>, detail::kept_shadow<Primal, Shadows>...>{
      std::forward<Primal>(primal),
      {static_cast<detail::kept_shadow<Primal, Shadows>>(std::forward<Shadows>(shadows))...}};
}

/// Marks a number, or a struct of numbers, whose gradient `reverse` is to return.
template <class T>
auto active(T value) {
  return detail::active_argument<T>(value);
}

/// The adjoint of the result, at any position among the arguments of `reverse`. A floating result
/// is seeded with 1 by default.
template <class T>
auto seed(T value) {
  return detail::seed_argument<T>{value};
}

template <class Value, class Gradient>
struct reverse_result {
  Value value;
  /// A tuple with an entry for each active argument.
  Gradient gradient;
};

template <class Gradient>
struct reverse_result<void, Gradient> {
  Gradient gradient;
};

template <class Value, class Tangent>
struct forward_result {
  Value value;
  /// With several shadows for each argument, a std::array of one tangent for each.
  Tangent tangent;
};

/// Calls `f`, and then runs it backwards. Returns a reverse_result.
template <class F, class... Args>
[[gnu::always_inline]] inline auto reverse(F &&f, Args &&...args) {
  using call = detail::call<true, F, Args...>;
  if constexpr (call::is_valid) {
    using value = typename call::value;
    auto arguments = std::tuple<detail::held<Args>...>(static_cast<detail::held<Args>>(args)...);
    detail::result<value, 1> result;
    result.seed_from(args...);
    call::request(result, f, arguments, typename call::positions{});
    auto gradient = detail::gradient_of(arguments);
    if constexpr (std::is_void_v<value>)
      return reverse_result<void, decltype(gradient)>{gradient};
    else
      return reverse_result<value, decltype(gradient)>{result.primal(), gradient};
  }
}

/// Calls `f`, carrying tangents along. Returns a forward_result, or nothing if `f` returns nothing.
template <class F, class... Args>
[[gnu::always_inline]] inline auto forward(F &&f, Args &&...args) {
  using call = detail::call<false, F, Args...>;
  if constexpr (call::is_valid) {
    using value = typename call::value;
    auto arguments = std::tuple<detail::held<Args>...>(static_cast<detail::held<Args>>(args)...);
    detail::result<value, call::width> result;
    call::request(result, f, arguments, typename call::positions{});
    if constexpr (!std::is_void_v<value>)
      return forward_result<value, decltype(result.tangent())>{result.primal(), result.tangent()};
  }
}

} // namespace cotan
