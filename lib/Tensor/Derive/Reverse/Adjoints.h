// Reverse mode on whole arrays: the transpose of the linear part of a forward derivative.
#pragma once

#include "Dialect/StableHLO/Settings.h"
#include "Tensor/Derive/Varied.h"

namespace cotan::stablehlo {

class Adjoints {
public:
  Adjoints(Arrays b, int64_t tapeBytes) : b(b), tapeBytes(tapeBytes) {}

  Arrays b;
  /// The values that depend on the tangents. They are never computed.
  Varied linear;
  const int64_t tapeBytes;

  /// Null for zero.
  Value of(Value value) const { return adjoints.lookup(value); }
  Value orZero(Value value);
  /// Does nothing unless `value` is linear. `more` is called only if it is.
  void add(Value value, function_ref<Value()> more);
  void add(Value value, Value more);
  /// For an adjoint that has been made from the last in place.
  void set(Value value, Value adjoint) { adjoints[value] = adjoint; }

  /// Emits the adjoints of `ops`, last first. Loops among them may be replaced by longer ones.
  void emit(ArrayRef<Operation *> ops);
  void emit(Block &block);
  /// Copies the ops of `block` here, and emits their adjoints for `seeds` of what it returns.
  void emitCopy(Block &block, IRMapping mapping, ValueRange seeds);
  /// Runs `body` with no adjoints yet, as for the inside of a region.
  Values inScope(function_ref<Values()> body);
  /// The linear values that the regions of `op` use from outside.
  Values capturedBy(Operation *op) const;

  bool hasFailed() const { return failed; }

private:
  void emit(Operation *op, ValueRange seeds);
  void emitBranch(Operation *op, ValueRange seeds);
  void emitTransposed(nn::TransposedOp op, ValueRange seeds);
  void emitKernel(Operation *op, ValueRange seeds);
  void expandRules(nn::TransposedOp kernel);

  DenseMap<Value, Value> adjoints;
  bool failed = false;
};

// Each says whether it has a rule for `op`, and emits nothing if not. Null seeds are zero.
bool arithmeticAdjoints(Adjoints &a, Operation *op, Value seed);
bool movementAdjoints(Adjoints &a, Operation *op, Value seed);
bool productAdjoints(Adjoints &a, Operation *op, Value seed);
bool loopAdjoints(Adjoints &a, WhileOp loop, ValueRange seeds);

/// Whether the body is linear, and in ops that all have transposes. That of a rule which clips its
/// gradient is not, nor is one that is there for the engine.
bool isPlainRule(nn::TransposedOp rule);

/// The padding under which windows that move by the old dilation, over `count` results that are
/// spread by the old stride, meet each of `size` elements.
std::array<int64_t, 2> transposedPadding(int64_t size, int64_t dilation, int64_t low, int64_t reach,
                                         int64_t count, int64_t stride);

} // namespace cotan::stablehlo
