// Compiling and differentiating functions of tensors.
//
// They take and return trees: tensors, numbers, enums and strings, nested in std::vector, array,
// pair, tuple, map and optional, and in structs with `auto members() { return std::tie(...); }`.
#pragma once

#include <cotan/detail/tracing.hpp>

namespace cotan {
inline namespace tensor_v1 {

/// A function that traces and compiles `f` once for each set of shapes, dtypes and values other
/// than tensors that it is called with. What `f` captures keeps the value that it had then.
template <class F>
[[nodiscard]] auto jit(F f) {
  namespace inner = tensor_detail;
  return [f = std::move(f), cache = inner::make_jit_cache()](const auto &...args) {
    using result = inner::result_of<const F &, decltype(args)...>;
    static_assert(!std::is_void_v<result>, "cotan: a function for jit must return its results");
    if (inner::is_tracing())
      return result(f(args...));
    static char types;
    const auto trace = [&](const inner::tensors &leaves) {
      const auto traced = inner::rebuild(std::make_tuple(args...), leaves);
      const auto value = std::make_shared<result>(std::apply(f, traced));
      return inner::jit_result{inner::flatten(*value).leaves, value};
    };
    const inner::jit_result done = inner::call(*cache, &types, inner::flatten(args...), trace);
    return inner::rebuild(*static_cast<const result *>(done.model.get()), done.leaves);
  };
}

/// A function that gives the pair of f(args...) and its gradient by the first argument, or by the
/// chosen one, or a tuple of those by several. `f` returns a floating scalar, or a pair or tuple
/// that starts with one.
template <std::size_t... Chosen, class F>
[[nodiscard]] auto value_and_grad(F f) {
  static_assert(tensor_detail::are_distinct<Chosen...>(), "cotan: an argument is chosen twice");
  return [f = std::move(f)](const auto &...args) {
    return tensor_detail::differentiate<Chosen...>("value_and_grad", f, args...);
  };
}

/// As value_and_grad, without the value.
template <std::size_t... Chosen, class F>
[[nodiscard]] auto grad(F f) {
  static_assert(tensor_detail::are_distinct<Chosen...>(), "cotan: an argument is chosen twice");
  return [f = std::move(f)](const auto &...args) {
    return tensor_detail::differentiate<Chosen...>("grad", f, args...).second;
  };
}

/// The pair of f(x), and the gradient by `x` of its product with `cotangent`, which is a tree like
/// f(x). If `x` is a std::tuple, its members are the arguments.
// Forwarding references make this overload more specialised than that of <cotan/autodiff.hpp>.
template <class F, class X, class Cotangent,
          std::enable_if_t<tensor_detail::holds_tensors<std::decay_t<X>>, int> = 0>
[[nodiscard]] auto vjp(F &&f, X &&x, Cotangent &&cotangent) {
  namespace inner = tensor_detail;
  std::optional<decltype(inner::call_spread(f, x))> value;
  auto [values, gradients] = inner::pull_back(
      inner::flatten(x), inner::flatten(cotangent), [&](const inner::tensors &leaves) {
        return inner::flatten(value.emplace(inner::call_spread(f, inner::rebuild(x, leaves))));
      });
  return std::pair(inner::rebuild(*value, values), inner::rebuild(x, gradients));
}

/// The pair of f(x), and its derivative along `tangent`, which is a tree like `x`.
template <class F, class X, class Tangent>
[[nodiscard]] auto jvp(F &&f, const X &x, const Tangent &tangent) {
  namespace inner = tensor_detail;
  std::optional<decltype(inner::call_spread(f, x))> value;
  auto [values, tangents] = inner::push_forward(
      inner::flatten(x), inner::flatten(tangent), [&](const inner::tensors &leaves) {
        return inner::flatten(value.emplace(inner::call_spread(f, inner::rebuild(x, leaves))));
      });
  return std::pair(inner::rebuild(*value, values), inner::rebuild(*value, tangents));
}

/// A tree like `first`, in which each tensor is `f` of those at its place in all the trees.
template <class F, class Tree, class... Others>
[[nodiscard]] Tree tree_map(F &&f, const Tree &first, const Others &...others) {
  namespace inner = tensor_detail;
  inner::flat result = inner::flatten(first);
  const auto combine = [&](const auto &...rest) {
    (inner::check_structures("tree_map", result, rest), ...);
    for (std::size_t i = 0; i < result.leaves.size(); ++i)
      result.leaves[i] = f(std::as_const(result.leaves[i]), rest.leaves[i]...);
  };
  combine(inner::flatten(others)...);
  return inner::rebuild(first, result.leaves);
}

} // namespace tensor_v1
} // namespace cotan
