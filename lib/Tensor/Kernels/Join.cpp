// Lets a sum run in the loop before it, which makes or reads its terms.
//
//   for %j { store %y[%j] }
//   for %j { %sum += load %y[%j] }    =>    for %j { store %y[%j]; %sum += load %y[%j] }
//
// Its arithmetic then overlaps with the other's waits for memory. That is legal if the sum only
// loads, and each iteration sees of the first loop's stores only those of the same iteration.
#include "Tensor/Kernels/Join.h"

#include "Analysis/Sums.h"
#include "Kernel/Passes.h"
#include "Tensor/Indices/Work.h"

namespace cotan {

static bool isPlain(scf::ForOp loop) {
  return loop && loop->hasAttr(attr::independent) && !loop->hasAttr(attr::threads) &&
         constantOf(loop.getLowerBound()) == 0 && constantOf(loop.getUpperBound()) &&
         !holds(loop, [&](Operation *op) {
           return op != loop && (Loop(op) || !(Subscript::of(op) || isa<scf::IfOp>(op) ||
                                               isMemoryEffectFree(op)));
         });
}

static bool canJoin(scf::ForOp first, scf::ForOp sum) {
  if (!isPlain(first) || first.getNumResults() != 0 ||
      constantOf(first.getUpperBound()) != constantOf(sum.getUpperBound()))
    return false;
  const auto isSame = [&](Value stored, Value loaded) {
    return stored == first.getInductionVar() ? loaded == sum.getInductionVar() : stored == loaded;
  };
  bool sharesData = false;
  const bool conflicts = holds(sum, [&](Operation *op) {
    const auto load = Subscript::of(op);
    return isa<nest::StoreOp>(op) ||
           (load && holds(first, [&](Operation *other) {
              const auto access = Subscript::of(other);
              if (!access || access->array != load->array)
                return false;
              sharesData = true;
              return isa<nest::StoreOp>(other) &&
                     !(llvm::is_contained(access->indices, first.getInductionVar()) &&
                       !access->isFlat() && llvm::equal(access->indices, load->indices, isSame));
            }));
  });
  return sharesData && !conflicts;
}

static bool readsStores(scf::ForOp sum, scf::ForOp first) {
  return holds(first, [&](Operation *op) {
    return isa<nest::StoreOp>(op) &&
           llvm::any_of(Subscript::of(op)->array.getUsers(),
                        [&](Operation *user) { return sum->isAncestor(user); });
  });
}

void joinSums(Operation *root) {
  constexpr double cheapStep = 24;
  SmallVector<scf::ForOp> sums;
  root->walk([&](scf::ForOp loop) {
    if (loop.getNumResults() > 0 && isPlain(loop) && carriesOnlyFreeSums(Loop(loop)))
      sums.push_back(loop);
  });
  for (scf::ForOp sum : sums) {
    Operation *before = sum->getPrevNode();
    while (before && isMemoryEffectFree(before))
      before = before->getPrevNode();
    auto first = dyn_cast_or_null<scf::ForOp>(before);
    if (!canJoin(first, sum))
      continue;
    // Loads that come before the stores can be shared.
    Builder(readsStores(sum, first) ? &sum.getBody()->front() : &sum.getBody()->back())
        .splice(first.getBody(), sum.getInductionVar());
    if (const Attribute role = first->getAttr(attr::role))
      sum->setAttr(attr::role, role);
    first.erase();
    if (workOfNest(sum) > cheapStep * estimatedTrips(Loop(sum)))
      sum->removeAttr(attr::vectors);
  }
}

} // namespace cotan
