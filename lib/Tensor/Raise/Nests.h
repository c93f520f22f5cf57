// The parts of cotan-raise-loops, which works on loops that carry tensors.
#pragma once

#include "Dialect/Nest/Nest.h"

namespace cotan {

struct Filled {
  /// A map or an update.
  Operation *nest;
  /// Where the update that the loop held was. It is gone.
  const void *absorbed;
  /// Whether the loop lives on inside the nest.
  bool isReduction;
};
/// Replaces `loop` by a nest, if all that it does is to fill a tensor.
std::optional<Filled> raiseFilling(scf::ForOp loop);

/// Starts from nothing each tensor that `loop` overwrites whole and never reads.
void dropOverwrittenStarts(scf::ForOp loop);

/// Reorders the loops of reductions so that the innermost runs along rows.
void interchangeLoops(ModuleOp module);

} // namespace cotan
