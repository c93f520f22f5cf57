#include "Pipelines/TensorPipelines.h"

#include "Dialect/Nest/Nest.h"
#include "Pipelines/ArraySteps.h"
#include "Pipelines/Pipelines.h"
#include "Tensor/Passes.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Pass/PassRegistry.h"

namespace cotan {
namespace {

template <auto Function>
LogicalResult withOneKnob(ModuleOp module, Settings settings) {
  return Function(module, settings[0]);
}

constexpr Knob fusionKnobs[] = {
    {"repeated-work", "Additions per element that may be repeated to save a tensor", 6},
    {"body-size", "The most ops in a kernel that still takes in others", 1500}};
constexpr Knob scheduleKnobs[] = {
    {"threaded-work", "The least work, in additions, that is worth threads", 50'000},
    {"block-bytes", "The cache for the rows of a product that share a panel", 128 << 10}};
constexpr Knob stackKnobs[] = {
    {"stack-bytes", "The most stack for the buffers of one nest", 128 << 10}};
constexpr Knob conflictKnobs[] = {
    {"conflict-bytes", "Pad rows that are a multiple of this; 0 for none", 1024}};
constexpr Knob outliningKnobs[] = {
    {"least-work", "The least work, in additions, of a function", 512}};
constexpr Knob piecesKnobs[] = {{"pieces", "The most pieces that a loop is split into", 5}};

constexpr Step fusion{"cotan-fuse", "Compute tensors where they are read",
                      [](ModuleOp module, Settings s) { return fuse(module, {s[0], s[1]}); },
                      fusionKnobs};

constexpr Step nests{"cotan-lower-to-nests", "Say how each element of each op is computed",
                     plain<lowerToNests>};
constexpr Step raising{"cotan-raise-loops", "Turn loops over elements into nests",
                       plain<raiseLoops>};

constexpr Step untilRaised[] = {nests, fusion, raising, fusion};

constexpr Step dispatch[] = {
    {"cotan-gather-transposes", "Transpose raised loops by solving their indices",
     [](ModuleOp module, Settings) {
       return gatherTransposes(module, [](ModuleOp copy) { return runSteps(copy, untilRaised); });
     }},
    nests,
    fusion,
    raising,
    fusion,
    {"cotan-explain-fusion", "Say why each kernel ends where it does", plain<explainFusion>},
    {"cotan-schedule", "Choose tiles, threads and the width of vectors",
     [](ModuleOp module, Settings s) { return schedule(module, {s[0], s[1]}); }, scheduleKnobs},
    // What fed only a product now feeds only the copy that packs it.
    fusion,
};

constexpr Step memory[] = {
    {"cotan-bufferise", "Give each tensor a buffer, in place where possible", plain<bufferise>},
    {"cotan-choose-memory-spaces", "Keep small buffers, and rows of large ones, on the stack",
     withOneKnob<chooseMemorySpaces>, stackKnobs},
    {"cotan-choose-layouts", "Give buffers their strides and places in the workspace",
     withOneKnob<chooseLayouts>, conflictKnobs},
};

constexpr Step kernel[] = {
    {"cotan-outline-kernels", "Make one function of each distinct kernel",
     withOneKnob<outlineKernels>, outliningKnobs},
    {"cotan-kernelise", "Turn nests into parallel loops, with their edges split off",
     withOneKnob<kernelise>, piecesKnobs},
};

constexpr Step legalisation[] = {
    {"cotan-legalise-types", "Leave only the types that processors have", plain<legaliseTypes>},
    {"cotan-legalise-for-cpu", "Turn buffers into pointers", plain<legaliseForCPU>},
    {"cotan-parallelise", "Find what is parallel in the program's own loops",
     withOneKnob<parallelise>, ArrayRef(scheduleKnobs, 1)},
};

constexpr Stage stages[] = {
    {"cotan-dispatch-stage", "From StableHLO to fused and scheduled nests", dispatch},
    {"cotan-memory-stage", "From tensors to planned buffers", memory},
    {"cotan-kernel-stage", "From nests to functions of parallel loops", kernel},
    {"cotan-legalisation-stage", "From buffers to the loops over pointers of C++", legalisation},
};

constexpr Step threads{"cotan-choose-threads", "Choose threads, but no tiles",
                       withOneKnob<chooseThreads>, ArrayRef(scheduleKnobs, 1)};
constexpr Step linking{"cotan-link-transposes",
                       "Move what the engine has reversed into the program", plain<linkTransposes>};

/// An inner module that is left becomes loops over pointers as its program does, but with no tiles
/// and no workspace. Then the engine reverses it.
void addTransposition(OpPassManager &passes) {
  addSteps(passes, untilRaised);
  addSteps(passes, threads);
  addSteps(passes, ArrayRef(memory).drop_back());
  addSteps(passes, ArrayRef(kernel).drop_front());
  addSteps(passes, legalisation);
  addTranspositionStage(passes);
}

void addTargetStage(OpPassManager &passes) {
  addSteps(passes, legalisation);
  addTransposition(passes.nest<ModuleOp>());
  addSteps(passes, linking);
  addLoopPipeline(passes);
}

} // namespace

void registerTensorDialects(DialectRegistry &registry) {
  registerArrayDialects(registry);
  registry.insert<nest::NestDialect, complex::ComplexDialect>();
}

void registerTensorPasses() {
  registerStages(arrayStages());
  registerStages(stages);
  registerSteps(threads);
  registerSteps(linking);
  PassPipelineRegistration<>("cotan-target-stage", "Legalise, vectorise and lower for CPUs",
                             addTargetStage);
}

void addTensorPipeline(OpPassManager &passes) {
  for (const Stage &stage : llvm::concat<const Stage>(arrayStages(), ArrayRef(stages).drop_back()))
    addSteps(passes, stage.steps);
  addTargetStage(passes);
}

} // namespace cotan
