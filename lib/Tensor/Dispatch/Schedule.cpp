// Decides how each kernel runs: in tiles if it is a product, on threads if it has enough work, and
// with several vectors at once where a sum would otherwise wait for each addition.
//
// The elements of a map are independent, so any order is legal. The choices are attributes, which
// the kernel stage carries out; only tiles and chunks, which need tensors of their own, are
// rewrites.
#include "Tensor/Passes.h"

#include "Analysis/Sums.h"
#include "Dialect/Items.h"
#include "Kernel/Passes.h"
#include "Tensor/Dispatch/Locality.h"
#include "Tensor/Dispatch/Tiles.h"
#include "Tensor/Indices/Tidy.h"
#include "Tensor/Indices/Work.h"

namespace cotan {

static bool isKernel(Operation *op) {
  return isa<nest::MapOp, nest::ForallOp>(op) ||
         (op->hasAttr(attr::independent) && isa<scf::ForOp>(op));
}

/// A loop with no loop inside, or the last dimension of a nest, and its number of iterations.
static void interleave(Operation *op, double trips, int64_t vectorBits) {
  const auto lanes = static_cast<double>(vectorBits) / 32;
  const int64_t vectors = trips >= 8 * lanes ? 4 : trips >= 4 * lanes ? 2 : 1;
  if (vectors > 1)
    op->setAttr(attr::vectors, OpBuilder(op).getI64IntegerAttr(vectors));
}

static bool hasCheapSteps(scf::ForOp loop) {
  constexpr double cheapStep = 24;
  return workOfNest(loop) <= cheapStep * estimatedTrips(Loop(loop));
}

/// Sums that are long chains of cheap steps run at the latency of one addition.
static void interleaveSums(Operation *kernel, int64_t vectorBits) {
  kernel->walk([&](scf::ForOp loop) {
    if (loop.getNumResults() != 1 || !hasCheapSteps(loop))
      return;
    interleave(loop, estimatedTrips(Loop(loop)), vectorBits);
    if (!domainOf(kernel).empty())
      interleave(kernel, static_cast<double>(domainOf(kernel).back()), vectorBits);
  });
}

static bool isWorthThreads(Operation *kernel, ScheduleLimits limits) {
  return workOfNest(kernel) >= static_cast<double>(limits.threadedWork) &&
         (!Loop(kernel) || carriesOnlyFreeSums(Loop(kernel)));
}

static void scheduleKernel(Operation *kernel, ScheduleLimits limits, int64_t vectorBits) {
  const bool wantsThreads = isWorthThreads(kernel, limits);
  InFlightDiagnostic remark = emitRemark(kernel->getLoc()) << "schedule: ";
  auto map = dyn_cast<nest::MapOp>(kernel);
  remark << (map            ? describeArray(map.getResult(0))
             : Loop(kernel) ? "a reduction"
                            : "an update")
         << (wantsThreads ? " runs on threads" : " runs on one thread");
  if (const auto tiling = map ? Tiling::plan(map, vectorBits, limits.blockBytes) : std::nullopt) {
    remark << ", in tiles of " << tiling->height << "x" << tiling->width << " along dimension "
           << tiling->columns.back() << (tiling->packs ? ", from packed panels" : "");
    kernel = applyTiling(*tiling);
  } else if (const auto dimension = map ? transposedDimension(map) : std::nullopt) {
    remark << ", in blocks of dimension " << *dimension << " and the last";
    map->setAttr(attr::blocked,
                 OpBuilder(map).getI64IntegerAttr(std::ssize(domainOf(map)) - 1 - *dimension));
  } else {
    interleaveSums(kernel, vectorBits);
  }
  if (wantsThreads)
    kernel->setAttr(attr::threads, UnitAttr::get(kernel->getContext()));
}

LogicalResult chooseThreads(ModuleOp module, int64_t threadedWork) {
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isKernel(op))
      return WalkResult::advance();
    if (isWorthThreads(op, {threadedWork, 0}))
      op->setAttr(attr::threads, UnitAttr::get(op->getContext()));
    return WalkResult::skip();
  });
  return success();
}

LogicalResult schedule(ModuleOp module, ScheduleLimits limits) {
  auto bits = module->getAttrOfType<IntegerAttr>(attr::vectorBits);
  const auto scheduleAll = [&](function_ref<bool(Operation *)> isDue) {
    SmallVector<Operation *> kernels;
    module.walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (!isKernel(op))
        return WalkResult::advance();
      kernels.push_back(op);
      return WalkResult::skip();
    });
    for (Operation *kernel : llvm::make_filter_range(kernels, isDue))
      scheduleKernel(kernel, limits, bits ? bits.getInt() : 0);
  };
  module.walk([](nest::MapOp map) {
    if (const int64_t chunk = chunkOfSum(map))
      emitRemark(map.getLoc()) << "schedule: the sum of " << describeArray(map.getResult(0))
                               << " is taken in " << domainOf(splitSum(map, chunk)).front()
                               << " chunks";
  });
  // Tiles, blocks and vectors are for the registers and caches of a CPU.
  if (module->hasAttr(items::forGpus)) {
    tidyNests(module);
    return chooseThreads(module, limits.threadedWork);
  }
  SmallVector<scf::ForOp> loops;
  module.walk([&](scf::ForOp loop) { loops.push_back(loop); });
  for (scf::ForOp sum : loops)
    if (const nest::MapOp partner = partnerOf(sum)) {
      emitRemark(sum.getLoc()) << "schedule: a sum is taken row by row, with its neighbour";
      sumRowsFirst(sum, partner);
    }
  // The program's own loops may yet turn out to be reductions.
  module.walk([&](scf::ForOp loop) {
    if (loop->hasAttr(attr::written) && constantOf(loop.getUpperBound()) && hasCheapSteps(loop) &&
        loop.getNumResults() > 0 && llvm::none_of(loop.getResultTypes(), llvm::IsaPred<ShapedType>))
      interleave(loop, estimatedTrips(Loop(loop)), bits ? bits.getInt() : 0);
  });
  scheduleAll([](Operation *) { return true; });
  scheduleAll([](Operation *op) { return op->hasAttr(attr::packed); });
  tidyNests(module);
  return success();
}

} // namespace cotan
