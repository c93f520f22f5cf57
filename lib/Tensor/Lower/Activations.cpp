// Writes activations in StableHLO, in forms that cannot overflow, and speeds up those that are
// already written so.
//
//   e = exp(x - max(x)); e / sum(e)  ->  e * (1 / sum(e))
//   1 / (1 + exp(-x))                ->  logistic(x)
//
// That sum lies between 1 and the length of the row, so its reciprocal is a normal number and the
// product is within one rounding of the quotient.
#include "Tensor/Lower/Passes.h"

#include "Tensor/Contract/Simplify.h"
#include "Tensor/Lower/Formulas.h"

#include "llvm/ADT/TypeSwitch.h"

#include <numbers>

namespace cotan::nn {
namespace {

Value shifted(Arrays &b, Value x, int64_t dim) {
  return b.subtract(x, b.spread(b.maximum(x, dim), x, dim));
}

Value reciprocal(Arrays &b, Value x) { return b.divide(b.like(x, 1), x); }

/// Its slope at 0 is 0, where that of a maximum would be a half.
Value lower(ReluOp, Value x, Arrays &b) {
  const Value zero = b.like(x, 0);
  return b.select(b.compare(ComparisonDirection::LE, x, zero), zero, x);
}

Value lower(LeakyReluOp op, Value x, Arrays &b) {
  const Value leak = b.multiply(x, b.like(x, op.getSlope().convertToDouble()));
  return b.select(b.compare(ComparisonDirection::GE, x, b.like(x, 0)), x, leak);
}

Value lower(EluOp op, Value x, Arrays &b) {
  const Value curve = b.apply<Expm1Op>(x);
  const Value scaled = b.multiply(curve, b.like(x, op.getAlpha().convertToDouble()));
  return b.select(b.compare(ComparisonDirection::GT, x, b.like(x, 0)), x, scaled);
}

Value lower(GeluOp op, Value x, Arrays &b) {
  using namespace std::numbers;
  if (!op.getApproximate()) {
    const Value tail = b.apply<chlo::ErfcOp>(b.multiply(x, b.like(x, -1 / sqrt2)));
    return b.multiply(b.multiply(x, b.like(x, 0.5)), tail);
  }
  // (1 + tanh(u)) / 2 is logistic(2u), which does not cancel for negative u.
  constexpr double scale = 2 * sqrt2 * inv_sqrtpi;
  const Value square = b.multiply(x, x);
  const Value cubic = b.multiply(square, b.like(x, 0.044715 * scale));
  return b.multiply(x, b.apply<LogisticOp>(b.multiply(x, b.add(cubic, b.like(x, scale)))));
}

Value lower(SiluOp, Value x, Arrays &b) { return b.multiply(x, b.apply<LogisticOp>(x)); }

Value lower(SoftplusOp, Value x, Arrays &b) { return softplus(b, x); }

Value lower(SoftmaxOp op, Value x, Arrays &b) {
  const int64_t dim = dimOf(op.getAxis(), x);
  const Value e = b.apply<ExpOp>(shifted(b, x, dim));
  return b.multiply(e, b.spread(reciprocal(b, b.sum(e, dim)), x, dim));
}

Value lower(LogSoftmaxOp op, Value x, Arrays &b) {
  return logSoftmax(b, x, dimOf(op.getAxis(), x));
}

Value lower(LogSumExpOp op, Value x, Arrays &b) {
  const int64_t dim = dimOf(op.getAxis(), x);
  // Shifting by an infinity would give NaN where the answer is that infinity.
  const Value largest = b.maximum(x, dim);
  const Value finite = IsFiniteOp::create(b, typeOf(largest).clone(b.getI1Type()), largest);
  const Value shift = b.select(finite, largest, b.like(largest, 0));
  const Value total = b.sum(b.apply<ExpOp>(b.subtract(x, b.spread(shift, x, dim))), dim);
  return b.add(b.apply<LogOp>(total), shift);
}

/// The reduction of `array` by `Combiner` from `identity`, if `spread` is that spread back over it.
template <class Combiner>
ReduceOp reductionIn(Value spread, Value array, double identity) {
  auto broadcast = spread.getDefiningOp<BroadcastInDimOp>();
  auto reduce = broadcast ? broadcast.getOperand().getDefiningOp<ReduceOp>() : nullptr;
  const bool matches = reduce && isa_and_present<Combiner>(combinerOf(reduce.getBody())) &&
                       reduce.getOperand(0) == array &&
                       isFilledWith(reduce.getOperand(1), identity) &&
                       broadcast.getBroadcastDimensions() ==
                           ArrayRef(otherDims(rankOf(array), reduce.getDimensions()));
  return matches ? reduce : nullptr;
}

Value recogniseSoftmax(DivOp op, Arrays &b) {
  auto exp = op.getLhs().getDefiningOp<ExpOp>();
  auto shift = exp ? exp.getOperand().getDefiningOp<SubtractOp>() : nullptr;
  if (!shift)
    return nullptr;
  ReduceOp sum = reductionIn<AddOp>(op.getRhs(), exp, 0);
  ReduceOp largest = reductionIn<MaxOp>(shift.getRhs(), shift.getLhs(), -INFINITY);
  if (!sum || !largest || sum.getDimensions() != largest.getDimensions())
    return nullptr;
  emitRemark(op.getLoc()) << "activations: softmax, with one reciprocal for each row";
  return b.multiply(exp, b.spread(reciprocal(b, sum.getResult(0)), exp, sum.getDimensions()));
}

Value recogniseLogistic(DivOp op, Arrays &b) {
  auto sum = op.getRhs().getDefiningOp<AddOp>();
  if (!sum || !sum->hasOneUse() || !isFilledWith(op.getLhs(), 1))
    return nullptr;
  const bool oneFirst = isFilledWith(sum.getLhs(), 1);
  auto exp = sum.getOperand(oneFirst).getDefiningOp<ExpOp>();
  // If anything else needs the exponential, it would be computed twice.
  auto negation = exp && exp->hasOneUse() ? exp.getOperand().getDefiningOp<NegOp>() : nullptr;
  if (!negation || !isFilledWith(sum.getOperand(!oneFirst), 1))
    return nullptr;
  emitRemark(op.getLoc()) << "activations: logistic";
  return b.apply<LogisticOp>(negation.getOperand());
}

Value recognise(DivOp op, Arrays &b) {
  if (!elementOf(op).isF32() && !elementOf(op).isF64())
    return nullptr;
  const Value softmax = recogniseSoftmax(op, b);
  return softmax ? softmax : recogniseLogistic(op, b);
}

} // namespace

Value widened(Arrays &b, Value array, bool widen) {
  const bool narrow = kindOf(array) == 'f' && bitsOf(elementOf(array)) < 32;
  return widen && narrow ? b.convert(array, b.getF32Type()) : array;
}

Value softplus(Arrays &b, Value x) {
  // One test for both terms gives the slope 1/2 at 0, whatever the convention for abs and max.
  const Value zero = b.like(x, 0), positive = b.compare(ComparisonDirection::GT, x, zero);
  const Value tail = b.apply<Log1pOp>(b.apply<ExpOp>(b.select(positive, b.apply<NegOp>(x), x)));
  return b.add(b.select(positive, x, zero), tail);
}

Value logSoftmax(Arrays &b, Value x, int64_t dim) {
  const Value low = shifted(b, x, dim);
  return b.subtract(low, b.spread(b.apply<LogOp>(b.sum(b.apply<ExpOp>(low), dim)), x, dim));
}

} // namespace cotan::nn

mlir::LogicalResult cotan::lowerActivations(mlir::ModuleOp module, NumericOptions options) {
  using namespace nn;
  const bool improve = options.recognise && !module->hasAttr(attr::strictFp);
  rewriteOnce(module, [&](Operation *op, Arrays &b) {
    return TypeSwitch<Operation *, Value>(op)
        .Case<EluOp, GeluOp, LeakyReluOp, LogSoftmaxOp, LogSumExpOp, ReluOp, SiluOp, SoftmaxOp,
              SoftplusOp>([&](auto op) {
          return b.convert(lower(op, widened(b, op.getOperand(), options.widen), b), elementOf(op));
        })
        .Case([&](DivOp op) { return improve ? recognise(op, b) : nullptr; })
        .Default(Value());
  });
  return success();
}
