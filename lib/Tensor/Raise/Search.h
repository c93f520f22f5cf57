// Loops that look for the least or the greatest of some values, and for where it is.
#pragma once

#include "Tensor/Raise/Chunks.h"

namespace cotan {

class Search {
public:
  /// None unless a carried value is the best so far, and the search can run ahead of the loop.
  static std::optional<Search> in(scf::ForOp loop);

  bool seeksLeast() const { return least; }
  /// The best, and the values that are kept with it.
  Values results() const;

  struct Loops {
    /// Finds the best of one chunk.
    scf::ForOp reduction;
    /// What else the loop did; null if nothing.
    scf::ForOp rest;
  };
  /// Takes the search out of its loop, which is replaced.
  Loops runIn(const Chunks &chunks);

private:
  static std::optional<Search> of(scf::ForOp loop, unsigned key);
  bool matchKey();
  bool matchStep();
  OperationName foldName() const;
  /// False if either is NaN.
  Value isWorse(Builder &b, Value x, Value y, bool orEqual) const;

  scf::ForOp loop;
  /// The positions among the loop's carried values. The first is that of the best.
  SmallVector<unsigned> members;
  /// In the innermost loop: the value that is tried, the best so far, and the next best.
  Value candidate, best, next;
  bool least = false, isUnsigned = false;
  /// Whether a candidate that equals the best changes nothing.
  bool ignoresTies = false;
};

} // namespace cotan
