// The pass alone, for hosts other than Clang: `opt -passes=cotan`, or flang's -fpass-plugin.
// Clang's library cannot be loaded into opt, since both register the same options.
#include "Frontend/Objects/Compile.h"
#include "Frontend/Objects/GuardedDivisions.h"

#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"

using namespace llvm;

namespace {

struct CotanPass : PassInfoMixin<CotanPass> {
  OptimizationLevel level;

  explicit CotanPass(OptimizationLevel level) : level(level) {}
  static bool isRequired() { return true; }

  PreservedAnalyses run(Module &module, ModuleAnalysisManager &analyses) const {
    cotan::compileModule(
        module, analyses.getResult<FunctionAnalysisManagerModuleProxy>(module).getManager(),
        level != OptimizationLevel::O0, cotan::optionsFor(module, level));
    return PreservedAnalyses::none();
  }
};

void registerPass(PassBuilder &builder) {
  cotan::keepGuardedDivisionsScalar(builder);
  builder.registerPipelineStartEPCallback(
      [](ModulePassManager &passes, OptimizationLevel level) { passes.addPass(CotanPass(level)); });
  builder.registerPipelineParsingCallback([](StringRef name, ModulePassManager &passes, auto) {
    if (name == "cotan")
      passes.addPass(CotanPass(OptimizationLevel::O2));
    return name == "cotan";
  });
}

} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "cotan", COTAN_VERSION, registerPass};
}
