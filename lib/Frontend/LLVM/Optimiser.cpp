#include "Frontend/LLVM/Optimiser.h"

namespace cotan {

Optimiser::Optimiser() {
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
}

void Optimiser::run(llvm::Function &function, llvm::StringRef pipeline) {
  const auto [entry, isNew] = pipelines.try_emplace(pipeline);
  if (isNew)
    llvm::cantFail(builder.parsePassPipeline(entry->second, pipeline));
  entry->second.run(function, functions);
  forget();
}

} // namespace cotan
