// Marks a loop as vectorised if it divides integers under a condition, by what might be zero.
//
//   for (i...) a[i] = i == k ? x[(i + 4) % n] : v;   =>   the same, with llvm.loop.isvectorized
//
// Where the result is the same in all lanes, LLVM 22 computes it under the condition of lane 0
// alone, and the other lanes use garbage. That would strike primals, and the loops that Cotan
// leaves scalar in derivatives. Little is lost, since such a division takes a branch for each lane
// anyway.
#include "Frontend/Objects/GuardedDivisions.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace cotan {
namespace {

bool hasGuardedDivision(const Loop &loop, const DominatorTree &dominators) {
  const BasicBlock *latch = loop.getLoopLatch();
  return any_of(loop.blocks(), [&](const BasicBlock *block) {
    return !(latch && dominators.dominates(block, latch)) &&
           any_of(*block, [](const Instruction &instruction) {
             return instruction.isIntDivRem() && !isSafeToSpeculativelyExecute(&instruction);
           });
  });
}

struct GuardedDivisionsPass : PassInfoMixin<GuardedDivisionsPass> {
  static PreservedAnalyses run(Function &function, FunctionAnalysisManager &analyses) {
    const auto &dominators = analyses.getResult<DominatorTreeAnalysis>(function);
    for (Loop *loop : analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder())
      if (loop->isInnermost() && hasGuardedDivision(*loop, dominators))
        addStringMetadataToLoop(loop, "llvm.loop.isvectorized", 1);
    return PreservedAnalyses::all();
  }
};

} // namespace

void keepGuardedDivisionsScalar(PassBuilder &builder) {
  builder.registerVectorizerStartEPCallback([](FunctionPassManager &passes, OptimizationLevel) {
    passes.addPass(GuardedDivisionsPass());
  });
}

} // namespace cotan
