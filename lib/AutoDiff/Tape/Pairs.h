// The link between the two sweeps.
#pragma once

#include "Dialect/Loop.h"

namespace cotan {

/// The reverse op of each forward loop, branch or function that has one.
class Pairs {
public:
  explicit Pairs(ModuleOp module);

  Operation *reverseOf(Operation *forward) const;

private:
  DenseMap<Attribute, Operation *> reverses;
};

/// Whether `op` is nested in a forward op, whose reverse starts only after it has ended.
bool isInForwardSweep(Operation *op);

/// Replaces each restore of a save that `filter` accepts by the saved value, and erases both.
void bypassSaves(ModuleOp module, function_ref<bool(SaveOp)> filter);

} // namespace cotan
