// The least and greatest value of each integer, from the bounds of loops and nests.
#pragma once

#include "Analysis/Polynomial.h"
#include "Dialect/Nest/Nest.h"

#include "mlir/Interfaces/InferIntRangeInterface.h"

namespace cotan {

/// Both ends belong to it.
struct Interval {
  int64_t low, high;
};

/// It remembers values, so none may be erased while it lives.
class Ranges {
public:
  ConstantIntRanges bitsOf(Value value);
  /// Of `value` as a signed number.
  Interval of(Value value);
  /// None unless the polynomial is linear, and far from overflowing.
  std::optional<Interval> of(const Polynomial &value);

  /// Whether `value` is not negative wherever `op` runs, given the tests of the branches around it.
  bool isNaturalAt(const Polynomial &value, Operation *op);

  struct Division {
    Polynomial quotient, remainder;
  };
  /// None unless each term of `value` belongs wholly to one of the two.
  std::optional<Division> divide(const Polynomial &value, int64_t divisor);

private:
  ConstantIntRanges infer(Value value);

  DenseMap<Value, ConstantIntRanges> known;
};

} // namespace cotan
