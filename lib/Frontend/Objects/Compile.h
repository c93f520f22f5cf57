// What Cotan does to each translation unit, before LLVM optimises it.
#pragma once

#include "llvm/IR/PassManager.h"
#include "llvm/Passes/OptimizationLevel.h"

namespace cotan {

/// The arguments of Clang that are known even when its input is IR.
std::vector<std::string> optionsFor(const llvm::Module &module, llvm::OptimizationLevel level);

/// Answers the requests that need no other source file, and leaves a record of `module` in it for
/// the rest. `options` are the arguments of Clang with which to compile those at link time.
void compileModule(llvm::Module &module, llvm::FunctionAnalysisManager &analyses, bool optimise,
                   llvm::ArrayRef<std::string> options);

} // namespace cotan
