// Makes the innermost loop of a reduction run along rows.
//
//   for %j { for %i { %s += %a[%i, %j] } }   =>   for %i { for %j { %s += %a[%i, %j] } }
//
// That is legal if the loops carry nothing but reductions, which may take their terms in any order.
#include "Tensor/Raise/Nests.h"

#include "Analysis/Folds.h"
#include "Tensor/Dispatch/Tiles.h"
#include "Tensor/Indices/Work.h"
#include "Tensor/Passes.h"
#include "Tensor/Raise/Account.h"

namespace cotan {

static int64_t tripsOf(scf::ForOp loop) {
  return constantOf(loop.getLowerBound()) == 0 ? constantOf(loop.getUpperBound()).value_or(0) : 0;
}

/// The loop that `outer` consists of, apart from a few ops that can move into it; null if none.
static scf::ForOp innerOf(scf::ForOp outer) {
  constexpr double mostWork = 32;
  auto inner = dyn_cast_if_present<scf::ForOp>(outer.getBody()->getTerminator()->getPrevNode());
  if (!inner || !inner->hasAttr(attr::written) || tripsOf(inner) == 0 ||
      !std::ranges::is_permutation(Values(inner.getResults()), Values(outer.getYieldedValues())) ||
      !std::ranges::is_permutation(Values(inner.getInitArgs()), Values(outer.getRegionIterArgs())))
    return {};
  double work = 0;
  for (Operation &op : outer.getBody()->without_terminator())
    work += &op == inner ? 0 : workOfNest(&op);
  const bool isScalar = !holds(outer, [](Operation *op) {
    return !isMemoryEffectFree(op) || llvm::any_of(op->getResultTypes(), llvm::IsaPred<ShapedType>);
  });
  return isScalar && work <= mostWork ? inner : nullptr;
}

/// Positive if more reads have the counter of `outer` in a later dimension than that of `inner`.
static int votesForInterchange(scf::ForOp outer, scf::ForOp inner) {
  int votes = 0;
  inner.walk([&](nest::ReadOp read) {
    const auto depthOf = [&](scf::ForOp loop) {
      int64_t last = -1;
      for (const auto [dimension, index] : llvm::enumerate(read.getIndices()))
        if (Expression(index, outer).inputs.contains(loop.getInductionVar()))
          last = static_cast<int64_t>(dimension);
      return last;
    };
    if (const int64_t own = depthOf(outer), other = depthOf(inner); own >= 0 && other >= 0)
      votes += (own > other) - (own < other);
  });
  return votes;
}

static void interchange(scf::ForOp outer, scf::ForOp inner) {
  Block *from = outer.getBody(), *to = inner.getBody();
  const Value outerTrips = outer.getUpperBound(),
              innerTrips = Builder(outer).integer(tripsOf(inner));
  outer.setUpperBound(innerTrips);
  inner->setOperands(0, 3, {outer.getLowerBound(), outerTrips, outer.getStep()});
  to->getOperations().splice(to->begin(), from->getOperations(), from->begin(),
                             inner->getIterator());
  const auto outerUses =
      llvm::to_vector(llvm::make_pointer_range(outer.getInductionVar().getUses()));
  inner.getInductionVar().replaceAllUsesWith(outer.getInductionVar());
  for (OpOperand *use : outerUses)
    use->set(inner.getInductionVar());
  const Location location = outer.getLoc();
  outer->setLoc(inner.getLoc());
  inner->setLoc(location);
  explainLoop(location, "moves inwards, to run along rows");
}

/// Fewer iterations would not fill a vector.
static constexpr int64_t fewestTrips = 8;

static bool interchangeOnce(ModuleOp module) {
  bool changed = false;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    // A reduction in a kernel has the kernel's dimensions for its vectors too.
    if (isa<nest::MapOp, nest::UpdateOp>(op))
      return WalkResult::skip();
    auto outer = dyn_cast<scf::ForOp>(op);
    if (!outer || !outer->hasAttr(attr::written) || tripsOf(outer) < fewestTrips)
      return WalkResult::advance();
    const scf::ForOp inner = innerOf(outer);
    if (!inner || votesForInterchange(outer, inner) <= 0)
      return WalkResult::advance();
    if (!module->hasAttr(attr::strictFp))
      allowReordering(Loop(outer));
    if (llvm::all_of(llvm::seq(outer.getNumResults()),
                     [&](unsigned index) { return carriesReduction(Loop(outer), index); })) {
      interchange(outer, inner);
      changed = true;
    }
    return WalkResult::advance();
  });
  return changed;
}

void interchangeLoops(ModuleOp module) {
  // Each interchange settles the order of one pair for good, as in a bubble sort.
  while (interchangeOnce(module)) {
  }
}

} // namespace cotan
