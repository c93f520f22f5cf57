#include "Analysis/Sums.h"

#include "Analysis/Folds.h"

namespace cotan {

static bool isAddedTo(OpOperand &use) {
  Operation *user = use.getOwner();
  const unsigned position = use.getOperandNumber();
  return isa<arith::AddFOp, arith::AddIOp>(user) ||
         (isa<arith::SubFOp, arith::SubIOp>(user) && position == 0) ||
         (isa<LLVM::FMulAddOp>(user) && position == 2);
}

std::optional<Sum> Sum::between(Value start, OpOperand &end) {
  const auto steps = stepsBetween(start, end, isAddedTo);
  if (!steps)
    return std::nullopt;
  Sum sum;
  for (Operation *step : *steps)
    if (!isa<arith::AddIOp, arith::SubIOp>(step))
      sum.additions.push_back(step);
  return sum;
}

std::optional<Sum> Sum::carriedBy(Loop loop, unsigned index) {
  const Value argument = loop.arguments()[index];
  if (!argument.getType().isIntOrFloat())
    return std::nullopt;
  return between(
      argument, loop.body().getTerminator()->getOpOperands().take_back(loop.carriedCount())[index]);
}

bool Sum::mayReorder() const {
  return llvm::all_of(additions, [](Operation *op) {
    if (auto fused = dyn_cast<LLVM::FMulAddOp>(op))
      return bitEnumContainsAll(fused.getFastmathFlags(), LLVM::FastmathFlags::reassoc);
    return bitEnumContainsAll(
        cast<arith::ArithFastMathInterface>(op).getFastMathFlagsAttr().getValue(),
        arith::FastMathFlags::reassoc);
  });
}

void Sum::allowReordering() const {
  for (Operation *op : additions)
    llvm::TypeSwitch<Operation *>(op)
        .Case([](LLVM::FMulAddOp fused) {
          fused.setFastmathFlags(fused.getFastmathFlags() | LLVM::FastmathFlags::reassoc);
        })
        .Case<arith::AddFOp, arith::SubFOp>(
            [](auto add) { add.setFastmath(add.getFastmath() | arith::FastMathFlags::reassoc); });
}

bool carriesOnlyFreeSums(Loop loop) {
  return llvm::all_of(llvm::seq(loop.carriedCount()), [&](unsigned index) {
    const auto sum = Sum::carriedBy(loop, index);
    return sum && sum->mayReorder();
  });
}

} // namespace cotan
