// What one operand of a linear nest contributes to one of its results, in one iteration.
#pragma once

#include "Dialect/Nest/Nest.h"

#include "mlir/IR/IRMapping.h"

namespace cotan {

/// Null stands for zero.
Value addTerms(Builder &b, Value x, Value y);

/// The values of a function on nests that depend on its tangents.
class Tangents {
public:
  /// None unless they pass only through maps, sums and branches, with no conversion.
  static std::optional<Tangents> of(Block &body, ValueRange arguments);

  bool has(Value value) const { return values.contains(value); }
  bool hasAny(ValueRange some) const {
    return llvm::any_of(some, [&](Value value) { return has(value); });
  }

private:
  bool spread(Block &block);
  bool spread(Operation *op);
  bool spreadThroughRegions(Operation *op);

  DenseSet<Value> values;
};

/// Copies a nest with `seed` in place of the operand `source`, and zero for all other tangents. A
/// linear map between two scalars is its own transpose, so that gives the operand's adjoint.
class Path {
public:
  /// `primals` has the values from outside the nest, and the counters around `source`. With
  /// `isSummed`, a product of the seed and an element is left fit for a contraction.
  Path(Builder &b, const Tangents &tangents, IRMapping &primals, OpOperand *source = nullptr,
       Value seed = {}, bool isSummed = false)
      : b(b), tangents(tangents), primals(primals), source(source), seed(seed), isSummed(isSummed) {
  }

  void emit(Operation *op);
  /// Of a tangent that has been emitted, or of an element of a map. Null for zero.
  Value valueOf(Value tangent) const { return live.lookup(tangent); }

private:
  Value valueOf(OpOperand &use) const { return &use == source ? seed : valueOf(use.get()); }
  Value orZero(OpOperand &use);
  bool reaches(Operation *op) const;
  /// Returns what the terminator of `block` takes.
  MutableArrayRef<OpOperand> emit(Block &block);
  void emitBranch(scf::IfOp branch);
  void emitSum(scf::ForOp loop);
  Value emitArithmetic(Operation *op);
  Value emitProduct(Operation *op);

  Builder &b;
  const Tangents &tangents;
  IRMapping &primals;
  OpOperand *source;
  Value seed;
  bool isSummed;
  DenseMap<Value, Value> live;
};

} // namespace cotan
