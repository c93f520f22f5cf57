// The steps on LLVM IR that a kernel needs only for GPUs.
#pragma once

#include "Frontend/LLVM/Prepare.h"

namespace cotan {

/// Declares the functions of Models/GpuMath.cpp.
SmallVector<llvm::Function *> declareGpuMath(llvm::Module &module);

/// A duplicate of `copy` with all calls inlined that can be, among them those to libm.
llvm::Function *flatten(llvm::Function &copy, Preparer &preparer);

/// Writes out the intrinsics that shaders lack, and computes with halves as floats.
void expandIntrinsics(llvm::Function &function);

/// Gives the globals of `lifted` their bytes from `host`, if they are constant numbers.
void copyConstants(ModuleOp lifted, llvm::Module &host);

} // namespace cotan
