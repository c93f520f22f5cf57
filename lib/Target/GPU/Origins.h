// Which memory each pointer of a kernel is in. A shader must name that at each access.
#pragma once

#include "Dialect/Items.h"

namespace cotan {

class Origins {
public:
  struct Origin {
    enum Kind : uint8_t { Binding, Local, Private, Constant } kind;
    /// What starts it: an argument, the load of an array, an allocation or an address.
    Value value;
    /// The number of a binding.
    int64_t binding = 0;
  };

  explicit Origins(func::FuncOp main);

  ArrayRef<Origin> all() const { return origins; }
  /// Indices into `all`.
  SmallVector<unsigned> of(Value pointer) const;
  /// Whether it has been through memory or an integer, and so may be in any, or none.
  bool isUnknown(Value pointer) const { return unknown.contains(pointer); }

private:
  void add(Origin origin);
  void flow(Value from, Value to);
  bool flowThroughMemory(LLVM::LoadOp load);
  void visit(Operation *op);

  SmallVector<Origin> origins;
  DenseMap<Value, llvm::SmallSetVector<unsigned, 2>> sets;
  DenseSet<Value> unknown, starts;
  bool changed = false;
};

/// The address of a load, store, accumulate or atomic; null for other ops.
Value addressOf(Operation *op);

} // namespace cotan
