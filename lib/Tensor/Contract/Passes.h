// The passes of the contract stage, which map StableHLO to StableHLO.
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace cotan {

/// `maxOps` bounds the program once its calls are inlined. A value of more than `hoistBytes` leaves
/// a loop only if it is no larger than an array that it is computed from.
mlir::LogicalResult canonicaliseArrays(mlir::ModuleOp module, int64_t maxOps, int64_t hoistBytes);

mlir::LogicalResult updateInPlace(mlir::ModuleOp module);

struct SaturationBounds {
  /// For the e-graph of one expression.
  int64_t nodes, rounds;
  /// Whether products of several arrays may be regrouped, which changes their rounding.
  bool reassociate;
};
mlir::LogicalResult saturate(mlir::ModuleOp module, SaturationBounds bounds);

mlir::LogicalResult propagateLayouts(mlir::ModuleOp module, bool shapes, bool transposes);

/// Only a splat may have more than `maxElements`.
mlir::LogicalResult foldConstants(mlir::ModuleOp module, int64_t maxElements);

} // namespace cotan
