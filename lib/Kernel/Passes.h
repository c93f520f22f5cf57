// The kernel stage: the passes that put loops on threads and in vectors, in the order they run.
#pragma once

#include "Dialect/Cotan.h"

namespace cotan {

namespace attr {
/// On a loop: how many vectors' worth of iterations run together, if it is vectorised. With 0,
/// it is not.
constexpr StringLiteral vectors = "cotan.vectors";
} // namespace attr

/// Replaces each call that stands for the items of a portable kernel by their code.
LogicalResult expandItems(ModuleOp module);

/// Marks the loops whose iterations are independent. An innermost loop that is so only if some
/// arrays do not overlap gets a check at run time, and a fallback.
LogicalResult findIndependentLoops(ModuleOp module);
/// Turns an independent loop round if it walks its arrays backwards, which vectors do badly.
void ascend(scf::ForOp loop);

/// Puts each outermost loop that is marked cotan.threads in a cotan.team.
LogicalResult formTeams(ModuleOp module);

/// Runs one independent loop of each nest, the cheapest by a cost model, in the lanes of vectors.
LogicalResult vectorise(ModuleOp module);

/// Runs the calls of libm in a sequential loop ahead of it, in a loop that is independent.
LogicalResult distributeLoops(ModuleOp module);

/// Surrounds the kernels of a program that is to be profiled with calls that time them.
LogicalResult timeKernels(ModuleOp module);

/// Moves the parts of very long blocks into functions of their own. Expects the cotan dialect to
/// have been lowered.
LogicalResult splitLongBlocks(ModuleOp module);

/// Tells LLVM not to unroll or vectorise the loops for which that is only a cost.
LogicalResult limitUnrolling(ModuleOp module);

} // namespace cotan
