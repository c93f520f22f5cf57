#include "Analysis/Uniformity.h"

namespace cotan {

Uniformity::Uniformity(scf::ForOp loop) : loop(loop) {
  varying.insert_range(loop.getBody()->getArguments());
  for (bool changed = true; changed;) {
    changed = false;
    loop.getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) { changed |= visit(op); });
  }
}

bool Uniformity::hasUniformControl(Operation *op) const {
  if (auto counted = dyn_cast<scf::ForOp>(op))
    return isUniform(counted.getLowerBound()) && isUniform(counted.getUpperBound());
  return isUniform(Loop(op) ? Loop(op).condition() : op->getOperand(0));
}

bool Uniformity::visit(Operation *op) {
  bool changed = false;
  const auto vary = [&](Value value) { changed |= varying.insert(value).second; };
  if (op->getNumRegions() == 0) {
    if (isa<AllocOp>(op) || !llvm::all_of(op->getOperands(), [&](Value v) { return isUniform(v); }))
      llvm::for_each(op->getResults(), vary);
    return changed;
  }
  // Lanes step through a counted loop together, from the same start, even if they leave it apart.
  if (auto counted = dyn_cast<scf::ForOp>(op); counted && !isUniform(counted.getLowerBound()))
    vary(counted.getInductionVar());
  const Loop inner(op);
  for (const OpResult result : op->getResults()) {
    const unsigned index = result.getResultNumber();
    bool uniform = hasUniformControl(op);
    if (inner)
      uniform &= isUniform(inner.inits()[index]) && isUniform(inner.yields()[index]);
    else
      for (Region &region : op->getRegions())
        uniform &= isUniform(yieldsOf(region.front())[index]);
    if (uniform)
      continue;
    vary(result);
    if (inner)
      vary(inner.arguments()[index]);
  }
  return changed;
}

std::optional<Uniformity::Linear> Uniformity::linearAddress(Value address) const {
  const Value counter = scf::ForOp(loop).getInductionVar();
  Address start = Address::of(address);
  const auto stride = start.offset.coefficient(counter).asConstant();
  start.offset = start.offset.without(counter);
  if (!stride || !start.offset.all([&](Value value) { return isUniform(value); }) ||
      (!isUniform(start.base) && !start.base.getDefiningOp<AllocOp>()))
    return std::nullopt;
  return Linear{start, *stride};
}

} // namespace cotan
