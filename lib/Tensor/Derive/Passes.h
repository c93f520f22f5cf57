// Derivatives of tensor programs. Each file opens with what its pass does.
#pragma once

#include "Tensor/Derive/Derivative.h"

#include "mlir/IR/BuiltinOps.h"

namespace cotan {

/// Makes `main` take a cotangent for each floating result and return the gradients, or take a
/// tangent for each of `wrt` and return those of the floating results.
mlir::LogicalResult requestDerivative(mlir::ModuleOp module, const Derivative &derivative);

/// Whether differentiateArrays has anything to do.
bool hasDerivatives(mlir::ModuleOp module);
mlir::LogicalResult differentiateArrays(mlir::ModuleOp module);
mlir::LogicalResult outlineTransposes(mlir::ModuleOp module);

} // namespace cotan
