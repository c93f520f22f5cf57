// Sends the parallel loops of a derivative or a tensor program to GPUs, in the order these run.
#pragma once

#include "Dialect/Items.h"

namespace cotan {

/// Marks the launches of a tensor program. Those of portable kernels are marked from the start.
LogicalResult chooseLaunches(ModuleOp module);
/// Makes an item of each marked loop, in an inner module, and a call that launches it.
LogicalResult offloadLoops(ModuleOp module);
/// Makes the host ask for the memory that a GPU may have.
LogicalResult keepCoherent(ModuleOp module);
/// Takes the inner module, if there is one, to the LLVM dialect by `lower`, and dissolves it.
LogicalResult lowerItems(ModuleOp module, function_ref<LogicalResult(ModuleOp)> lower);

// On that module.
LogicalResult chooseAtomics(ModuleOp module);
LogicalResult allocateOnHeap(ModuleOp module);
LogicalResult spreadOverGroups(ModuleOp module);
LogicalResult legaliseItems(ModuleOp module);

} // namespace cotan
