// Recognises values that a loop only ever combines with others by one operation, such as a maximum.
#pragma once

#include "Dialect/Loop.h"

namespace cotan {

/// The ops by which a running value gets from `start` to `end`, through selects, branches and inner
/// loops. None unless `isStep` accepts each, and nothing else sees the value on the way.
std::optional<SmallVector<Operation *>> stepsBetween(Value start, OpOperand &end,
                                                     function_ref<bool(OpOperand &)> isStep);

/// If carried value `index` of `loop` is a minimum, a maximum, a bitwise combination or a product
/// that may be reordered, and nothing sees it on the way: one of the ops that combine it.
Operation *foldCarriedBy(Loop loop, unsigned index);

/// Whether carried value `index` of `loop` is such a fold, or a sum that may be reordered.
bool carriesReduction(Loop loop, unsigned index);
/// Lets the sums and products that `loop` carries be reordered.
void allowReordering(Loop loop);

/// An op like `fold`, of two other operands.
Value emitFold(Builder &b, OperationName fold, Value x, Value y);

} // namespace cotan
