#pragma once

#include "Dialect/Nest/Nest.h"

namespace cotan {

/// Makes one loop of each innermost sum and the loop before it, where they share data.
void joinSums(Operation *root);

} // namespace cotan
