#pragma once

#include "AutoDiff/Tape/Choose.h"

namespace cotan {

/// Where each iteration of `loop` gathers several elements of an array that is overwritten later,
/// copies the array to the tape once, if the loop then saves much less. `needed` is what its
/// reverse uses of its body.
void copyGatheredArrays(scf::ForOp loop, ArrayRef<Value> needed, const HeldBytes &held);

} // namespace cotan
