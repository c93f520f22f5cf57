#include "AutoDiff/Accumulate/Lift.h"

#include "Analysis/Dependence.h"

namespace cotan {

SmallVector<AccumulateOp> delayableAccumulates(Loop loop) {
  const SmallVector<Access> accesses = accessesOf(loop.operation());
  SmallVector<AccumulateOp> found;
  for (const Access &access : accesses)
    if (auto op = dyn_cast<AccumulateOp>(access.op);
        op && enclosingLoop(op).operation() == loop.operation() && canDelay(op, loop, accesses))
      found.push_back(op);
  return found;
}

Value liftToEnd(ArrayRef<AccumulateOp> accumulates, Loop loop) {
  Value total;
  for (AccumulateOp op : accumulates) {
    Value value = op.getValue();
    for (Block *block = op->getBlock(); block != &loop.body();) {
      auto branch = cast<scf::IfOp>(block->getParentOp());
      branch = yieldMore(branch, {block == branch.thenBlock() ? std::pair(value, Value())
                                                              : std::pair(Value(), value)});
      value = branch.getResults().back();
      block = branch->getBlock();
    }
    op.erase();
    // The sum is an op, so that it follows its operands when a branch is rebuilt.
    Builder b(loop.body().getTerminator());
    total = arith::AddFOp::create(b, value, total ? total : b.real(-0.0, value.getType()),
                                  arith::FastMathFlags::reassoc | arith::FastMathFlags::contract);
  }
  return total;
}

MergedAccumulate::MergedAccumulate(ArrayRef<AccumulateOp> accumulates) {
  SmallVector<Attribute> arrays;
  for (AccumulateOp op : accumulates) {
    arrays.push_back(accessOf(op).places);
    alignment = std::min(alignment, op.getAlignment());
    atomic |= op.getAtomic();
  }
  places = unionOfPlaces(accumulates.front()->getContext(), arrays);
}

AccumulateOp MergedAccumulate::emit(Builder &b, Value value, const Address &address,
                                    bool sparse) const {
  auto op = AccumulateOp::create(b, value, b.offset(address.base, address.offset.emit(b)),
                                 alignment, sparse, atomic);
  op->setAttr(attr::adjoint, b.getUnitAttr());
  if (places)
    op->setAttr(attr::writes, places);
  return op;
}

} // namespace cotan
