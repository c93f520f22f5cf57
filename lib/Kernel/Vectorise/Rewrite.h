#pragma once

#include "Kernel/Vectorise/Target.h"

#include "Dialect/Loop.h"

namespace cotan {

/// Replaces `loop`, which has no obstacle to vectors, by loops that run `count` iterations at once.
void rewriteInVectors(scf::ForOp loop, int64_t count, const VectorTarget &target);

/// Such a one has had its edges split off and its tests hoisted, and must compile quickly.
bool isTensorProgram(Operation *op);

} // namespace cotan
