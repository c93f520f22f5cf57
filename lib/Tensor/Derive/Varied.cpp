#include "Tensor/Derive/Varied.h"

namespace cotan::stablehlo {

SetVector<Value> capturesOf(Operation *op) {
  SetVector<Value> captured;
  for (Region &region : op->getRegions())
    region.walk([&](Operation *inner) {
      for (Value operand : inner->getOperands())
        if (!region.isAncestor(operand.getParentRegion()))
          captured.insert(operand);
    });
  return captured;
}

SetVector<Value> inputsOf(Operation *op) {
  SetVector<Value> inputs(op->operand_begin(), op->operand_end());
  inputs.insert_range(capturesOf(op));
  return inputs;
}

bool Varied::add(Value value) {
  return (holds(value.getType(), "fc") || isa<TupleType>(value.getType())) &&
         values.insert(value).second;
}

void Varied::spread(Block &block) {
  for (Operation &op : block.without_terminator())
    spread(&op);
}

void Varied::spreadThroughLoop(WhileOp loop) {
  Block &body = loop.getBody().front();
  const auto carry = [&](ValueRange from) {
    bool grows = false;
    for (const auto [i, value] : llvm::enumerate(from))
      if (has(value)) {
        grows |= add(body.getArgument(i));
        add(loop.getResult(i));
      }
    return grows;
  };
  carry(loop.getOperands());
  do
    spread(body);
  while (carry(body.back().getOperands()));
}

/// The region takes two of each array, and what it returns comes back as either.
void Varied::spreadThroughCombiner(Operation *op) {
  Block &body = op->getRegion(0).front();
  const unsigned count = op->getNumResults();
  const auto carry = [&](ValueRange from) {
    bool grows = false;
    for (const auto [i, value] : llvm::enumerate(from))
      if (has(value)) {
        grows |= add(body.getArgument(i));
        add(body.getArgument(count + i));
        add(op->getResult(i));
      }
    return grows;
  };
  carry(op->getOperands().take_front(count));
  carry(op->getOperands().take_back(count));
  do
    spread(body);
  while (carry(body.back().getOperands()));
}

void Varied::spread(Operation *op) {
  const auto pass = [&](ValueRange from, ValueRange to) {
    for (const auto [source, target] : llvm::zip_equal(from, to))
      if (has(source))
        add(target);
  };
  if (auto loop = dyn_cast<WhileOp>(op))
    return spreadThroughLoop(loop);
  if (isa<ReduceOp, ReduceWindowOp, ScatterOp>(op))
    return spreadThroughCombiner(op);
  if (isa<OptimizationBarrierOp, SortOp>(op))
    return pass(op->getOperands(), op->getResults());
  if (isa<CaseOp, IfOp, MapOp>(op)) {
    for (Region &region : op->getRegions()) {
      if (isa<MapOp>(op))
        pass(op->getOperands(), region.getArguments());
      spread(region.front());
      pass(yieldOf(region)->getOperands(), op->getResults());
    }
    return;
  }
  const bool varies = isa<nn::CustomJvpOp>(op)
                          ? hasAny(op->getOperands().drop_front(op->getNumResults()))
                          : !isa<nn::DetachOp>(op) && hasAny(inputsOf(op).getArrayRef());
  if (varies)
    for (const Value result : op->getResults())
      add(result);
}

void Varied::erase(Operation *op) {
  op->walk([&](Operation *inner) {
    for (const Value result : inner->getResults())
      values.erase(result);
    for (Region &region : inner->getRegions())
      for (Block &block : region)
        for (const Value argument : block.getArguments())
          values.erase(argument);
  });
  op->erase();
}

Operation *Varied::extend(Operation *op, TypeRange types, ValueRange inits) {
  OperationState state(op->getLoc(), op->getName(), op->getOperands(), op->getResultTypes(),
                       op->getAttrs());
  state.addOperands(inits);
  state.addTypes(types);
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  Operation *longer = OpBuilder(op).create(state);
  for (auto [old, fresh] : llvm::zip(op->getResults(), longer->getResults())) {
    if (has(old))
      add(fresh);
    old.replaceAllUsesWith(fresh);
  }
  erase(op);
  return longer;
}

} // namespace cotan::stablehlo
