// What the reverse of a loop over whole arrays keeps from each iteration, and what it computes
// again.
#pragma once

#include "Tensor/Derive/Varied.h"

namespace cotan::stablehlo {

int64_t bytesOf(Value array);
/// About the time that `op` takes, in that of adding one byte's worth of elements.
double workOf(Operation *op);
double workOf(Block &block);

struct Residuals {
  Values kept;
  /// In their order.
  SmallVector<Operation *> repeated;

  /// The cheapest way to have the values `needed` of `body`, when `counter` is known anyway.
  static Residuals choose(Block &body, ArrayRef<Value> needed, Value counter, const Varied &linear);
};

} // namespace cotan::stablehlo
