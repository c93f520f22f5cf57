#pragma once

#include "Dialect/Cotan.h"

namespace cotan {

/// Folds, hoists what is invariant out of loops, merges equal ops and removes dead code.
LogicalResult simplify(ModuleOp module);

/// Applies local folds and patterns only.
void fold(func::FuncOp function);

/// Removes what no side effect needs: ops, carried values, results of branches, and writes to
/// memory that is never read. Every loop is assumed to end. Keeps the attributes of what is left.
void removeDeadCode(func::FuncOp function);

} // namespace cotan
