#pragma once

#include "Dialect/Nest/Nest.h"

namespace cotan {

/// Folds, merges and removes dead code, using what the ranges of integers decide.
void tidyNests(Operation *root);

/// Gives innermost loops a version without the tests that do not change in them, and tidies it.
void versionLoops(Operation *root);

/// Cuts counted loops where a test of the counter changes its answer, and tidies the pieces.
void splitLoops(Operation *root, int64_t mostPieces);

} // namespace cotan
