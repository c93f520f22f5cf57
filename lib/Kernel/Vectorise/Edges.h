// The tests by which a loop treats its first and last iterations apart, as a guarded stencil does.
#pragma once

#include "Dialect/Loop.h"

namespace cotan {

struct Edges {
  using Outcomes = SmallVector<std::pair<Value, bool>>;

  /// What tests in the loop's body give after `head` iterations, until one of `ends` is reached.
  Outcomes outcomes;
  int64_t head = 0;
  /// Each is a limit, and what is added to the counter to compare with it.
  SmallVector<std::pair<Value, int64_t>, 2> ends;

  static Edges of(scf::ForOp loop);

  /// In whole steps of `count`, and at least one.
  int64_t headIn(int64_t count) const {
    return std::max<int64_t>(llvm::divideCeilSigned(head, count), 1) * count;
  }
  /// Where the outcomes stop being known, from `first` to `end`.
  Value emitEnd(Builder &b, Value first, Value end) const;
};

} // namespace cotan
