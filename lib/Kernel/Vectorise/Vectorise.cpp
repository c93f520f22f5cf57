// Chooses the loops to vectorise: of each nest, the one that makes it cheapest.
#include "Kernel/Passes.h"

#include "Analysis/Cost.h"
#include "Kernel/Vectorise/Legality.h"
#include "Kernel/Vectorise/Rewrite.h"
#include "Transforms/Report.h"

namespace cotan {
namespace {

class Chooser {
public:
  explicit Chooser(const VectorTarget &target) : target(target) {}

  /// The cost of `op`, once, with the best choice of loops in it.
  double choose(Operation *op) {
    if (op->hasAttr(attr::fallback))
      return 0;
    const size_t before = chosen.size();
    double cost = 0;
    for (Region &region : op->getRegions())
      for (Operation &nested : region.getOps())
        cost += choose(&nested);
    if (!Loop(op))
      return cost + costOf(op);
    cost = (cost + 1) * estimatedTrips(Loop(op));
    auto loop = dyn_cast<scf::ForOp>(op);
    std::string &reason = reasons[op];
    reason =
        loop ? obstacleToVectors(loop) : "its number of iterations is not known when it starts";
    if (!reason.empty())
      return cost;
    const double own = vectorCost(loop, laneCount(loop, target), target);
    // An outer loop multiplies the state that must stay in registers and cache, so it must win
    // clearly.
    constexpr double outerMargin = 0.8;
    if (own >= cost * (chosen.size() > before ? outerMargin : 1)) {
      reason =
          chosen.size() > before ? "an inner loop is the better choice" : "scalar code is cheaper";
      return cost;
    }
    chosen.truncate(before);
    chosen.push_back(loop);
    return own;
  }

  void explain() const {
    const DenseSet<Operation *> vectorised(chosen.begin(), chosen.end());
    for (const auto &[loop, reason] : reasons) {
      // Loops that this stage made have no role, and no line of their own.
      if (!loop->hasAttr(attr::role))
        continue;
      Operation *outer = loop;
      while (outer && !vectorised.contains(outer))
        outer = outer->getParentOp();
      if (outer == loop)
        remarkOn(loop,
                 "vectorised, with " + Twine(laneCount(cast<scf::ForOp>(loop), target)) + " lanes");
      else
        remarkOn(loop, outer ? "vectorised along an enclosing loop" : "not vectorised: " + reason);
    }
  }

  SmallVector<scf::ForOp> chosen;

private:
  const VectorTarget &target;
  llvm::MapVector<Operation *, std::string> reasons;
};

/// A long chain through a root or a quotient leaves the processor idle, unless two run together.
int64_t vectorsAtOnce(scf::ForOp loop, const VectorTarget &target) {
  if (auto vectors = loop->getAttrOfType<IntegerAttr>(attr::vectors))
    return vectors.getInt();
  constexpr int64_t fewestSteps = 8, mostWork = 400;
  const auto trips = constantOf(loop.getLowerBound()) == 0 ? constantOf(loop.getUpperBound()) : 0;
  const int64_t lanes = 2 * laneCount(loop, target);
  return !isTensorProgram(loop) && trips >= fewestSteps * lanes && *trips % lanes == 0 &&
                 workOf(loop.getBody()) <= mostWork &&
                 holds(loop, llvm::IsaPred<math::SqrtOp, arith::DivFOp>)
             ? 2
             : 1;
}

} // namespace

LogicalResult vectorise(ModuleOp module) {
  const VectorTarget target(module);
  if (target.bits < 128) {
    module.walk([](Operation *op) {
      if (Loop(op) && op->hasAttr(attr::role))
        remarkOn(op, "not vectorised: optimisation is off, or the target has no vectors");
    });
    return success();
  }
  Chooser chooser(target);
  chooser.choose(module);
  chooser.explain();
  for (const scf::ForOp loop : chooser.chosen)
    rewriteInVectors(loop, laneCount(loop, target) * vectorsAtOnce(loop, target), target);
  return success();
}

} // namespace cotan
