// Proves loops independent, or makes them so.
//
//   for %i { store a[%i]; load b[%i] }   =>   if a[0..n) and b[0..n) are disjoint { independent
//   loop }
//                                             else { fallback loop }
//
// The check is made for innermost loops only. The extent of a whole nest includes what its guards
// exclude, and so often reaches into the next array; that of one row rarely does.
#include "Kernel/Passes.h"

#include "Analysis/Dependence.h"
#include "Analysis/Sums.h"
#include "Dialect/Raising.h"
#include "Transforms/Extent.h"
#include "Transforms/Report.h"

namespace cotan {

static constexpr size_t mostChecks = 96;

static bool isInnermost(scf::ForOp loop) {
  return !holds(loop, [&](Operation *op) { return op != loop && Loop(op); });
}

static void addFallback(scf::ForOp loop, ArrayRef<std::pair<Access, Access>> checks) {
  Builder b(loop);
  const Value overlap = emitOverlap(b, checks, loop);
  const auto slow = [&] {
    Operation *copy = b.clone(*loop);
    copy->setAttr(attr::fallback, b.getUnitAttr());
    return Values(copy->getResults());
  };
  auto choice = b.branch(overlap, loop.getResultTypes(), slow, [] { return Values(); });
  loop->replaceAllUsesWith(choice);
  loop->moveBefore(choice.elseYield());
  choice.elseYield()->setOperands(loop.getResults());
}

void ascend(scf::ForOp loop) {
  int votes = 0;
  for (const Access &access : accessesOf(loop))
    if (access.size != 0) {
      const auto stride =
          Address::of(access.address).offset.coefficient(loop.getInductionVar()).asConstant();
      votes += (stride.value_or(0) < 0) - (stride.value_or(0) > 0);
    }
  if (votes <= 0)
    return;
  Builder b(loop);
  const Value last = b.sub(b.add(loop.getLowerBound(), loop.getUpperBound()), b.integer(1));
  b.setInsertionPointToStart(loop.getBody());
  auto mirrored = arith::SubIOp::create(b, last, loop.getInductionVar());
  loop.getInductionVar().replaceAllUsesExcept(mirrored, mirrored);
}

LogicalResult findIndependentLoops(ModuleOp module) {
  if (module->hasAttr(attr::noRaise))
    return success();
  SmallVector<scf::ForOp> loops;
  module.walk([&](scf::ForOp loop) {
    if (!loop->hasAttr(attr::independent) && !isFallback(loop) && carriesOnlyFreeSums(Loop(loop)))
      loops.push_back(loop);
  });
  const bool wantsVectors = module->hasAttr(attr::vectorBits);
  // Outer loops first, before fallbacks make their bodies larger.
  for (scf::ForOp loop : llvm::reverse(loops)) {
    const Dependences found = findDependences(loop, accessesOf(loop));
    if (found.obstacle)
      continue;
    if (!found.checks.empty()) {
      if (!wantsVectors || found.checks.size() > mostChecks || !isInnermost(loop))
        continue;
      addFallback(loop, found.checks);
    }
    loop->setAttr(attr::independent, UnitAttr::get(module.getContext()));
    ascend(loop);
  }
  return success();
}

} // namespace cotan
