#include "Analysis/Sums.h"

namespace cotan {

/// The values that continue a sum past `use`; none if `use` does something else with it.
static Values continuations(OpOperand &use) {
  Operation *user = use.getOwner();
  const unsigned position = use.getOperandNumber();
  if (isa<arith::AddFOp, arith::AddIOp>(user) ||
      (isa<arith::SubFOp, arith::SubIOp>(user) && position == 0) ||
      (isa<LLVM::FMulAddOp>(user) && position == 2) || (isa<arith::SelectOp>(user) && position > 0))
    return {user->getResult(0)};
  const auto index = resultIndexOf(use);
  if (!index)
    return {};
  Operation *owner = Loop(user) ? user : user->getParentOp();
  if (const Loop loop{owner})
    return {loop.arguments()[*index], owner->getResult(*index)};
  return {owner->getResult(*index)};
}

/// Whether `value` holds the sum exactly once on every path, given that `chain` does.
static bool holdsSumOnce(Value value, const SetVector<Value> &chain) {
  auto result = dyn_cast<OpResult>(value);
  if (!result)
    return true;
  Operation *op = result.getOwner();
  const unsigned index = result.getResultNumber();
  const auto inChain = [&](Value operand) { return chain.contains(operand); };
  if (const Loop loop{op})
    return inChain(loop.inits()[index]) && inChain(loop.yields()[index]);
  if (isa<scf::IfOp>(op))
    return llvm::all_of(op->getRegions(),
                        [&](Region &region) { return inChain(yieldsOf(region.front())[index]); });
  return llvm::count_if(op->getOperands(), inChain) == (isa<arith::SelectOp>(op) ? 2 : 1);
}

std::optional<Sum> Sum::between(Value start, OpOperand &end) {
  Operation *scope = end.getOwner()->getParentOp();
  SetVector<Value> chain;
  chain.insert(start);
  for (size_t i = 0; i < chain.size(); ++i)
    for (OpOperand &use : chain[i].getUses()) {
      if (&use == &end)
        continue;
      const Values next = continuations(use);
      if (next.empty() || !isDefinedIn(next.back(), scope))
        return std::nullopt;
      chain.insert_range(next);
    }
  if (!chain.contains(end.get()))
    return std::nullopt;
  Sum sum;
  for (const Value value : llvm::drop_begin(chain)) {
    if (!holdsSumOnce(value, chain))
      return std::nullopt;
    if (isa_and_present<arith::AddFOp, arith::SubFOp, LLVM::FMulAddOp>(value.getDefiningOp()))
      sum.additions.push_back(value.getDefiningOp());
  }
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
