#include "Analysis/Folds.h"

#include "Analysis/Sums.h"

namespace cotan {

/// The values to which `use` only passes a value on; none if it does something else with it.
static Values continuations(OpOperand &use) {
  Operation *user = use.getOwner();
  if (isa<arith::SelectOp>(user) && use.getOperandNumber() > 0)
    return {user->getResult(0)};
  const auto index = resultIndexOf(use);
  if (!index)
    return {};
  Operation *owner = Loop(user) ? user : user->getParentOp();
  if (const Loop loop{owner})
    return {loop.arguments()[*index], owner->getResult(*index)};
  return {owner->getResult(*index)};
}

/// Whether `value` holds the running value exactly once on every path, given that `chain` does.
static bool holdsOnce(Value value, const SetVector<Value> &chain) {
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

std::optional<SmallVector<Operation *>> stepsBetween(Value start, OpOperand &end,
                                                     function_ref<bool(OpOperand &)> isStep) {
  Operation *scope = end.getOwner()->getParentOp();
  SmallVector<Operation *> steps;
  SetVector<Value> chain;
  chain.insert(start);
  for (size_t i = 0; i < chain.size(); ++i)
    for (OpOperand &use : chain[i].getUses()) {
      if (&use == &end)
        continue;
      const Values next = isStep(use) ? Values{steps.emplace_back(use.getOwner())->getResult(0)}
                                      : continuations(use);
      if (next.empty() || !isDefinedIn(next.back(), scope))
        return std::nullopt;
      chain.insert_range(next);
    }
  if (!chain.contains(end.get()) ||
      !llvm::all_of(llvm::drop_begin(chain), [&](Value value) { return holdsOnce(value, chain); }))
    return std::nullopt;
  return steps;
}

/// Empty unless they are all one kind of op.
static SmallVector<Operation *> stepsOfFold(Loop loop, unsigned index) {
  auto steps = stepsBetween(
      loop.arguments()[index],
      loop.body().getTerminator()->getOpOperands().take_back(loop.carriedCount())[index],
      [](OpOperand &use) {
        return isa<arith::MaximumFOp, arith::MinimumFOp, arith::MaxSIOp, arith::MinSIOp,
                   arith::MaxUIOp, arith::MinUIOp, arith::AndIOp, arith::OrIOp, arith::XOrIOp,
                   arith::MulIOp, arith::MulFOp>(use.getOwner());
      });
  if (!steps || !llvm::all_equal(llvm::map_range(*steps, [](auto *op) { return op->getName(); })))
    return {};
  return *steps;
}

static bool mayReorder(Operation *op) {
  auto product = dyn_cast<arith::MulFOp>(op);
  return !product || bitEnumContainsAll(product.getFastmath(), arith::FastMathFlags::reassoc);
}

Operation *foldCarriedBy(Loop loop, unsigned index) {
  const SmallVector<Operation *> steps = stepsOfFold(loop, index);
  return !steps.empty() && llvm::all_of(steps, mayReorder) ? steps.front() : nullptr;
}

bool carriesReduction(Loop loop, unsigned index) {
  const auto sum = Sum::carriedBy(loop, index);
  return sum ? sum->mayReorder() : foldCarriedBy(loop, index) != nullptr;
}

void allowReordering(Loop loop) {
  for (const unsigned index : llvm::seq(loop.carriedCount())) {
    if (const auto sum = Sum::carriedBy(loop, index))
      sum->allowReordering();
    for (Operation *step : stepsOfFold(loop, index))
      if (auto product = dyn_cast<arith::MulFOp>(step))
        product.setFastmath(product.getFastmath() | arith::FastMathFlags::reassoc);
  }
}

Value emitFold(Builder &b, OperationName fold, Value x, Value y) {
  return b.OpBuilder::create(b.getLoc(), fold.getIdentifier(), {x, y}, x.getType())->getResult(0);
}

} // namespace cotan
