// The last steps on the LLVM side, which leave only what the lifter understands.
#pragma once

#include "Frontend/LLVM/Optimiser.h"

namespace cotan {

/// Leaves scalar arithmetic, addresses as byte offsets, variables in the loop that is their scope,
/// and marker calls for loops and for bulk memory. The result is for lifting, not for running.
void canonicalise(llvm::Function &function, Optimiser &optimiser);

/// Starts each loop with marker::loop. If a loop's trip count is known on entry, rebuilds its
/// induction variables from the counter, so that they need no tape.
void markLoops(llvm::Function &function, llvm::FunctionAnalysisManager &analyses);

} // namespace cotan
