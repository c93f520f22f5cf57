// Loops and branches that are part of the compiled program. Each function is traced once, and may
// capture tensors. A state is a tree, which must keep its structure, shapes and dtypes.
#pragma once

#include <cotan/detail/tracing.hpp>

namespace cotan {
inline namespace tensor_v1 {

/// for (i = begin; i < end; ++i) state = body(i, state), where `i` is an integer scalar.
template <class State, class Body>
[[nodiscard]] State for_loop(const TensorOrNumber &begin, const TensorOrNumber &end,
                             const State &state, Body &&body) {
  namespace inner = tensor_detail;
  const auto step = [&](const Tensor &i, const inner::tensors &leaves) {
    return inner::flatten(body(i, inner::rebuild(state, leaves)));
  };
  return inner::rebuild(state, inner::counted_loop(begin, end, inner::flatten(state), step));
}

/// while (condition(state)) state = body(state).
template <class State, class Condition, class Body>
[[nodiscard]] State while_loop(const State &state, Condition &&condition, Body &&body) {
  namespace inner = tensor_detail;
  const auto test = [&](const inner::tensors &leaves) -> Tensor {
    return condition(inner::rebuild(state, leaves));
  };
  const auto step = [&](const inner::tensors &leaves) {
    return inner::flatten(body(inner::rebuild(state, leaves)));
  };
  return inner::rebuild(state, inner::conditional_loop(inner::flatten(state), test, step));
}

/// For each `x` along the first axis of the tensors of `inputs`, body(state, x) gives the pair of
/// the next state and an output. Returns the pair of the last state and the outputs, stacked.
template <class State, class Inputs, class Body>
[[nodiscard]] auto scan(const State &state, const Inputs &inputs, Body &&body) {
  namespace inner = tensor_detail;
  std::optional<std::tuple_element_t<1, inner::result_of<Body, State, Inputs>>> output;
  const auto step = [&](const inner::tensors &carried, const inner::tensors &row) {
    const auto [next, y] = body(inner::rebuild(state, carried), inner::rebuild(inputs, row));
    return std::pair(inner::flatten(next), inner::flatten(output.emplace(y)));
  };
  auto [last, stacked] =
      inner::scan_loop(inner::flatten(state), inner::flatten(inputs).leaves, step);
  return std::pair(inner::rebuild(state, last), inner::rebuild(*output, stacked));
}

/// condition ? if_true() : if_false(), for a boolean scalar. Only one of them runs.
template <class IfTrue, class IfFalse>
[[nodiscard]] auto cond(const Tensor &condition, IfTrue &&if_true, IfFalse &&if_false) {
  namespace inner = tensor_detail;
  std::optional<inner::result_of<IfTrue>> value;
  const inner::tensors leaves = inner::branch(
      condition, [&] { return inner::flatten(value.emplace(if_true())); },
      [&] { return inner::flatten(if_false()); });
  return inner::rebuild(*value, leaves);
}

} // namespace tensor_v1
} // namespace cotan
