// The transposes of linear arithmetic. As in JAX, nothing is conjugated: the pairing of two complex
// arrays is the real part of the sum of their products.
#include "Tensor/Derive/Reverse/Adjoints.h"

#include "llvm/ADT/TypeSwitch.h"

namespace cotan::stablehlo {

/// The adjoint of operand `index`; null if there is no rule.
static Value transposed(Arrays &b, Operation *op, unsigned index, Value seed) {
  const Value own = op->getOperand(index);
  const auto negated = [&](Value value) { return b.apply<NegOp>(value); };
  const auto again = [&](auto) {
    Values operands{seed};
    if (op->getNumOperands() == 2)
      operands.push_back(op->getOperand(1 - index));
    return b.repeat(op, operands, shapeOf(seed));
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case<AddOp, ReducePrecisionOp>([&](auto) { return seed; })
      .Case<chlo::ConjOp, DivOp, MulOp, NegOp, nn::ScaleOp>(again)
      .Case<ConvertOp, RealOp>([&](auto) { return b.convert(seed, elementOf(own)); })
      .Case([&](SubtractOp) { return index == 0 ? seed : negated(seed); })
      .Case([&](ImagOp) -> Value {
        const Value zero = b.like(seed, 0);
        return kindOf(own) == 'c' ? ComplexOp::create(b, own.getType(), zero, negated(seed)) : zero;
      })
      .Case([&](ComplexOp) -> Value {
        return index == 0 ? RealOp::create(b, own.getType(), seed)
                          : negated(ImagOp::create(b, own.getType(), seed));
      })
      .Case([&](SelectOp select) {
        const Value zero = b.like(seed, 0);
        return b.select(select.getPred(), index == 1 ? seed : zero, index == 1 ? zero : seed);
      })
      .Default(Value());
}

bool arithmeticAdjoints(Adjoints &a, Operation *op, Value seed) {
  if (!op->hasTrait<Pointwise>())
    return false;
  for (OpOperand &use : op->getOpOperands()) {
    if (!a.linear.has(use.get()))
      continue;
    const Value adjoint = transposed(a.b, op, use.getOperandNumber(), seed);
    if (!adjoint)
      return false;
    a.add(use.get(), adjoint);
  }
  return true;
}

} // namespace cotan::stablehlo
