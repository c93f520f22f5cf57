// Raises OpenMP from the calls that Clang makes to its runtime.
//
// A parallel region becomes the code that a team of one thread would run, inlined where it was
// forked, with a mark on each worksharing loop. That is right even if the mark is later dropped.
#pragma once

#include "llvm/IR/Function.h"

namespace cotan {

/// Whether `function` is the outlined body of a parallel region.
bool isRegion(const llvm::Function &function);

/// Turns the forks of `function` into calls of the regions that `canRaise` accepts.
void raiseForks(llvm::Function &function, llvm::function_ref<bool(llvm::Function &)> canRaise);

/// Replaces the runtime calls in an unoptimised region, and marks its loops. False if it holds a
/// construct that is not supported.
bool raiseWorksharing(llvm::Function &region);

/// Marks the loops of `omp simd` in unoptimised code.
void markSimdLoops(llvm::Function &function);

/// In an optimised region, gives each iteration of the marked loops its own copy of the thread's
/// variables. False if the region depends on the team's size outside those loops.
bool privatise(llvm::Function &region);

} // namespace cotan
