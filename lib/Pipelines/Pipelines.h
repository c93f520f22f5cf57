// The order of passes.
#pragma once

#include "mlir/Pass/PassManager.h"

namespace cotan {

/// Every dialect that Cotan uses, with its derivative rules.
void registerDialects(mlir::DialectRegistry &registry);
/// Makes each pass and stage available by name, for cotan-opt.
void registerPasses();

/// From a lifted request to a derivative that can be part of another request.
void addDifferentiationStage(mlir::OpPassManager &passes);

/// From a lifted request to its derivative, in the LLVM dialect.
void addRequestPipeline(mlir::OpPassManager &passes);

/// The loop and lowering stages, from loops over pointers to the LLVM dialect.
void addLoopPipeline(mlir::OpPassManager &passes);

/// From a linear request to its transpose, with a planned tape.
void addTranspositionStage(mlir::OpPassManager &passes);

} // namespace cotan
