// Gathers and scatters that touch the same windows, which is what makes each the other's adjoint.
#pragma once

#include "Dialect/StableHLO/Arrays.h"

namespace cotan::stablehlo {

/// `target`, with `changes` added where `gather` reads.
Value scatterLike(Arrays &b, GatherOp gather, Value target, Value changes);
/// `scatter` on other arrays, whose elements the op `combiner` combines, or which it overwrites if
/// that is empty.
Value scatterLike(Arrays &b, ScatterOp scatter, Value target, Value changes, StringRef combiner);
/// What `source` holds where `scatter` writes; zero for the windows that it drops.
Value gatherLike(Arrays &b, ScatterOp scatter, Value source);
/// The elements of `source` at `indices` along `dim`. The other dimensions of the two agree.
Value gatherAlong(Arrays &b, Value source, Value indices, int64_t dim);

/// Whether a scatter of one array puts its changes in the place of what was there.
bool overwrites(ScatterOp scatter);

} // namespace cotan::stablehlo
