// Which values of a loop are the same in every iteration, and so in every lane of a vector.
#pragma once

#include "Analysis/Access.h"

namespace cotan {

class Uniformity {
public:
  /// The accesses of `loop` must be independent across iterations.
  explicit Uniformity(scf::ForOp loop);

  bool isUniform(Value value) const { return !varying.contains(value); }
  /// Whether all lanes go through the regions of an inner loop or branch together.
  bool hasUniformControl(Operation *op) const;

  /// An address that is `start` plus `stride` bytes for each iteration of the loop.
  struct Linear {
    /// In terms of uniform values. The base may also be memory that each iteration allocates.
    Address start;
    int64_t stride;
  };
  std::optional<Linear> linearAddress(Value address) const;

private:
  bool visit(Operation *op);

  scf::ForOp loop;
  DenseSet<Value> varying;
};

} // namespace cotan
