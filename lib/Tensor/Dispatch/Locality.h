// Orders of work that keep what a kernel reads in the cache.
#pragma once

#include "Dialect/Nest/Nest.h"

namespace cotan {

/// How many steps of its outermost loop a long sum in `map` should take at a time; 0 for all.
int64_t chunkOfSum(nest::MapOp map);
/// Moves whole chunks of the sum to a new map, with a first dimension that counts them, and leaves
/// `map` to add those up.
nest::MapOp splitSum(nest::MapOp map, int64_t chunk);

/// The map next to `sum`, a reduction to a scalar, that makes or reads the rows which that adds up;
/// null if there is none, or they stay in the cache anyway.
nest::MapOp partnerOf(scf::ForOp sum);
/// Moves the sum of each row to a new map, which follows `partner` and so can run together with it.
void sumRowsFirst(scf::ForOp sum, nest::MapOp partner);

/// The dimension along which `map` reads a large tensor contiguously, if that is not its last.
std::optional<int64_t> transposedDimension(nest::MapOp map);

} // namespace cotan
