// From the text of a StableHLO program to a verified module.
#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace cotan {

constexpr size_t longestProgramText = size_t{4} << 30;

/// The module has a function `main`, static shapes and no recursion, and its locations are places
/// in `text`. On failure it is null, and the context gets one error whose note is the remedy.
mlir::OwningOpRef<mlir::ModuleOp> readStableHLO(llvm::StringRef text, llvm::StringRef fileName,
                                                mlir::MLIRContext &context);

} // namespace cotan
