#pragma once

#include "AutoDiff/Tape/Pairs.h"

namespace cotan {

/// Where a loop nest reads the same memory many times over and something overwrites it afterwards,
/// copies that memory to the tape before the nest and reads the copy, which is intact. This keeps
/// the tape of an all-pairs step linear. Expects intact loads to be marked and saves bypassed.
void takeSnapshots(ModuleOp module, const Pairs &pairs);

} // namespace cotan
