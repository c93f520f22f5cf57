#include "Tensor/Raise/Strand.h"

#include "Analysis/Dependence.h"
#include "Dialect/Nest/Nest.h"

namespace cotan {

Strand::Strand(scf::ForOp loop, ValueRange results)
    : Slice(loop->getBlock(),
            [loop](Value value) {
              return value.getDefiningOp() != loop && !isDefinedIn(value, loop);
            }),
      loop(loop) {
  for (const Value result : results)
    add(result);
  addBodiesOfNests();
}

Strand Strand::without(scf::ForOp loop, ValueRange results) {
  Strand rest(loop, llvm::filter_to_vector(ValueRange(loop.getResults()), [&](Value result) {
                return !result.use_empty() && !llvm::is_contained(results, result);
              }));
  loop.getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<nest::MapOp, nest::UpdateOp>(op))
      return WalkResult::skip();
    if (op->getNumRegions() == 0 && !wouldOpBeTriviallyDead(op) &&
        !op->hasTrait<OpTrait::IsTerminator>())
      rest.add(op);
    return WalkResult::advance();
  });
  rest.addBodiesOfNests();
  return rest;
}

/// A slice follows values, and the body of a kernel hands on its results in other ways.
void Strand::addBodiesOfNests() {
  for (size_t next = 0; next < operations().size(); ++next)
    if (Operation *kernel = operations()[next]; isa<nest::MapOp, nest::UpdateOp>(kernel))
      kernel->walk([&](Operation *op) {
        if (isa<nest::StoreOp, nest::InvokeOp, nest::YieldOp>(op))
          add(op);
      });
}

bool Strand::carriesOnly(ValueRange results) const {
  return llvm::all_of(loop->getResults(), [&](Value result) {
    return !contains(result) || llvm::is_contained(results, result);
  });
}

bool Strand::canRunAhead(bool areIndependent) const {
  const SmallVector<Access> all = accessesOf(loop);
  return llvm::all_of(all, [&](const Access &own) {
    if (!contains(own.op))
      return true;
    const bool isOwnLoad = areIndependent && enclosingLoop(own.op).operation() == loop;
    return isa<LLVM::LoadOp>(own.op) && llvm::none_of(all, [&](const Access &other) {
             return other.kind != Access::Read && mayAlias(own, other) &&
                    !(isOwnLoad && precedes(own.op, other.op));
           });
  });
}

scf::ForOp Strand::clone(Builder &b) const {
  IRMapping mapping;
  Slice::clone(b, mapping);
  return cast_if_present<scf::ForOp>(mapping.lookupOrNull(static_cast<Operation *>(loop)));
}

scf::ForOp Strand::replaceLoop() const {
  Builder b(loop);
  const scf::ForOp copy = clone(b);
  unsigned next = 0;
  for (Value result : loop->getResults())
    if (contains(result))
      result.replaceAllUsesWith(copy->getResult(next++));
  loop->erase();
  return copy;
}

} // namespace cotan
