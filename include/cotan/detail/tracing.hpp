// What the templates of <cotan/tensor.hpp> call in the library.
#pragma once

#include <cotan/detail/trees.hpp>

#include <functional>

namespace cotan {
inline namespace tensor_v1 {
namespace tensor_detail {

using flat_function = std::function<flat(const tensors &)>;
using two_lists = std::pair<tensors, tensors>;

bool is_tracing();
void check_structures(const char *op, const flat &a, const flat &b);

/// The results, and then the derivatives.
two_lists gradient(const char *op, const flat &x, const flat_function &f);
two_lists pull_back(const flat &x, const flat &cotangent, const flat_function &f);
two_lists push_forward(const flat &x, const flat &tangent, const flat_function &f);

tensors counted_loop(const TensorOrNumber &begin, const TensorOrNumber &end, const flat &initial,
                     const std::function<flat(const Tensor &, const tensors &)> &body);
tensors conditional_loop(const flat &initial,
                         const std::function<Tensor(const tensors &)> &condition,
                         const flat_function &body);
two_lists
scan_loop(const flat &initial, const tensors &inputs,
          const std::function<std::pair<flat, flat>(const tensors &, const tensors &)> &body);
tensors branch(const Tensor &condition, const std::function<flat()> &if_true,
               const std::function<flat()> &if_false);

struct jit_result {
  tensors leaves;
  /// The tree that the function returned when it was traced.
  std::shared_ptr<const void> model;
};

/// The programs of one function.
struct jit_cache;
std::shared_ptr<jit_cache> make_jit_cache();
/// `types` is an address that stands for the C++ types of the arguments.
jit_result call(jit_cache &cache, const void *types, const flat &arguments,
                const std::function<jit_result(const tensors &)> &trace);

template <class F, class... Args>
using result_of = std::decay_t<std::invoke_result_t<F, Args...>>;

/// Calls `f` with `x`, or with its members if it is a std::tuple.
template <class F, class X>
auto call_spread(F &f, X x) { // NOLINT(performance-unnecessary-value-param): f may change it.
  if constexpr (is_a<X, std::tuple>)
    return std::apply(f, x);
  else
    return f(x);
}

template <class Result>
constexpr bool starts_with_tensor() {
  if constexpr (is_tuple<Result>)
    return std::is_same_v<std::tuple_element_t<0, Result>, Tensor>;
  else
    return std::is_same_v<Result, Tensor>;
}

/// The value of f(args...), and the gradient of its first tensor by the chosen arguments.
template <std::size_t... Chosen, class F, class... Args>
auto differentiate(const char *op, const F &f, const Args &...args) {
  if constexpr (sizeof...(Chosen) == 0) {
    return differentiate<0>(op, f, args...);
  } else if constexpr (((Chosen >= sizeof...(Args)) || ...)) {
    static_assert(sizeof(F) == 0, "cotan: grad chooses an argument that the call does not have");
  } else {
    const std::tuple<const Args &...> given(args...);
    using chosen = std::tuple<std::decay_t<decltype(std::get<Chosen>(given))>...>;
    static_assert((holds_tensors<std::decay_t<decltype(std::get<Chosen>(given))>> && ...),
                  "cotan: grad differentiates by tensors: write cotan::Tensor(2.0), not 2.0");
    using result = result_of<const F &, const Args &...>;
    static_assert(starts_with_tensor<result>(),
                  "cotan: the function must return a Tensor, or a pair or tuple that starts with "
                  "one");
    const chosen x(std::get<Chosen>(given)...);
    std::optional<result> value;
    auto [values, gradients] = gradient(op, flatten(x), [&](const tensors &leaves) {
      std::tuple<std::conditional_t<holds_tensors<Args>, Args, const Args &>...> inner(args...);
      std::tie(std::get<Chosen>(inner)...) = rebuild(x, leaves);
      return flatten(value.emplace(std::apply(f, std::as_const(inner))));
    });
    if constexpr (sizeof...(Chosen) == 1)
      return std::pair(rebuild(*value, values), std::get<0>(rebuild(x, gradients)));
    else
      return std::pair(rebuild(*value, values), rebuild(x, gradients));
  }
}

template <std::size_t... Chosen>
constexpr bool are_distinct() {
  const std::array<std::size_t, sizeof...(Chosen)> chosen{Chosen...};
  for (std::size_t i = 0; i < chosen.size(); ++i)
    for (std::size_t j = 0; j < i; ++j)
      if (chosen[i] == chosen[j])
        return false;
  return true;
}

} // namespace tensor_detail
} // namespace tensor_v1
} // namespace cotan
