// Forward mode on whole arrays. What it adds is linear in the tangents, so that reverse mode needs
// only to transpose it, and has the same conventions.
#pragma once

#include "Tensor/Derive/Varied.h"

namespace cotan::stablehlo {

class Tangents {
public:
  explicit Tangents(Arrays b) : b(b) {}

  Arrays b;

  /// Null for zero.
  Value of(Value primal) const { return tangents.lookup(primal); }
  Value orZero(Value primal);
  void set(Value primal, Value tangent);
  /// Puts the tangent of each op of `block` after it.
  void emit(Block &block);

  // In these, null is zero.
  Value add(Value first, Value second);
  /// Zero wherever the tangent is, whatever the factor or the divisor is there.
  Value times(Value tangent, Value factor);
  Value over(Value tangent, Value divisor);
  Value where(Value condition, Value tangent);

  /// Stands for tangents of `op` that cannot be had. That is an error only if they are needed.
  Values unknown(Operation *op, const Twine &cause, const Twine &remedy);
  /// A reduction, a scatter or a map on pairs of a primal and a tangent. `rewrite` may change its
  /// region, where the tangents of the results are returned after them.
  Values throughRegion(Operation *op, function_ref<void(Operation *)> rewrite = nullptr);

private:
  Value scale(Value tangent, Value other, bool divides);
  void emitAll(Block &block);
  Values emit(Operation *op);
  void emitControlFlow(Operation *op);
  Values emitCustom(nn::CustomJvpOp op);
  Values emitTransposed(nn::TransposedOp op);

  Varied varied;
  DenseMap<Value, Value> tangents;
};

// Each gives a tangent, or null, for each result of `op`; none at all if it has no rule for it.
Values pointwiseTangents(Tangents &t, Operation *op);
Values arrayTangents(Tangents &t, Operation *op);
Values solverTangents(Tangents &t, Operation *op);

/// On a reduce_window of pairs: it picks the first pair that wins by this comparison.
constexpr StringLiteral picksAttr = "cotan.picks";

} // namespace cotan::stablehlo
