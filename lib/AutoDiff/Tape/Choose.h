// Decides which values of a forward block are saved and which are computed again.
#pragma once

#include "Dialect/Loop.h"

namespace cotan {

/// The price of a byte of tape, in additions. It is high because a tape limits the size of problem
/// that fits in memory, and not only its speed.
constexpr double bytePrice = 64;

/// The bytes of tape that a pointer keeps alive.
using HeldBytes = DenseMap<Value, double>;

/// The bytes that a value of `type` takes on the tape: a power of two for scalars.
int64_t tapeSizeOf(Type type);
/// Those of `value` itself, and those that it holds.
double bytesToSave(Value value, const HeldBytes &held);

/// The values to save so that all of `needed`, which `block` defines, can be had in its reverse.
/// `storageIsFree` says that saved values will stay in registers.
SetVector<Value> chooseSaved(Block &block, ArrayRef<Value> needed, const HeldBytes &held,
                             bool storageIsFree);

} // namespace cotan
