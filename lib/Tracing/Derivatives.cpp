// Derivatives. The function becomes the region of an op, which the compiler differentiates.
#include "Tracing/Operands.h"
#include "Tracing/Trees.h"

namespace cotan::inline tensor_v1::tensor_detail {

using namespace tracing;

namespace {

/// Traces `f` into `region`, as a function of `x`.
Tree traceBy(const Tree &x, const flat_function &f, Region &region) {
  if (x.leaves.empty())
    fail("there is no tensor to differentiate by", "pass at least one");
  for (const Tensor &leaf : x.leaves)
    if (kindOf(leaf) != Kind::Float)
      fail("cannot differentiate by " + str(leaf) + ", which is not floating",
           "convert it with astype, or pass it in another argument");
  // It would come back unchanged, and look like its own derivative.
  if (x.has_floating_setting)
    fail("cannot differentiate by the floating number in " + x.structure,
         "make it a Tensor, or pass it in another argument");
  return callUser(f, region.arguments(typesOf(x.leaves)));
}

/// Those of `all` at the places where `model` is floating.
Tensors whereFloating(const Tensors &model, const Tensors &all) {
  Tensors chosen;
  for (size_t i = 0; i < model.size(); ++i)
    if (kindOf(model[i]) == Kind::Float)
      chosen.push_back(all[i]);
  return chosen;
}

two_lists emitVjp(Op &op, const Tensors &x, const Tensors &values, const Tensors &cotangents,
                  const std::string &region) {
  const Tensors results =
      emitAll("nn.vjp", joined(x, cotangents), typesOf(joined(values, x)), "", {region});
  return splitAt(op.finish(results), values.size());
}

} // namespace

two_lists gradient(const char *name, const flat &x, const flat_function &f) {
  Op op(name, Constants::IntegerNumbers);
  Region region;
  Tensors values = traceBy(x, f, region).leaves;
  if (values[0].rank() != 0 || kindOf(values[0]) != Kind::Float)
    fail("the function must return a floating scalar, but returns " + str(values[0]),
         "reduce it with sum or mean, or use vjp");
  // A cotangent of zero would not be enough, since their derivatives may be infinite.
  for (Tensor &other : std::span(values).subspan(1))
    other = stop_gradient(other);
  const std::string text = region.close(values);
  Tensors cotangents;
  for (const Tensor &value : whereFloating(values, values))
    cotangents.push_back(constant(cotangents.empty() ? 1 : 0, typeOf(value)));
  return emitVjp(op, x.leaves, values, cotangents, text);
}

two_lists pull_back(const flat &x, const flat &cotangent, const flat_function &f) {
  Op op("vjp", Constants::IntegerNumbers);
  Region region;
  const Tree value = traceBy(x, f, region);
  requireAlike(value, "the result", cotangent, "the cotangent");
  const std::string text = region.close(value.leaves);
  return emitVjp(op, x.leaves, value.leaves, whereFloating(value.leaves, cotangent.leaves), text);
}

two_lists push_forward(const flat &x, const flat &tangent, const flat_function &f) {
  Op op("jvp", Constants::IntegerNumbers);
  requireAlike(x, "the argument", tangent, "the tangent");
  Region region;
  const Tensors traced = traceBy(x, f, region).leaves;
  const std::string text = region.close(traced);
  const auto [values, floats] =
      splitAt(emitAll("nn.jvp", joined(x.leaves, tangent.leaves),
                      typesOf(joined(traced, whereFloating(traced, traced))), "", {text}),
              traced.size());
  Tensors results = values;
  auto next = floats.begin();
  for (const Tensor &value : values)
    results.push_back(kindOf(value) == Kind::Float ? *next++ : zeros_like(value));
  return splitAt(op.finish(results), values.size());
}

} // namespace cotan::inline tensor_v1::tensor_detail
