// Cuts the iterations of a loop over pointers into chunks, so that threads can take them although
// the loop carries more than sums. The chunks leave their results in memory, to be combined in
// order, so nothing depends on the number of threads.
#pragma once

#include "Analysis/Access.h"

namespace cotan {

/// The number of iterations if it is constant and the counter starts at 0, or else 0.
int64_t constantTrips(scf::ForOp loop);
/// Of all the iterations, in additions.
double totalWork(scf::ForOp loop);

/// A scalar for each chunk.
class Partials {
public:
  Partials(Builder &b, Type type, int64_t count);
  Value load(Builder &b, Value chunk) const;
  void store(Builder &b, Value value, Value chunk) const;

private:
  Value at(Builder &b, Value chunk) const;

  Type type;
  Value memory;
};

/// A reduction that a loop carries, apart from its loop.
class Combiner {
public:
  Combiner(scf::ForOp loop, unsigned index);
  bool isSum() const { return !fold; }
  Value neutral(Builder &b) const;
  Value combine(Builder &b, Value x, Value y) const;
  /// Of `start` and all the partials.
  Value total(Builder &b, Value start, const Partials &partials, int64_t count) const;

private:
  Type type;
  std::optional<OperationName> fold;
  TypedAttr identity;
};

struct Chunks {
  int64_t count, trips;
  bool onThreads;

  /// As many as leave each enough to do; `trips` is constant.
  static Chunks of(scf::ForOp loop, bool onThreads);

  /// An independent loop over the chunks, which may carry sums.
  scf::ForOp emit(Builder &b, ValueRange sums,
                  function_ref<Values(Value chunk, ValueRange sums)> body) const;
  /// Moves `loop` to `b`, where it runs only the iterations of `chunk`.
  void confine(Builder &b, scf::ForOp loop, Value chunk) const;
  /// What `reduction`, a loop that carries one value, gives for each chunk. Moves the loop.
  Partials reduce(Builder &b, scf::ForOp reduction) const;
};

} // namespace cotan
