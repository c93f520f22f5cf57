// Answers the requests for derivatives in an LLVM module. This needs nothing of Clang.
#pragma once

#include "llvm/IR/PassManager.h"

namespace cotan {

bool hasRequests(const llvm::Module &module);

/// Replaces each request by a call to its derivative, or reports through the module's context why
/// it cannot. Expects IR that has not been optimised yet.
void answerRequests(llvm::Module &module, llvm::FunctionAnalysisManager &analyses, bool optimise);

} // namespace cotan
