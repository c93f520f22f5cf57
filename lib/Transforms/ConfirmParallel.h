#pragma once

#include "Dialect/Cotan.h"

namespace cotan {

/// Checks each loop that the source shares among threads. If all it carries are sums, they may be
/// reordered. If it carries anything else, or depends on which thread runs it, it stays the
/// sequential loop that a team of one thread would run, with a warning.
LogicalResult confirmParallelLoops(ModuleOp module);

} // namespace cotan
