// A rough price for ops, in units of one addition.
#pragma once

#include "Dialect/Cotan.h"

namespace cotan {

/// Of `op` alone, once, on scalars.
double costOf(Operation *op);
/// About how often `op` runs each time that `block`, which holds it, does.
double frequencyIn(Operation *op, Block *block);
/// Of all of `block`, once.
double workOf(Block *block);

} // namespace cotan
