// Upstream's transformation makes every loop a do-while, and passes poison along the paths on which
// a value is not used. Folding uses that freedom; what poison is left then becomes zero, so that no
// tape or adjoint can ever branch on it.
#include "Frontend/LLVM/Lift.h"

#include "Dialect/Loop.h"
#include "Transforms/Simplify.h"

#include "mlir/Conversion/ControlFlowToSCF/ControlFlowToSCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Dominance.h"

namespace cotan {

static Values emitCases(Builder &b, scf::IndexSwitchOp op, Value flag, unsigned index) {
  if (index == op.getNumCases())
    return b.splice(&op.getDefaultBlock());
  const Value matches =
      b.compare(arith::CmpIPredicate::eq, flag, b.integer(op.getCases()[index], flag.getType()));
  return Values(b.branch(
                     matches, op.getResultTypes(),
                     [&] { return b.splice(&op.getCaseBlock(index)); },
                     [&] { return emitCases(b, op, flag, index + 1); })
                    .getResults());
}

/// The source's switches are gone by now; these pick among the exits of a region.
static void expandSwitch(scf::IndexSwitchOp op) {
  Builder b(op);
  op.replaceAllUsesWith(emitCases(b, op, op.getArg().getDefiningOp()->getOperand(0), 0));
  op.erase();
}

/// A value that is used after the loop is carried a second time. The body runs at least once, so
/// the first will do.
static void mergeDuplicateResults(Loop loop) {
  for (const unsigned index : llvm::seq(loop.carriedCount())) {
    if (!loop.arguments()[index].use_empty())
      continue;
    for (const unsigned other : llvm::seq(loop.carriedCount()))
      if (loop.yields()[other] == loop.yields()[index] &&
          (other < index || !loop.arguments()[other].use_empty()))
        loop->getResult(index).replaceAllUsesWith(loop->getResult(other));
  }
}

static Operation *makeCounted(Loop loop, LLVM::CallOp marker) {
  Builder b(loop.operation());
  Value count = marker.getOperand(0);
  if (const Value limit = marker.getOperand(2); constantOf(limit) != 0)
    count = LimitThreadsOp::create(b, b.getI64Type(), count,
                                   arith::ExtSIOp::create(b, b.getI64Type(), limit));
  auto counted = b.loop(b.integer(0), count, loop.inits(), [&](Value counter, ValueRange carried) {
    marker.getResult().replaceAllUsesWith(counter);
    return b.splice(&loop.body(), carried);
  });
  loop->replaceAllUsesWith(counted);
  loop->erase();
  return counted;
}

static void finishLoop(LLVM::CallOp call) {
  const int64_t flags = *constantOf(call.getOperand(1));
  const Loop loop(call->getParentOp());
  mergeDuplicateResults(loop);
  Operation *op = flags & marker::Counted ? makeCounted(loop, call) : loop.operation();
  OpBuilder b(op);
  op->setLoc(call.getLoc());
  if (flags & marker::Threads)
    op->setAttr(attr::threads, b.getUnitAttr());
  if (flags & marker::Simd)
    op->setAttr(attr::simd, b.getUnitAttr());
  if (flags & marker::SharesPrivateMemory)
    op->setAttr(attr::obstacle,
                b.getStringAttr(
                    "it may write memory that each thread sets up for itself outside the loop"));
  call.erase();
}

LogicalResult raiseControlFlow(func::FuncOp function) {
  ControlFlowToSCFTransformation transformation;
  DominanceInfo dominance;
  if (failed(transformCFGToSCF(function.getBody(), transformation, dominance)))
    return failure();
  function.walk(expandSwitch);
  fold(function);
  SmallVector<LLVM::CallOp> markers;
  function.walk([&](LLVM::CallOp call) {
    if (call.getCallee() == marker::loop)
      markers.push_back(call);
  });
  for (LLVM::CallOp call : markers) {
    if (!Loop(call->getParentOp()))
      return call.emitError("lost the structure of a loop");
    finishLoop(call);
  }
  function.walk([](ub::PoisonOp poison) {
    poison.replaceAllUsesWith(Builder(poison).zero(poison.getType()));
    poison.erase();
  });
  return success();
}

} // namespace cotan
