// The reads of a linear nest, cut into cases in which their indices can be solved for counters.
#pragma once

#include "Analysis/Polynomial.h"
#include "Tensor/Indices/Pieces.h"

namespace cotan {

/// An index that is `piece` of `counter`, plus `shift`, which is in other counters.
struct LinearIndex {
  Value counter;
  Piece piece;
  Polynomial shift;
  /// The least and the greatest value that it takes.
  int64_t low, high;
};

/// One operand of a nest, one of its results, and iterations in which the indices are linear.
struct Term {
  OpOperand *source;
  OpResult result;
  Counters counters;
  /// For each dimension of the operand.
  SmallVector<LinearIndex, 0> indices;
  /// In the counters. Only the iterations in which none is negative belong to the term.
  SmallVector<Polynomial, 0> guards;
};

/// None if an index is strided, comes from data, or shares its counter with another.
std::optional<SmallVector<Term, 0>> termsOf(OpOperand &source, OpResult result);

} // namespace cotan
