// Loops that use their running totals on the way.
#pragma once

#include "Tensor/Raise/Chunks.h"

namespace cotan {

/// Carries in registers what each iteration loads from where the one before has stored. Returns the
/// loop that takes the place of `loop`.
scf::ForOp carryStoredValues(scf::ForOp loop);

/// Whether carried value `index` would be a reduction if nothing looked at it, and could be taken
/// ahead of the loop. No iteration may touch memory that another writes.
bool carriesScan(scf::ForOp loop, unsigned index);

/// Emits before `loop` what that scan has come to at the start of each chunk.
Partials emitStarts(scf::ForOp loop, unsigned index, const Chunks &chunks);

} // namespace cotan
