// Of upstream's patterns for scf, only those for branches are used: the others would take an
// scf.while out of the form that Loop describes, and may drop a loop's attributes.
#include "Transforms/Simplify.h"

#include "Analysis/Access.h"
#include "Analysis/Slice.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace cotan {

static bool isEssential(Operation *op) {
  if (isa<func::ReturnOp>(op))
    return true;
  if (auto load = dyn_cast<LLVM::LoadOp>(op))
    return load.getVolatile_() || load.getOrdering() != LLVM::AtomicOrdering::not_atomic;
  if (op->getNumRegions() > 0 || isa<AllocOp, BlockSizeOp>(op) || isMemoryEffectFree(op))
    return false;
  if (isa<LLVM::StoreOp, AccumulateOp, CopyOp, FillOp>(op))
    return !baseOf(op->getOperand(isa<CopyOp, FillOp>(op) ? 0 : 1)).getDefiningOp<AllocOp>();
  return true;
}

void removeDeadCode(func::FuncOp function) {
  Block &old = function.front();
  Slice live(&old);
  old.walk([&](Operation *op) {
    if (isEssential(op))
      live.add(op);
  });
  Block &fresh = function.getBody().emplaceBlock();
  IRMapping mapping;
  for (const BlockArgument argument : old.getArguments())
    mapping.map(argument, fresh.addArgument(argument.getType(), argument.getLoc()));
  Builder b(function.getLoc(), &fresh);
  live.clone(b, mapping);
  old.dropAllReferences();
  old.erase();
}

/// Unlike upstream's pass, this also hoists from branches inside the loop.
static void hoistInvariant(Operation *op) {
  if (op->getNumRegions() > 0 || op->hasTrait<OpTrait::IsTerminator>() || !canSpeculate(op))
    return;
  for (Loop loop = enclosingLoop(op); loop; loop = enclosingLoop(op)) {
    if (llvm::any_of(op->getOperands(), [&](Value v) { return isDefinedIn(v, loop.operation()); }))
      return;
    op->moveBefore(loop.operation());
  }
}

static void forwardUnchanged(Loop loop) {
  for (const unsigned index : llvm::seq(loop.carriedCount())) {
    const Value init = loop.inits()[index], yield = loop.yields()[index];
    if (yield != loop.arguments()[index] && yield != init)
      continue;
    loop.arguments()[index].replaceAllUsesWith(init);
    loop->getResult(index).replaceAllUsesWith(init);
  }
}

void fold(func::FuncOp function) {
  MLIRContext *context = function.getContext();
  RewritePatternSet patterns(context);
  for (const RegisteredOperationName name : context->getRegisteredOperationsByDialect("arith"))
    name.getCanonicalizationPatterns(patterns, context);
  scf::IfOp::getCanonicalizationPatterns(patterns, context);
  GreedyRewriteConfig config;
  config.setUseTopDownTraversal().setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled);
  // Stopping before a fixed point still leaves valid IR.
  (void)applyPatternsGreedily(function, std::move(patterns), config);
}

LogicalResult simplify(ModuleOp module) {
  IRRewriter rewriter(module.getContext());
  for (auto function : module.getOps<func::FuncOp>()) {
    // Hoisting shows that branches yield the same value, which frees more to be folded.
    for ([[maybe_unused]] const int round : {0, 1}) {
      removeDeadCode(function);
      fold(function);
      function.walk([](Operation *op) {
        if (const Loop loop{op})
          forwardUnchanged(loop);
      });
      SmallVector<Operation *> ops;
      function.getBody().walk([&](Operation *op) { ops.push_back(op); });
      llvm::for_each(ops, hoistInvariant);
      DominanceInfo dominance;
      eliminateCommonSubExpressions(rewriter, dominance, function);
    }
    removeDeadCode(function);
  }
  return success();
}

} // namespace cotan
