// Whether a loop can run in lanes, and at what cost.
#pragma once

#include "Analysis/Uniformity.h"
#include "Kernel/Vectorise/Target.h"

namespace cotan {

/// Why `loop` cannot be vectorised; empty if it can.
std::string obstacleToVectors(scf::ForOp loop);

/// As many as fit in a vector of the widest float that `loop` computes with.
int64_t laneCount(scf::ForOp loop, const VectorTarget &target);

/// The size of every access to `alloc`, if they agree. Such memory is interleaved by lane, so that
/// one element of all lanes is one vector.
std::optional<int64_t> interleavedSize(AllocOp alloc);

enum class Pattern : uint8_t {
  /// The same address in every lane.
  Uniform,
  Contiguous,
  Scattered,
};
Pattern patternOf(const Access &access, scf::ForOp loop, const Uniformity &uniformity);

/// Of one whole run of `loop` in `lanes` lanes, in the units of Analysis/Cost.h.
double vectorCost(scf::ForOp loop, int64_t lanes, const VectorTarget &target);

} // namespace cotan
