// What it takes to compute some values of a block again.
#pragma once

#include "Dialect/Loop.h"

namespace cotan {

/// A set of ops and values that is closed under need. Of a loop or branch it holds only the
/// results and inner ops that are needed; with a cotan.alloc, it holds the writes to that memory.
class Slice {
public:
  /// Values from outside `scope`, and those that `isGiven` accepts, become inputs.
  explicit Slice(Block *scope, std::function<bool(Value)> isGiven = nullptr)
      : scope(scope), isGiven(std::move(isGiven)) {}

  void add(Value value);
  void add(Operation *op);
  /// Adds `value` even if it is given.
  void addDefinition(Value value);

  bool contains(Operation *op) const { return ops.contains(op); }
  bool contains(Value value) const { return values.contains(value); }
  ArrayRef<Operation *> operations() const { return ops.getArrayRef(); }
  ArrayRef<Value> inputs() const { return given.getArrayRef(); }

  /// Emits a copy of the slice, in the original order.
  void clone(Builder &b, IRMapping &mapping) const { cloneBlock(*scope, b, mapping); }

private:
  void need(Value value);
  void need(Operation *op);
  void visit(Value value);
  void visit(Operation *op);
  void drain();
  bool inScope(Block *block) const;
  void cloneBlock(Block &block, Builder &b, IRMapping &mapping) const;
  void cloneStructured(Operation *op, Builder &b, IRMapping &mapping) const;

  Block *scope;
  std::function<bool(Value)> isGiven;
  SetVector<Operation *> ops;
  DenseSet<Value> values;
  SetVector<Value> given;
  SmallVector<llvm::PointerUnion<Value, Operation *>> pending;
};

} // namespace cotan
