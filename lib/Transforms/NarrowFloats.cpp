#include "Transforms/NarrowFloats.h"

namespace cotan {
namespace {

bool isNarrowFloat(Type type) { return isa<FloatType>(type) && type.getIntOrFloatBitWidth() < 32; }

/// Converts between a narrow float, as an integer, and f32 or f64.
class Converter {
public:
  Converter(Builder &b, Type narrow, Type wide)
      : b(b), format(cast<FloatType>(narrow).getFloatSemantics()), wide(cast<FloatType>(wide)),
        bits(b.getIntegerType(wide.getIntOrFloatBitWidth())),
        width(static_cast<int>(narrow.getIntOrFloatBitWidth())),
        fraction(static_cast<int>(APFloat::semanticsPrecision(format)) - 1),
        wideFraction(static_cast<int>(this->wide.getFPMantissaWidth()) - 1),
        leastExponent(APFloat::semanticsMinExponent(format)),
        rebias(APFloat::semanticsMaxExponent(this->wide.getFloatSemantics()) -
               (hasZero() ? 1 - leastExponent : -leastExponent)),
        signBit(APFloat::semanticsHasSignedRepr(format) ? int64_t{1} << (width - 1) : 0) {}

  Value widen(Value narrow) {
    const Value all = arith::ExtUIOp::create(b, bits, narrow);
    if (rebias == 0 && hasZero())
      return asFloat(shiftLeft(all, wideFraction - fraction));
    const Value magnitude = mask(all, ~signBit);
    Value result = asFloat(
        b.add(shiftLeft(magnitude, wideFraction - fraction), number(rebias << wideFraction)));
    const Value subnormal =
        hasZero() ? Value(arith::MulFOp::create(b, arith::SIToFPOp::create(b, wide, magnitude),
                                                power(leastExponent - fraction)))
                  : power(leastExponent);
    result = b.select(b.less(magnitude, number(int64_t{1} << fraction)), subnormal, result);
    const Value nan = b.real(NAN, wide);
    result = b.select(b.less(number(largest()), magnitude), nan, result);
    if (APFloat::semanticsHasInf(format))
      result = b.select(equals(magnitude, largest() + 1), b.real(INFINITY, wide), result);
    result = b.select(equals(all, magnitude), result, arith::NegFOp::create(b, result));
    return nanIsNegativeZero() ? b.select(equals(all, signBit), nan, result) : result;
  }

  /// Rounds to the nearest, and to even at a tie.
  Value narrow(Value value) {
    const int dropped = wideFraction - fraction;
    const Value size = math::AbsFOp::create(b, value), magnitude = asBits(size);
    const Value half =
        b.add(mask(shiftRight(magnitude, dropped), 1), number((int64_t{1} << (dropped - 1)) - 1));
    Value result = b.sub(shiftRight(b.add(magnitude, half), dropped), number(rebias << fraction));
    if (!hasZero()) {
      result = b.max(result, number(0));
    } else if (rebias != 0) {
      // Adding this leaves the subnormal, rounded, in the last bits.
      const Value shifter = power(leastExponent + dropped);
      result =
          b.select(compare(arith::CmpFPredicate::OLT, size, power(leastExponent)),
                   b.sub(asBits(arith::AddFOp::create(b, size, shifter)), asBits(shifter)), result);
    }
    const bool hasNan = APFloat::semanticsHasNaN(format);
    result = b.min(result, number(largest() + hasNan));
    Value isNegative = b.less(asBits(value), number(0));
    if (nanIsNegativeZero())
      isNegative = b.both(isNegative, b.differ(result, number(0)));
    result = b.select(isNegative, arith::OrIOp::create(b, result, number(signBit)), result);
    if (hasNan)
      result = b.select(signBit ? compare(arith::CmpFPredicate::UNO, value, value)
                                : compare(arith::CmpFPredicate::ULE, value, b.zero(wide)),
                        number(patternOf(APFloat::getNaN(format))), result);
    return arith::TruncIOp::create(b, b.getIntegerType(width), result);
  }

private:
  static int64_t patternOf(const APFloat &value) {
    return static_cast<int64_t>(value.bitcastToAPInt().getZExtValue());
  }
  bool hasZero() const { return APFloat::semanticsHasZero(format); }
  int64_t largest() const { return patternOf(APFloat::getLargest(format)); }
  bool nanIsNegativeZero() const {
    return APFloat::semanticsHasNaN(format) && patternOf(APFloat::getNaN(format)) == signBit;
  }
  Value number(int64_t value) { return b.integer(value, bits); }
  Value power(int exponent) { return b.real(std::ldexp(1.0, exponent), wide); }
  Value asFloat(Value value) { return b.createOrFold<arith::BitcastOp>(wide, value); }
  Value asBits(Value value) { return b.createOrFold<arith::BitcastOp>(bits, value); }
  Value mask(Value value, int64_t kept) { return arith::AndIOp::create(b, value, number(kept)); }
  Value shiftLeft(Value value, int by) { return arith::ShLIOp::create(b, value, number(by)); }
  Value shiftRight(Value value, int by) { return arith::ShRUIOp::create(b, value, number(by)); }
  Value equals(Value x, Value y) { return b.compare(arith::CmpIPredicate::eq, x, y); }
  Value equals(Value x, int64_t y) { return equals(x, number(y)); }
  Value compare(arith::CmpFPredicate predicate, Value x, Value y) {
    return arith::CmpFOp::create(b, predicate, x, y);
  }

  Builder &b;
  const llvm::fltSemantics &format;
  FloatType wide;
  Type bits;
  int width, fraction, wideFraction, leastExponent;
  int64_t rebias, signBit;
};

/// A value that stands for `op`'s result, in terms of operands that will become integers.
Value legalise(Builder &b, Operation *op) {
  const Type type = op->getNumResults() == 1 ? op->getResult(0).getType() : Type();
  if (FloatAttr constant; type && isNarrowFloat(type) && matchPattern(op, m_Constant(&constant)))
    return arith::ConstantOp::create(
        b, b.getIntegerAttr(storedTypeOf(type), constant.getValue().bitcastToAPInt()));
  if (auto widening = dyn_cast<arith::ExtFOp>(op);
      widening && isNarrowFloat(widening.getIn().getType()))
    return Converter(b, widening.getIn().getType(), type).widen(widening.getIn());
  if (isa<arith::TruncFOp>(op) && isNarrowFloat(type))
    return Converter(b, type, op->getOperand(0).getType()).narrow(op->getOperand(0));
  if (isa<arith::SIToFPOp, arith::UIToFPOp>(op) && isNarrowFloat(type)) {
    const Type exact =
        sizeOf(op->getOperand(0).getType()) <= 2 ? b.getF32Type() : Type(b.getF64Type());
    Value wide = b.clone(*op)->getResult(0);
    wide.setType(exact);
    return Converter(b, type, exact).narrow(wide);
  }
  return {};
}

} // namespace

Type storedTypeOf(Type type) {
  return isNarrowFloat(type) ? IntegerType::get(type.getContext(), type.getIntOrFloatBitWidth())
                             : type;
}

void expandNarrowFloats(ModuleOp module) {
  // Uses come first, while their operands still have the types that say what they are.
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) { ops.push_back(op); });
  for (Operation *op : llvm::reverse(ops)) {
    Builder b(op);
    if (const Value replacement = op == module ? Value() : legalise(b, op)) {
      op->getResult(0).replaceAllUsesWith(replacement);
      op->erase();
    }
  }
}

} // namespace cotan
