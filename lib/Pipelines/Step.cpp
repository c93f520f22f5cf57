#include "Pipelines/Step.h"

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassRegistry.h"

#include <deque>

namespace cotan {
namespace {

using namespace mlir;

class StepPass : public PassWrapper<StepPass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(StepPass)

  explicit StepPass(const Step &step) : step(step) {
    for (const Knob &knob : step.knobs)
      options.emplace_back(*this, knob.name, llvm::cl::desc(knob.summary),
                           llvm::cl::init(knob.initial));
  }
  /// MLIR copies the values of the options.
  StepPass(const StepPass &other) : StepPass(other.step) {}

  StringRef getName() const override { return step.name; }
  StringRef getArgument() const override { return step.name; }
  StringRef getDescription() const override { return step.summary; }

  /// A step may make ops of any dialect that is registered.
  LogicalResult initialize(MLIRContext *context) override {
    context->loadAllAvailableDialects();
    return success();
  }

  void runOnOperation() override {
    const SmallVector<int64_t> settings(options.begin(), options.end());
    if (failed(step.run(getOperation(), settings)))
      signalPassFailure();
  }

private:
  const Step &step;
  std::deque<Option<int64_t>> options;
};

} // namespace

void addSteps(OpPassManager &passes, ArrayRef<Step> steps) {
  for (const Step &step : steps)
    passes.addPass(std::make_unique<StepPass>(step));
}

LogicalResult runSteps(ModuleOp module, ArrayRef<Step> steps) {
  return success(llvm::all_of(steps, [&](const Step &step) {
    return succeeded(
        step.run(module, llvm::map_to_vector(step.knobs, [](Knob knob) { return knob.initial; })));
  }));
}

void registerSteps(ArrayRef<Step> steps) {
  for (const Step &step : steps)
    registerPass([&step] { return std::make_unique<StepPass>(step); });
}

void registerStages(ArrayRef<Stage> stages) {
  for (const Stage &stage : stages) {
    registerSteps(stage.steps);
    PassPipelineRegistration<>(stage.name, stage.summary,
                               [&stage](OpPassManager &passes) { addSteps(passes, stage.steps); });
  }
}

} // namespace cotan
