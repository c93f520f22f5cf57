#pragma once

#include "llvm/Passes/PassBuilder.h"

namespace cotan {

/// Runs LLVM's passes on single functions, apart from the pipeline that Cotan is itself a pass of.
class Optimiser {
public:
  Optimiser();

  /// `pipeline` is in the syntax of `opt`.
  void run(llvm::Function &function, llvm::StringRef pipeline);
  /// Valid until `forget`, which must follow any change to the function.
  llvm::FunctionAnalysisManager &analyses() { return functions; }
  void forget() { functions.clear(); }

private:
  llvm::PassBuilder builder;
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::StringMap<llvm::FunctionPassManager> pipelines;
};

} // namespace cotan
