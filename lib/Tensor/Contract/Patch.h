// A small array in a larger one that is otherwise zero.
#pragma once

#include "Dialect/StableHLO/Arrays.h"

namespace cotan::stablehlo {

/// Ops that `placedBy` accepts, the last to run first.
using Placements = ArrayRef<Operation *>;

bool isZeros(Value array);
/// The operand whose elements `op` only moves, or sets among zeros; null for other ops.
OpOperand *placedBy(Operation *op);
/// `sum` plus `patch` as `places` put it, with no work for the zeros around it where possible.
Value addPatch(Arrays &b, Value sum, Value patch, Placements places);

} // namespace cotan::stablehlo
