#include "Pipelines/Pipelines.h"

#include "AutoDiff/Passes.h"
#include "AutoDiff/Sweeps.h"
#include "Kernel/Offload/Passes.h"
#include "Kernel/Passes.h"
#include "Pipelines/Step.h"
#include "Target/CPU/Passes.h"
#include "Transforms/ConfirmParallel.h"
#include "Transforms/LoneThread.h"
#include "Transforms/Loops/Passes.h"
#include "Transforms/Simplify.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/DLTI/DLTI.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

namespace cotan {
namespace {

template <auto Function>
LogicalResult onRequest(ModuleOp module, Settings) {
  if (!findRequest(module))
    return module.emitError() << "this pass needs a function marked " << attr::request;
  return Function(module);
}

constexpr Step tidy{"cotan-simplify", "Fold, hoist, merge and remove dead code", plain<simplify>};

constexpr Step independence{"cotan-find-independent",
                            "Prove loops independent, with run-time checks if need be",
                            plain<findIndependentLoops>};

constexpr Step linearity{"cotan-mark-linear", "Check that a request is linear, and skip its primal",
                         onRequest<markLinear>};

constexpr Step differentiation[] = {
    tidy,
    {"cotan-order-threads", "Settle the events that threads are reversed by",
     onRequest<orderThreads>},
    {"cotan-separate-lone-threads", "Split off the versions of loops that count on one thread",
     plain<separateLoneThreads>},
    {"cotan-confirm-parallel", "Check the loops that the source shares among threads",
     plain<confirmParallelLoops>},
    {"cotan-specialise-calls", "Copy functions that are called on constant and on active memory",
     onRequest<specialiseCalls>},
    {"cotan-shadow-scratch", "Give shadows to constant memory that active data passes through",
     onRequest<shadowScratchMemory>},
    {"cotan-type-copies", "Turn copies and fills of active memory into loads and stores",
     onRequest<typeCopies>},
    tidy,
    {"cotan-check", "Report what cannot be differentiated", onRequest<checkDifferentiable>},
    {"cotan-annotate", "Record the places that each op touches", onRequest<annotateMemory>},
    {"cotan-hoist-loads", "Move invariant loads out of loops", plain<hoistLoads>},
    {"cotan-merge-loops", "Merge neighbouring independent loops", plain<mergeLoops>},
    {"cotan-separate-arrays", "Make loops over meshes independent where their arrays are apart",
     plain<separateArrays>},
    {"cotan-differentiate", "Replace the request by its derivative", onRequest<differentiate>},
    {"cotan-fuse-sweeps", "Merge forward loops with their reverses", plain<fuseSweeps>},
    {"cotan-plan-tape", "Replace saves by recomputation or a tape", plain<planTape>},
    tidy,
};

constexpr Step pseudoFunctions{"cotan-expand-pseudo-functions",
                               "Write out the functions that only differentiation needs",
                               plain<expandPseudoFunctions>};
constexpr Step reduction{"cotan-reduce-accumulates", "Carry sums for accumulates to one address",
                         plain<reduceAccumulates>};
constexpr Step lowering{"cotan-lower", "Lower the cotan dialect to calls and instructions",
                        plain<lowerCotan>};
constexpr Step toLLVM{"cotan-lower-to-llvm", "Lower to the LLVM dialect", plain<lowerToLLVM>};

constexpr Step onItems[] = {
    pseudoFunctions,
    reduction,
    {"cotan-choose-atomics", "Make atomic the accumulates in which items may meet",
     plain<chooseAtomics>},
    {"cotan-allocate-on-heap", "Take the tapes of items from the heap of their GPU",
     plain<allocateOnHeap>},
    {"cotan-spread-over-groups", "Share the code of a group among its items",
     plain<spreadOverGroups>},
    {"cotan-legalise-items", "Make pointers mean the same in every launch", plain<legaliseItems>},
    lowering,
    toLLVM,
};

constexpr Step offloading[] = {
    {"cotan-choose-launches", "Mark what a tensor program runs on a GPU", plain<chooseLaunches>},
    {"cotan-offload-loops", "Make items of the loops that may run on a GPU", plain<offloadLoops>},
    {"cotan-keep-coherent", "Fetch what the host uses of a GPU's memory", plain<keepCoherent>},
    {"cotan-lower-items", "Take the items through their own passes",
     [](ModuleOp module, Settings) {
       return lowerItems(module, [](ModuleOp inner) { return runSteps(inner, onItems); });
     }},
};

constexpr Step kernel[] = {
    pseudoFunctions,
    independence,
    reduction,
    {"cotan-gather-accumulates", "Group the accumulates of stencils", plain<gatherAccumulates>},
    tidy,
    {"cotan-distribute-loops", "Run the libm calls of sequential loops ahead",
     plain<distributeLoops>},
    {"cotan-form-teams", "Put parallel loops on threads", plain<formTeams>},
    {"cotan-share-accumulates", "Keep the accumulates of threads apart", plain<shareAccumulates>},
    tidy,
    {"cotan-vectorise", "Run independent loops in the lanes of vectors", plain<vectorise>},
    {"cotan-pack-lanes", "Run the lanes of a batch in vectors", plain<packLanes>},
    tidy,
};

constexpr Step target[] = {
    {"cotan-time-kernels", "Time the kernels of a program that is profiled", plain<timeKernels>},
    {"cotan-limit-unrolling", "Keep LLVM from copying loops that rarely run",
     plain<limitUnrolling>},
    {"cotan-outline-teams", "Turn teams into functions for the runtime", plain<outlineTeams>},
    {"cotan-lower-launches", "Turn launches into calls to the runtime", plain<lowerLaunches>},
    lowering,
    {"cotan-split-blocks", "Cut very long blocks into functions", plain<splitLongBlocks>},
    toLLVM,
};

constexpr Stage stages[] = {
    {"cotan-differentiation-stage", "From a request to its derivative, with a planned tape",
     differentiation},
    {"cotan-offload-stage", "Send launches to GPUs", offloading},
    {"cotan-loop-stage", "Choose how to accumulate, and use threads and vectors", kernel},
    {"cotan-lowering-stage", "Lower for CPUs", target},
};

} // namespace

void registerDialects(DialectRegistry &registry) {
  registry.insert<CotanDialect, arith::ArithDialect, cf::ControlFlowDialect, DLTIDialect,
                  func::FuncDialect, LLVM::LLVMDialect, math::MathDialect, scf::SCFDialect,
                  ub::UBDialect>();
  registerRules(registry);
}

void registerPasses() {
  registerStages(stages);
  registerSteps(linearity);
  registerSteps(onItems);
}

void addTranspositionStage(OpPassManager &passes) {
  addSteps(passes, linearity);
  addSteps(passes, differentiation);
}

void addDifferentiationStage(OpPassManager &passes) {
  addSteps(passes, differentiation);
  // Only the inner request knows that its shadows are apart from its primals.
  addSteps(passes, independence);
}

void addLoopPipeline(OpPassManager &passes) {
  addSteps(passes, tidy);
  addSteps(passes, offloading);
  addSteps(passes, kernel);
  addSteps(passes, target);
}

void addRequestPipeline(OpPassManager &passes) {
  for (const auto &stage : stages)
    addSteps(passes, stage.steps);
}

} // namespace cotan
