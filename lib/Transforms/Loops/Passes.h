// The passes that reshape loops before they are differentiated. They need the places of ops.
#pragma once

#include "Dialect/Cotan.h"

namespace cotan {

namespace attr {
/// On the function to differentiate: these passes are to do nothing.
constexpr StringLiteral keepLoops = "cotan.keep_loops";
/// On a store: the memory has no shadow, so what is read back from it has no derivative.
constexpr StringLiteral dropsDerivative = "cotan.drops_derivative";
/// On a loop: what it writes through one pointer from outside, it does not access through another.
constexpr StringLiteral apart = "cotan.apart";
} // namespace attr

/// Moves loads from invariant addresses out of loops.
LogicalResult hoistLoads(ModuleOp module);

/// Merges neighbouring independent loops, and passes values between them in registers.
LogicalResult mergeLoops(ModuleOp module);

/// Gives heavy loops over meshes an independent version, for when their arrays do not overlap.
LogicalResult separateArrays(ModuleOp module);

} // namespace cotan
