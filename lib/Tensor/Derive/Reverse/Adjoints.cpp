// The sweep, and branches.
//
// The adjoint of an array is one value that is passed from each use to the one before it, also into
// and out of loops and branches. A use that reads a few elements so adds to just those, in place.
#include "Tensor/Derive/Reverse/Adjoints.h"

#include "mlir/IR/IRMapping.h"

namespace cotan::stablehlo {

Value Adjoints::orZero(Value value) { return of(value) ? of(value) : b.like(value, 0); }

void Adjoints::add(Value value, function_ref<Value()> more) {
  if (linear.has(value))
    add(value, more());
}

void Adjoints::add(Value value, Value more) {
  if (more && linear.has(value))
    set(value, of(value) ? b.add(of(value), more) : more);
}

Values Adjoints::inScope(function_ref<Values()> body) {
  const OpBuilder::InsertionGuard guard(b);
  auto outer = std::exchange(adjoints, decltype(adjoints)());
  Values results = body();
  adjoints = std::move(outer);
  return results;
}

Values Adjoints::capturedBy(Operation *op) const {
  return llvm::filter_to_vector(capturesOf(op), [&](Value value) { return linear.has(value); });
}

void Adjoints::emitCopy(Block &block, IRMapping mapping, ValueRange seeds) {
  SmallVector<Operation *> copies;
  for (Operation &op : block.without_terminator()) {
    copies.push_back(b.clone(op, mapping));
    linear.spread(copies.back());
  }
  for (const auto [returned, seed] : llvm::zip_equal(block.back().getOperands(), seeds))
    add(mapping.lookupOrDefault(returned), seed);
  emit(copies);
}

/// The side that was taken is computed again, so that nothing is kept for the others.
void Adjoints::emitBranch(Operation *op, ValueRange seeds) {
  const Values captured = capturedBy(op);
  const Values before = llvm::map_to_vector(captured, [&](Value value) { return of(value); });
  OperationState state(op->getLoc(), op->getName(), op->getOperands(),
                       ValueRange(captured).getTypes());
  for (size_t i = 0; i < op->getNumRegions(); ++i)
    state.addRegion()->emplaceBlock();
  Operation *reversed = b.create(state);
  for (auto [side, own] : llvm::zip_equal(op->getRegions(), reversed->getRegions()))
    inScope([&] {
      b.setInsertionPointToEnd(&own.front());
      for (const auto [value, adjoint] : llvm::zip_equal(captured, before))
        set(value, adjoint);
      emitCopy(side.front(), {}, seeds);
      ReturnOp::create(b, llvm::map_to_vector(captured, [&](Value v) { return orZero(v); }));
      return Values();
    });
  for (const auto [value, adjoint] : llvm::zip_equal(captured, reversed->getResults()))
    set(value, adjoint);
}

/// s . L'c is c . L s, which is linear either in c or in what L depends on.
void Adjoints::emitTransposed(nn::TransposedOp op, ValueRange seeds) {
  Block &body = op.getBody().front();
  IRMapping mapping;
  for (const auto [argument, seed] : llvm::zip_equal(body.getArguments(), seeds))
    mapping.map(argument, seed ? seed : b.like(argument, 0));
  if (!linear.hasAny(op.getOperands()))
    return emitCopy(body, mapping, op.getOperands());
  for (Operation &step : body.without_terminator())
    b.clone(step, mapping);
  for (const auto [operand, image] : llvm::zip_equal(op.getOperands(), body.back().getOperands()))
    add(operand, mapping.lookupOrDefault(image));
}

void Adjoints::emit(Operation *op, ValueRange seeds) {
  if (auto missing = dyn_cast<nn::UnknownOp>(op)) {
    failed = true;
    return missing.report();
  }
  if (!isMemoryEffectFree(op)) {
    failed = true;
    InFlightDiagnostic error = emitError(op->getLoc());
    error << "reverse mode would run this again, and it has effects such as those of 'rng'";
    error.attachNote(UnknownLoc::get(op->getContext()))
        << "draw the numbers before the loop or branch, or from a key, as jax.random does";
    return;
  }
  if (isa<CaseOp, IfOp>(op))
    return emitBranch(op, seeds);
  if (auto transposed = dyn_cast<nn::TransposedOp>(op))
    return emitTransposed(transposed, seeds);
  if (isa<OptimizationBarrierOp, nn::CustomJvpOp, nn::DetachOp>(op)) {
    for (const auto [operand, seed] : llvm::zip(op->getOperands(), seeds))
      add(operand, seed);
    return;
  }
  if (auto loop = dyn_cast<WhileOp>(op)) {
    if (loopAdjoints(*this, loop, seeds))
      return;
  } else if (const Value seed = seeds.back()) {
    for (const auto rules : {arithmeticAdjoints, movementAdjoints, productAdjoints})
      if (rules(*this, op, seed))
        return;
  }
  emitKernel(op, seeds);
}

void Adjoints::emit(ArrayRef<Operation *> ops) {
  const Location outer = b.getLoc();
  for (Operation *op : llvm::reverse(ops)) {
    Values seeds;
    for (const Value result : op->getResults()) {
      seeds.push_back(of(result) && countOf(result) != 0 ? of(result) : nullptr);
      adjoints.erase(result);
    }
    if (failed || llvm::count(seeds, Value()) == std::ssize(seeds))
      continue;
    b.setLoc(op->getLoc());
    emit(op, seeds);
  }
  b.setLoc(outer);
}

void Adjoints::emit(Block &block) {
  emit(llvm::to_vector(llvm::make_pointer_range(block.without_terminator())));
}

} // namespace cotan::stablehlo
