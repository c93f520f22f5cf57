// Arithmetic, comparisons and functions, element by element.
#include "Tracing/Operands.h"

#include <cmath>

namespace cotan::inline tensor_v1 {

using namespace tracing;

namespace {

using Operand = const TensorOrNumber &;

/// `least` is the first kind of element that the op takes as it is.
Tensor apply(const char *name, const char *hlo, Kind least, const Operands &operands) {
  Op op(name);
  const Tensors alike = broadcasted(promoted(operands, least));
  return op.finish(emit(hlo, alike, typeOf(alike[0])));
}

Tensor compare(const char *name, const std::string &direction, Operand a, Operand b) {
  Op op(name);
  const Tensors alike = broadcasted(promoted({a, b}));
  return op.finish(
      emit("compare", alike, {dtype::boolean, alike[0].shape()},
           "comparison_direction = #stablehlo<comparison_direction " + direction + ">"));
}

Tensor logical(const char *name, const char *hlo, const Tensors &operands) {
  Op op(name);
  Operands truths;
  for (const Tensor &x : operands)
    truths.emplace_back(convert(x, dtype::boolean));
  return op.finish(apply(name, hlo, Kind::Bool, truths));
}

Tensor rounded(const char *name, const char *hlo, const Tensor &x) {
  Op op(name);
  return op.finish(kindOf(x) == Kind::Float ? emit(hlo, {x}, typeOf(x)) : x);
}

bool hasSign(const Tensor &x) { return kindOf(x) != Kind::Bool && !isUnsigned(x.dtype()); }

/// Where a remainder by `b` that has the sign of the dividend is on the wrong side of zero.
Tensor overshoots(const Tensor &rest, const Tensor &b) {
  return rest != 0 && (rest < 0) != (b < 0);
}

} // namespace

Tensor operator+(Operand a, Operand b) { return apply("operator+", "add", Kind::Integer, {a, b}); }
Tensor operator-(Operand a, Operand b) {
  return apply("operator-", "subtract", Kind::Integer, {a, b});
}
Tensor operator*(Operand a, Operand b) {
  return apply("operator*", "multiply", Kind::Integer, {a, b});
}
Tensor operator/(Operand a, Operand b) { return apply("operator/", "divide", Kind::Float, {a, b}); }
Tensor operator-(const Tensor &x) { return apply("operator-", "negate", Kind::Integer, {x}); }

Tensor operator%(Operand a, Operand b) {
  Op op("operator%");
  const Tensors alike = broadcasted(promoted({a, b}, Kind::Integer));
  const Tensor rest = emit("remainder", alike, typeOf(alike[0]));
  return op.finish(where(overshoots(rest, alike[1]), rest + alike[1], rest));
}

Tensor floor_divide(Operand a, Operand b) {
  Op op("floor_divide");
  const Tensors alike = broadcasted(promoted({a, b}, Kind::Integer));
  const Tensor rest = emit("remainder", alike, typeOf(alike[0]));
  // The quotient of floats, once rounded, may already be the next whole number.
  const Tensor whole =
      kindOf(rest) == Kind::Float ? where(alike[1] == 0, alike[0], alike[0] - rest) : alike[0];
  const Tensor quotient = round(emit("divide", {whole, alike[1]}, typeOf(rest)));
  return op.finish(quotient - overshoots(rest, alike[1]));
}

Tensor pow(Operand base, Operand exponent) {
  Op op("pow");
  // Products are faster, and have all their derivatives at zero.
  const long double power = Access::numberOf(exponent).value_or(0);
  if (power != 1 && power != 2 && power != 3 && power != 4)
    return op.finish(apply("pow", "power", Kind::Integer, {base, exponent}));
  const Tensor x = convert(base, promote({base, exponent}, Kind::Integer));
  return op.finish(power == 1 ? x : power == 3 ? square(x) * x : square(pow(x, int(power) / 2)));
}

Tensor operator==(Operand a, Operand b) { return compare("operator==", "EQ", a, b); }
Tensor operator!=(Operand a, Operand b) { return compare("operator!=", "NE", a, b); }
Tensor operator<(Operand a, Operand b) { return compare("operator<", "LT", a, b); }
Tensor operator<=(Operand a, Operand b) { return compare("operator<=", "LE", a, b); }
Tensor operator>(Operand a, Operand b) { return compare("operator>", "GT", a, b); }
Tensor operator>=(Operand a, Operand b) { return compare("operator>=", "GE", a, b); }
Tensor operator&&(const Tensor &a, const Tensor &b) { return logical("operator&&", "and", {a, b}); }
Tensor operator||(const Tensor &a, const Tensor &b) { return logical("operator||", "or", {a, b}); }
Tensor operator!(const Tensor &x) { return logical("operator!", "not", {x}); }

Tensor atan2(Operand y, Operand x) { return apply("atan2", "atan2", Kind::Float, {y, x}); }
Tensor maximum(Operand a, Operand b) { return apply("maximum", "maximum", Kind::Bool, {a, b}); }
Tensor minimum(Operand a, Operand b) { return apply("minimum", "minimum", Kind::Bool, {a, b}); }

Tensor clip(const Tensor &x, Operand low, Operand high) {
  Op op("clip");
  return op.finish(minimum(maximum(x, low), high));
}

Tensor where(const Tensor &condition, Operand a, Operand b) {
  Op op("where");
  Tensors operands = promoted({a, b});
  operands.insert(operands.begin(), convert(condition, dtype::boolean));
  operands = broadcasted(operands);
  return op.finish(emit("select", operands, typeOf(operands[1])));
}

Tensor astype(const Tensor &x, dtype type) {
  Op op("astype");
  return op.finish(convert(x, type));
}

Tensor stop_gradient(const Tensor &x) {
  Op op("stop_gradient");
  const bool mayBeActive = x.is_traced() && kindOf(x) == Kind::Float;
  return op.finish(mayBeActive ? emit("nn.detach", {x}, typeOf(x)) : x);
}

Tensor abs(const Tensor &x) {
  Op op("abs");
  return op.finish(hasSign(x) ? emit("abs", {x}, typeOf(x)) : x);
}

Tensor sign(const Tensor &x) {
  Op op("sign");
  return op.finish(hasSign(x) ? emit("sign", {x}, typeOf(x)) : convert(x != 0, x.dtype()));
}

Tensor square(const Tensor &x) { return apply("square", "multiply", Kind::Integer, {x, x}); }
Tensor floor(const Tensor &x) { return rounded("floor", "floor", x); }
Tensor ceil(const Tensor &x) { return rounded("ceil", "ceil", x); }
Tensor round(const Tensor &x) { return rounded("round", "round_nearest_even", x); }
Tensor sqrt(const Tensor &x) { return apply("sqrt", "sqrt", Kind::Float, {x}); }
Tensor rsqrt(const Tensor &x) { return apply("rsqrt", "rsqrt", Kind::Float, {x}); }
Tensor exp(const Tensor &x) { return apply("exp", "exponential", Kind::Float, {x}); }
Tensor expm1(const Tensor &x) { return apply("expm1", "exponential_minus_one", Kind::Float, {x}); }
Tensor log(const Tensor &x) { return apply("log", "log", Kind::Float, {x}); }
Tensor log1p(const Tensor &x) { return apply("log1p", "log_plus_one", Kind::Float, {x}); }
Tensor sin(const Tensor &x) { return apply("sin", "sine", Kind::Float, {x}); }
Tensor cos(const Tensor &x) { return apply("cos", "cosine", Kind::Float, {x}); }
Tensor tan(const Tensor &x) { return apply("tan", "tan", Kind::Float, {x}); }
Tensor tanh(const Tensor &x) { return apply("tanh", "tanh", Kind::Float, {x}); }
Tensor erf(const Tensor &x) { return apply("erf", "chlo.erf", Kind::Float, {x}); }
Tensor sigmoid(const Tensor &x) { return apply("sigmoid", "logistic", Kind::Float, {x}); }
Tensor is_nan(const Tensor &x) { return compare("is_nan", "NE", x, x); }

Tensor is_finite(const Tensor &x) {
  Op op("is_finite");
  return op.finish(emit("is_finite", {floating(x)}, {dtype::boolean, x.shape()}));
}

} // namespace cotan::inline tensor_v1
