// Floats of fewer than 32 bits, for targets that only store them.
#pragma once

#include "Dialect/Builder.h"

namespace cotan {

/// An integer of the same width for a narrow float, and any other type as it is.
Type storedTypeOf(Type type);

/// Turns the constants and conversions of narrow floats into arithmetic on their bits, which
/// vectorises. The IR is valid again once every value has its storedTypeOf.
void expandNarrowFloats(ModuleOp module);

} // namespace cotan
