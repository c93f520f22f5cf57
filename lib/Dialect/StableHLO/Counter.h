// The loops that count towards a bound which they do not change.
#pragma once

#include "mlir/IR/Operation.h"

namespace cotan::stablehlo {

std::optional<int64_t> scalarConstantOf(mlir::Value value);

/// `while counter < bound { counter += step }`, or the same downwards.
struct Counter {
  unsigned position;
  mlir::Value bound;
  int64_t step;
  bool includesBound;

  /// Of a while.
  static std::optional<Counter> of(mlir::Operation *op);
  /// None unless the start and the bound are constants.
  std::optional<int64_t> tripsOf(mlir::Operation *loop) const;
};

} // namespace cotan::stablehlo
