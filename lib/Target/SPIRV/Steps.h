// The steps from a kernel to what MLIR converts to SPIR-V.
#pragma once

#include "Dialect/Items.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

namespace cotan {

/// Leaves no pointers and no narrow floats in `main`, which is inside `shader`. Its accesses go to
/// variables that are added there.
void lowerMemory(func::FuncOp main, ModuleOp constants, spirv::ModuleOp shader,
                 bool hasWideAtomics);

/// Leaves only integers of 1, 32 and 64 bits.
void widenIntegers(Operation *root);

/// Changes the type of every value in `root`.
void retypeAll(Operation *root, function_ref<Type(Type)> convert);

} // namespace cotan
