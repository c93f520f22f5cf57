// What the target's vectors can do.
#pragma once

#include "Dialect/Libm.h"

namespace cotan {

struct VectorTarget {
  explicit VectorTarget(ModuleOp module);

  int64_t bits = 0;
  /// The letter of libmvec's functions for vectors of `bits`; 0 if there are none.
  char libmvecVariant = 0;
  bool hasMaskedMemory = false;
  /// Whether masks cost nothing, even for stores.
  bool hasMaskRegisters = false;

  bool hasVectorVersion(Operation *op) const;
};

} // namespace cotan
