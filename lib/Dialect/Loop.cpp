#include "Dialect/Loop.h"

namespace cotan {

static Operation *withMoreResults(Operation *op, TypeRange extra) {
  OperationState state(op->getLoc(), op->getName(), op->getOperands(), op->getResultTypes(),
                       op->getAttrs());
  state.addTypes(extra);
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  Operation *grown = OpBuilder(op).create(state);
  op->replaceAllUsesWith(grown->getResults().take_front(op->getNumResults()));
  op->erase();
  return grown;
}

static void appendOperand(Operation *op, Value value) {
  op->insertOperands(op->getNumOperands(), value);
}

Value Loop::condition() const {
  auto terminator = dyn_cast<scf::ConditionOp>(body().getTerminator());
  return terminator ? terminator.getCondition() : Value();
}

Value Loop::carry(Value init, function_ref<Value(Builder &, Value)> next) {
  appendOperand(op, init);
  op = withMoreResults(op, init.getType());
  Builder b(body().getTerminator());
  appendOperand(body().getTerminator(), next(b, body().addArgument(init.getType(), op->getLoc())));
  if (auto repeat = dyn_cast<scf::WhileOp>(op))
    appendOperand(repeat.getYieldOp(),
                  repeat.getAfterBody()->addArgument(init.getType(), op->getLoc()));
  return op->getResults().back();
}

OperandRange yieldsOf(Block &block) {
  return block.getTerminator()->getOperands().take_back(block.getParentOp()->getNumResults());
}

std::optional<unsigned> resultIndexOf(OpOperand &use) {
  Operation *user = use.getOwner();
  Operation *parent = isa<scf::YieldOp, scf::ConditionOp>(user) ? user->getParentOp() : user;
  if (parent == user && !Loop(user))
    return std::nullopt;
  const unsigned skipped = user->getNumOperands() - parent->getNumResults();
  if (use.getOperandNumber() < skipped)
    return std::nullopt;
  return use.getOperandNumber() - skipped;
}

scf::IfOp yieldMore(scf::IfOp op, ArrayRef<std::pair<Value, Value>> extra) {
  if (!op.elseBlock()) {
    Builder b(op.getLoc(), &op.getElseRegion().emplaceBlock());
    scf::YieldOp::create(b);
  }
  Builder b(op);
  SmallVector<Type> types;
  for (auto [ifTrue, ifFalse] : extra) {
    types.push_back((ifTrue ? ifTrue : ifFalse).getType());
    appendOperand(op.thenYield(), ifTrue ? ifTrue : b.zero(types.back()));
    appendOperand(op.elseYield(), ifFalse ? ifFalse : b.zero(types.back()));
  }
  return cast<scf::IfOp>(withMoreResults(op, types));
}

Loop enclosingLoop(Operation *op) {
  do
    op = op->getParentOp();
  while (isa<scf::IfOp>(op));
  return Loop(op);
}

Value tripCount(Builder &b, scf::ForOp loop) {
  return b.max(b.sub(loop.getUpperBound(), loop.getLowerBound()), b.integer(0));
}

double estimatedTrips(Loop loop) {
  constexpr double countedTrips = 256, uncountedTrips = 32;
  auto counted = dyn_cast<scf::ForOp>(loop.operation());
  if (!counted)
    return uncountedTrips;
  const auto begin = constantOf(counted.getLowerBound()), end = constantOf(counted.getUpperBound());
  return begin && end ? static_cast<double>(std::max<int64_t>(*end - *begin, 1)) : countedTrips;
}

} // namespace cotan
