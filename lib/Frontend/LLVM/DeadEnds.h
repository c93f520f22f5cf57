// Control flow that never reaches a return, and so is never reversed.
#pragma once

#include "llvm/IR/Function.h"

namespace cotan {

bool canReturn(const llvm::Function &function);
/// Whether `function` can return after an exception has been thrown in it.
bool resumesAfterCatch(const llvm::Function &function);

/// Turns invokes into calls. An exception then passes through without running cleanups.
void removeUnwinding(llvm::Function &function);

/// Moves the code that leads only to abort or throw into functions of its own, and makes the call
/// seem to rejoin the other side of its branch. Otherwise each assertion would be one more exit
/// from every loop around it. Returns the new functions, which are not yet marked noreturn.
llvm::SmallVector<llvm::Function *> outlineDeadEnds(llvm::Function &function);

} // namespace cotan
