// The passes from StableHLO to loops over pointers. Each file opens with what its pass does.
#pragma once

#include "Dialect/Cotan.h"
#include "Dialect/Program.h"

namespace cotan {

namespace attr {
/// On a nest: the dimension, counted back from the last, that runs in blocks with the last.
constexpr StringLiteral blocked = "nest.blocked";
/// On a loop that the program has as a while.
constexpr StringLiteral written = "cotan.written";
/// On a map: why fusion has kept it.
constexpr StringLiteral kept = "nest.kept";
} // namespace attr

// Dispatch.
LogicalResult lowerToNests(ModuleOp module);
struct FusionLimits {
  /// The work per element that may be done again to save a tensor, in additions.
  int64_t repeatedWork;
  /// A body with more ops than this takes in no more arithmetic.
  int64_t bodySize;
};
LogicalResult fuse(ModuleOp module, FusionLimits limits);
LogicalResult explainFusion(ModuleOp module);
LogicalResult raiseLoops(ModuleOp module);
/// Replaces each inner module that it can by one with a function `gradient`, in nests. `raise`
/// takes a module from StableHLO to raised nests.
LogicalResult gatherTransposes(ModuleOp module, function_ref<LogicalResult(ModuleOp)> raise);
struct ScheduleLimits {
  /// The least work that is worth threads, in additions.
  int64_t threadedWork;
  /// The rows of a product that are run against each panel in turn take about this much cache.
  int64_t blockBytes;
};
LogicalResult schedule(ModuleOp module, ScheduleLimits limits);
/// The part of a schedule that suits loops which will be reversed.
LogicalResult chooseThreads(ModuleOp module, int64_t threadedWork);

// Memory.
LogicalResult bufferise(ModuleOp module);
/// A thread's own buffers take at most `stackBytes` in each nest.
LogicalResult chooseMemorySpaces(ModuleOp module, int64_t stackBytes);
/// Rows whose length is a multiple of `conflictBytes` are padded; 0 for none.
LogicalResult chooseLayouts(ModuleOp module, int64_t conflictBytes);

// Kernel.
/// Nests with less than `leastWork` stay where they are.
LogicalResult outlineKernels(ModuleOp module, int64_t leastWork);
/// A loop is split into at most `mostPieces`.
LogicalResult kernelise(ModuleOp module, int64_t mostPieces);

// Target.
LogicalResult legaliseTypes(ModuleOp module);
LogicalResult legaliseForCPU(ModuleOp module);
LogicalResult parallelise(ModuleOp module, int64_t threadedWork);
LogicalResult linkTransposes(ModuleOp module);

} // namespace cotan
