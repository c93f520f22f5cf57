#include "Tensor/Nests/Scalars.h"

#include "Dialect/Libm.h"
#include "Dialect/StableHLO/Functions.h"

#include <numbers>

namespace cotan {

using arith::CmpFPredicate, stablehlo::libmNameOf;

static Value test(Builder &b, CmpFPredicate predicate, Value x, double bound) {
  return arith::CmpFOp::create(b, predicate, x, b.real(bound, x.getType()));
}

/// The exponential is of a number that is not positive, so the tail keeps its subnormals.
static Value logistic(Builder &b, Value x) {
  const Value one = b.real(1, x.getType());
  const Value small = emitLibm(b, "exp", {arith::NegFOp::create(b, emitLibm(b, "fabs", x))});
  return arith::DivFOp::create(b, b.select(test(b, CmpFPredicate::OLT, x, 0), small, one),
                               arith::AddFOp::create(b, one, small));
}

/// Winitzki's approximation, good to 2e-3, and then steps of Halley's method, which each cube that.
static Value inverseErf(Builder &b, Value signedY) {
  constexpr double shape = 0.147;
  const auto of = [&](StringRef name, auto... operands) {
    return computeReal(b, name, {operands...});
  };
  const auto number = [&](double value) { return b.real(value, signedY.getType()); };
  const Value y = of("abs", signedY), rest = of("subtract", number(1), y);
  const Value log = of("log", of("multiply", rest, of("add", number(1), y)));
  const Value t =
      of("add", number(2 / (std::numbers::pi * shape)), of("multiply", log, number(0.5)));
  const Value root =
      of("sqrt", of("subtract", of("multiply", t, t), of("divide", log, number(shape))));
  Value x = of("sqrt", of("abs", of("subtract", root, t)));
  for (int step = signedY.getType().isF32() ? 1 : 3; step > 0; --step) {
    const Value error =
        b.select(test(b, CmpFPredicate::OLT, y, 0.5), of("subtract", of("erf", x), y),
                 of("subtract", rest, of("erfc", x)));
    const Value slope = of("multiply", number(2 * std::numbers::inv_sqrtpi),
                           of("exponential", of("negate", of("multiply", x, x))));
    x = of("subtract", x, of("divide", error, of("add", slope, of("multiply", x, error))));
  }
  x = b.select(
      test(b, CmpFPredicate::OLT, y, 1e-4),
      of("multiply", of("multiply", y, number(0.5 / std::numbers::inv_sqrtpi)),
         of("add", number(1), of("multiply", of("multiply", y, y), number(std::numbers::pi / 12)))),
      x);
  return emitLibm(b, "copysign",
                  {b.select(test(b, CmpFPredicate::OEQ, y, 1), number(INFINITY), x), signedY});
}

/// NaN unless the order is a whole number.
static Value polygamma(Builder &b, Value order, Value x) {
  constexpr double highestOrder = 1 << 30;
  const Value isValid =
      b.both(arith::CmpFOp::create(b, CmpFPredicate::OEQ, order, emitLibm(b, "floor", order)),
             b.both(test(b, CmpFPredicate::OGE, order, 0),
                    test(b, CmpFPredicate::OLE, order, highestOrder)));
  const Value whole =
      arith::FPToSIOp::create(b, b.getI32Type(), b.select(isValid, order, b.zero(order.getType())));
  return b.select(isValid, emitLibm(b, "cotan_polygamma", {whole, x}), b.real(NAN, x.getType()));
}

/// Powers that a product or a quotient gives just as exactly.
static Value easyPower(Builder &b, Value x, Value exponent) {
  FloatAttr constant;
  if (!matchPattern(exponent, m_Constant(&constant)))
    return {};
  if (constant.getValueAsDouble() == 2)
    return arith::MulFOp::create(b, x, x);
  return constant.getValueAsDouble() == 1 ? x : Value();
}

Value computeReal(Builder &b, StringRef name, ValueRange operands) {
  const Value x = operands.front(), y = operands.back();
  const Type type = x.getType();
  const StringRef op = llvm::StringSwitch<StringRef>(name)
                           .Case("add", "arith.addf")
                           .Case("subtract", "arith.subf")
                           .Case("multiply", "arith.mulf")
                           .Case("divide", "arith.divf")
                           .Case("negate", "arith.negf")
                           .Default("");
  if (!op.empty())
    return b.OpBuilder::create(b.getLoc(), b.getStringAttr(op), operands, type)->getResult(0);
  if (const Value easy = name == "power" ? easyPower(b, x, y) : Value())
    return easy;
  if (name == "rsqrt")
    return arith::DivFOp::create(b, b.real(1, type), emitLibm(b, "sqrt", x));
  if (name == "logistic")
    return logistic(b, x);
  if (name == "erf_inv")
    return inverseErf(b, x);
  if (name == "sign")
    return b.select(test(b, CmpFPredicate::ONE, x, 0),
                    emitLibm(b, "copysign", {b.real(1, type), x}), x);
  if (name == "is_finite" || name == "is_inf")
    return test(b, name == "is_inf" ? CmpFPredicate::OEQ : CmpFPredicate::OLT,
                emitLibm(b, "fabs", x), INFINITY);
  if (name == "is_pos_inf" || name == "is_neg_inf")
    return test(b, CmpFPredicate::OEQ, x, name == "is_pos_inf" ? INFINITY : -INFINITY);
  if (name == "digamma" || name == "polygamma")
    return polygamma(b, name == "digamma" ? b.zero(type) : x, y);
  return findLibm(libmNameOf(name)) ? emitLibm(b, libmNameOf(name), operands) : Value();
}

Value reducePrecision(Builder &b, Value real, int exponentBits, int fractionBits) {
  auto type = cast<FloatType>(real.getType());
  const Type integer = b.getIntegerType(type.getWidth());
  const auto number = [&](int64_t value) { return b.integer(value, integer); };
  const int ownFraction = static_cast<int>(type.getFPMantissaWidth()) - 1;
  Value result = real;
  if (const int dropped = ownFraction - fractionBits; dropped > 0) {
    const Value bits = arith::BitcastOp::create(b, integer, real);
    const Value isOdd =
        arith::AndIOp::create(b, arith::ShRUIOp::create(b, bits, number(dropped)), number(1));
    const Value raised = b.add(bits, b.add(isOdd, number((int64_t{1} << (dropped - 1)) - 1)));
    result = arith::BitcastOp::create(
        b, type, arith::AndIOp::create(b, raised, number(-(int64_t{1} << dropped))));
  }
  if (exponentBits < static_cast<int>(type.getWidth()) - 1 - ownFraction) {
    // The smaller format has no subnormals.
    const int greatest = (1 << (exponentBits - 1)) - 1;
    const Value size = emitLibm(b, "fabs", result);
    const auto withSign = [&](double value) {
      return emitLibm(b, "copysign", {b.real(value, type), real});
    };
    result = b.select(test(b, CmpFPredicate::OLT, size, std::ldexp(1.0, 1 - greatest)), withSign(0),
                      result);
    result = b.select(test(b, CmpFPredicate::OGE, size, std::ldexp(2.0, greatest)),
                      withSign(INFINITY), result);
  }
  // A format with no fraction has no NaN.
  return b.select(arith::CmpFOp::create(b, CmpFPredicate::UNO, real, real),
                  fractionBits > 0 ? real : b.real(INFINITY, type), result);
}

} // namespace cotan
