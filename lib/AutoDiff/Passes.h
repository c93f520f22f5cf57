// The passes of differentiation, in the order in which they run.
#pragma once

#include "Dialect/Library.h"

namespace cotan {

namespace attr {
/// On a loop of an inner request: what it takes from the tape is needed after it.
constexpr StringLiteral keepsTape = "cotan.keeps_tape";
/// On a call to a function of the system's, which knows none of the program's globals.
constexpr StringLiteral system = "cotan.system";
/// On arithmetic of a batch: a number that it shares with the same step of the other lanes, its
/// lane, and the width.
constexpr StringLiteral lane = "cotan.lane";
/// On the module: an exception may leave the request.
constexpr StringLiteral mayThrow = "cotan.may_throw";
/// On a store: the derivative needs only its adjoint.
constexpr StringLiteral unneeded = "cotan.unneeded";
} // namespace attr

/// For a request that is linear in its dup arguments, whose primals then need not be computed.
LogicalResult markLinear(ModuleOp module);

/// Puts atomic operations between events, and removes the events that no thread needs.
LogicalResult orderThreads(ModuleOp module);

/// Copies the functions that are called on both constant and other memory.
LogicalResult specialiseCalls(ModuleOp module);

/// Marks the constant memory that active floats pass through, so that it gets shadows.
LogicalResult shadowScratchMemory(ModuleOp module);

/// Turns each copy or fill of memory that has a shadow into typed loads and stores.
LogicalResult typeCopies(ModuleOp module);

/// Reports all that cannot be differentiated.
LogicalResult checkDifferentiable(ModuleOp module);

/// Records on each op the places that it touches, and on each loop whether its adjoint is free of
/// order, so that later passes need no pointer analysis.
LogicalResult annotateMemory(ModuleOp module);

/// Replaces the request by its derivative. In reverse mode, that is a forward and a reverse sweep
/// which talk through cotan.save and cotan.restore, and add to shadows by cotan.accumulate.
LogicalResult differentiate(ModuleOp module);

/// Merges a forward loop with its reverse where the seeds do not depend on its results.
LogicalResult fuseSweeps(ModuleOp module);

/// Replaces each save and restore by recomputation or by a tape.
LogicalResult planTape(ModuleOp module);

/// Replaces the functions of namespace `pseudo` by what they stand for.
LogicalResult expandPseudoFunctions(ModuleOp module);

/// Turns accumulates to one address into sums that the loop carries.
LogicalResult reduceAccumulates(ModuleOp module);

/// Groups the accumulates of a stencil, so that a vector loop can add to each element once.
LogicalResult gatherAccumulates(ModuleOp module);

/// Puts the lanes of a batch in vectors, in the code that has been left scalar.
LogicalResult packLanes(ModuleOp module);

/// Makes the accumulates in each team and launch safe from the other threads.
LogicalResult shareAccumulates(ModuleOp module);

} // namespace cotan
