// The nn dialect. docs/stablehlo.md says what its ops compute.
#pragma once

#include "Dialect/StableHLO/Arrays.h"

namespace cotan::nn {
/// Passes make the op, and a program may not have it.
template <class Op>
struct Internal : mlir::OpTrait::TraitBase<Op, Internal> {}; // NOLINT(bugprone-crtp-*)
} // namespace cotan::nn

#include "Dialect/NN/Dialect.h.inc"
#include "Dialect/NN/Enums.h.inc"
#define GET_OP_CLASSES
#include "Dialect/NN/Ops.h.inc"

namespace cotan::nn {

inline int64_t dimOf(int64_t axis, mlir::Value array) {
  return axis < 0 ? axis + stablehlo::rankOf(array) : axis;
}

} // namespace cotan::nn
