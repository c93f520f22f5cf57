// Which arrays change when some others do.
#pragma once

#include "Dialect/NN/NN.h"

namespace cotan::stablehlo {

using Values = SmallVector<Value>;

/// The values that the regions of `op` use from outside. MLIR's own function finds only those of
/// enclosing regions, while a reverse loop that is being built uses those of the forward loop.
SetVector<Value> capturesOf(Operation *op);
/// Those and the operands.
SetVector<Value> inputsOf(Operation *op);
inline Operation *yieldOf(Region &region) { return region.front().getTerminator(); }

/// Only floats and complex numbers vary, and the tuples that may hold them. Seeded with tangents,
/// it finds the linear part of a derivative.
class Varied {
public:
  bool has(Value value) const { return values.contains(value); }
  bool hasAny(ValueRange some) const {
    return llvm::any_of(some, [&](Value value) { return has(value); });
  }
  /// Whether it is new.
  bool add(Value value);
  void spread(Block &block);
  void spread(Operation *op);

  /// Erases `op`, whose values a later op might otherwise inherit.
  void erase(Operation *op);
  /// Replaces a loop or branch by one with more results, once its regions pass them on. A loop
  /// starts them from `inits`. Returns the new op.
  Operation *extend(Operation *op, TypeRange types, ValueRange inits = {});

private:
  void spreadThroughLoop(WhileOp loop);
  void spreadThroughCombiner(Operation *op);

  DenseSet<Value> values;
};

} // namespace cotan::stablehlo
