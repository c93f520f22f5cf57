// Loops and branches.
#include "Tracing/Operands.h"
#include "Tracing/Trees.h"

namespace cotan::inline tensor_v1::tensor_detail {

using namespace tracing;

namespace {

Tensor decision(const Tensor &condition) {
  if (condition.dtype() != dtype::boolean || condition.size() != 1)
    fail("the condition must be one boolean, but is " + str(condition),
         "compare it, and reduce it with all or any; where chooses element by element");
  return condition.rank() == 0 ? condition : reshape(condition, {});
}

void requireKept(const Tree &initial, const Tree &next) {
  requireAlike(initial, "the initial state", next, "the next");
}

/// In the form that the compiler knows as counted. `body` takes the counter and then the state.
Tensors emitCounted(const Tensor &begin, const Tensor &end, const Tensors &initial,
                    const std::string &body) {
  const Tensors operands = joined({begin}, initial);
  Region test;
  const std::string condition = test.close({test.arguments(typesOf(operands))[0] < end});
  return splitAt(emitAll("while", operands, typesOf(operands), "", {condition, body}), 1).second;
}

Tensor successor(const Tensor &counter) { return counter + constant(1, typeOf(counter)); }

int64_t lengthOf(const Tensors &inputs) {
  if (inputs.empty())
    fail("there are no tensors to scan", "use for_loop, or scan over arange");
  for (const Tensor &x : inputs)
    if (x.shape(0) != inputs[0].shape(0))
      fail("the inputs " + str(inputs[0]) + " and " + str(x) + " differ in their first axis",
           "give each a row for every step");
  return inputs[0].shape(0);
}

} // namespace

tensors counted_loop(const TensorOrNumber &begin, const TensorOrNumber &end, const flat &initial,
                     const std::function<flat(const Tensor &, const tensors &)> &body) {
  Op op("for_loop", Constants::IntegerNumbers);
  const Tensors bounds =
      promoted({integerScalar(begin, "the first bound"), integerScalar(end, "the second bound")});
  Region region;
  const Tensor counter = region.argument(typeOf(bounds[0]));
  const Tree next = callUser(body, counter, region.arguments(typesOf(initial.leaves)));
  requireKept(initial, next);
  const std::string text = region.close(joined({successor(counter)}, next.leaves));
  return op.finish(emitCounted(bounds[0], bounds[1], initial.leaves, text));
}

tensors conditional_loop(const flat &initial,
                         const std::function<Tensor(const tensors &)> &condition,
                         const flat_function &body) {
  Op op("while_loop", Constants::IntegerNumbers);
  const std::vector<Type> types = typesOf(initial.leaves);
  Region test;
  const std::string first = test.close({decision(callUser(condition, test.arguments(types)))});
  Region step;
  const Tree next = callUser(body, step.arguments(types));
  requireKept(initial, next);
  const std::string second = step.close(next.leaves);
  return op.finish(emitAll("while", initial.leaves, types, "", {first, second}));
}

two_lists
scan_loop(const flat &initial, const tensors &inputs,
          const std::function<std::pair<flat, flat>(const tensors &, const tensors &)> &body) {
  Op op("scan", Constants::IntegerNumbers);
  const int64_t length = lengthOf(inputs);
  const Type index{indexTypeFor(length), {}};
  Region region;
  const Tensor counter = region.argument(index);
  const Tensors state = region.arguments(typesOf(initial.leaves));
  Tensors row;
  // Even without steps, the body is traced for the types of its outputs.
  for (const Tensor &x : inputs)
    row.push_back(length == 0 ? zeros({x.shape().begin() + 1, x.shape().end()}, x.dtype())
                              : squeeze(dynamic_slice(x, 0, counter, 1), 0));
  const auto [next, output] = callUser(body, state, row);
  requireKept(initial, next);
  Tensors stacks;
  for (const Tensor &y : output.leaves) {
    const Tensor part = expand_dims(y, 0);
    Type type = typeOf(part);
    type.shape[0] = length;
    const Tensor stack = region.argument(type);
    stacks.push_back(length == 0 ? stack : update_slice(stack, 0, counter, part));
  }
  const std::string text = region.close(joined({successor(counter)}, joined(next.leaves, stacks)));
  Tensors carried = initial.leaves;
  for (const Tensor &stack : stacks)
    carried.push_back(constant(0, typeOf(stack)));
  const Tensors bounds{constant(0, index), constant(length, index)};
  return splitAt(op.finish(emitCounted(bounds[0], bounds[1], carried, text)), state.size());
}

tensors branch(const Tensor &condition, const std::function<flat()> &if_true,
               const std::function<flat()> &if_false) {
  Op op("cond", Constants::IntegerNumbers);
  const Tensor decided = decision(condition);
  Region first;
  const Tree ifTrue = callUser(if_true);
  const std::string firstText = first.close(ifTrue.leaves);
  Region second;
  const Tree ifFalse = callUser(if_false);
  requireAlike(ifTrue, "the first branch's result", ifFalse, "the second's");
  const std::string secondText = second.close(ifFalse.leaves);
  return op.finish(emitAll("if", {decided}, typesOf(ifTrue.leaves), "", {firstText, secondText}));
}

} // namespace cotan::inline tensor_v1::tensor_detail
