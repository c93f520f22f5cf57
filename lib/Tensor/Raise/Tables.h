// Arrays that a loop only adds to, at any indices: histograms, and the gradients of reads.
#pragma once

#include "Tensor/Raise/Chunks.h"

namespace cotan {

class Table {
public:
  /// The table that `store` writes, if `accesses`, those of `loop`, do nothing but add to it.
  static std::optional<Table> of(const Access &store, ArrayRef<Access> accesses, scf::ForOp loop);

  bool isTouchedBy(const Access &access) const { return mayAlias(places, access.places); }
  bool holdsFloats() const { return isa<FloatType>(type); }

  /// Whether its additions are of floats, at addresses that are linear in the counters.
  bool isRegular(scf::ForOp loop) const;
  /// Turns them into accumulates, which the passes for adjoints put in vectors and on threads.
  void accumulate() const;

  /// Of one copy; 0 if that is not known.
  int64_t bytes() const;
  int64_t count() const { return bytes() / sizeOf(type); }
  /// Makes the additions go to `copy`, which is cleared at `b`.
  void redirect(Builder &b, Value copy) const;
  /// Adds `copy` to the table.
  void merge(Builder &b, Value copy) const;

private:
  struct Addition {
    Operation *load, *add, *store;
  };
  void forEachElement(Builder &b, function_ref<void(Value offset)> body) const;

  SmallVector<Addition, 2> additions;
  Value base;
  Type type;
  ArrayAttr places;
};

} // namespace cotan
