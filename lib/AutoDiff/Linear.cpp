// Prepares a request that only transposes: one whose results are linear in its dup arguments.
//
//   %t = load %tangent; store %t * %slope, %out   =>   store %t * %slope, %out, marked unneeded
//
// The adjoint of a linear op never uses its operand, so no tangent need be stored. This pass makes
// sure that every op on one is linear.
#include "AutoDiff/Passes.h"

#include "Analysis/Activity.h"
#include "Analysis/Sums.h"
#include "Transforms/Report.h"

namespace cotan {

static bool isLinear(Operation *op, const Activity &activity) {
  const auto varies = [&](unsigned index) { return activity.isVaried(op->getOperand(index)); };
  if (isa<arith::MulFOp, LLVM::FMulAddOp>(op))
    return !varies(0) || !varies(1);
  if (isa<arith::DivFOp>(op))
    return !varies(1);
  return op->hasTrait<OpTrait::IsTerminator>() || Loop(op) ||
         isa<AccumulateOp, arith::AddFOp, arith::ExtFOp, arith::NegFOp, arith::SelectOp,
             arith::SubFOp, arith::TruncFOp, LLVM::StoreOp>(op) ||
         llvm::none_of(llvm::seq(op->getNumOperands()), varies);
}

LogicalResult markLinear(ModuleOp module) {
  const Activity activity(findRequest(module));
  const auto visit = [&](Operation *op) {
    if (!isLinear(op, activity)) {
      report(op, "reverse mode cannot take this op inside this loop",
             "give the loop a constant number of iterations, or use forward mode");
      return WalkResult::interrupt();
    }
    if (isa<AccumulateOp, LLVM::StoreOp>(op) && activity.pointsToActive(op->getOperand(1)))
      op->setAttr(attr::unneeded, UnitAttr::get(op->getContext()));
    // A search may run in any order, but the adjoint of what it finds may not.
    if (const Loop loop{op}; loop && llvm::any_of(llvm::seq(loop.carriedCount()), [&](unsigned i) {
                               return activity.isActive(loop.arguments()[i]) &&
                                      !Sum::carriedBy(loop, i);
                             })) {
      op->removeAttr(attr::independent);
      op->removeAttr(attr::threads);
    }
    return WalkResult::advance();
  };
  return failure(module.walk(visit).wasInterrupted());
}

} // namespace cotan
