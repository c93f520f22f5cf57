// An index that clamps or wraps around, as the stretches of its counter in which it is linear.
#pragma once

#include "Dialect/Nest/Nest.h"

namespace cotan {

/// The index is `slope * counter + offset` for counters from `begin` up to `end`.
struct Piece {
  int64_t begin, end, slope, offset;

  int64_t at(int64_t counter) const { return slope * counter + offset; }
};

/// How many values each counter takes, from 0 on.
using Counters = llvm::SmallMapVector<Value, int64_t, 4>;

struct PiecewiseIndex {
  /// Null if the index is a constant.
  Value counter;
  SmallVector<Piece, 3> pieces;

  /// None unless `index` is made from constants and one of `counters`, and has few pieces.
  static std::optional<PiecewiseIndex> of(Value index, const Counters &counters);
};

} // namespace cotan
