#pragma once

#include "Analysis/Access.h"

namespace cotan {

/// Accumulates of one loop, under branches or not, that may wait until the end of their iteration.
SmallVector<AccumulateOp> delayableAccumulates(Loop loop);

/// Erases `accumulates`, which must lie in `loop` under nothing but branches, and returns the sum
/// of their values, at the end of its body: each is zero where its accumulate did not run.
Value liftToEnd(ArrayRef<AccumulateOp> accumulates, Loop loop);

/// What an accumulate that stands for several needs from them.
struct MergedAccumulate {
  explicit MergedAccumulate(ArrayRef<AccumulateOp> accumulates);
  AccumulateOp emit(Builder &b, Value value, const Address &address, bool sparse) const;

  ArrayAttr places;
  uint64_t alignment = UINT64_MAX;
  bool atomic = false;
};

} // namespace cotan
