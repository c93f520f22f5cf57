// Chooses the loops to vectorise, and rewrites each as a loop over whole vectors and one masked
// step for the rest. Each lane keeps its own part of every sum, maximum and the like.
//
// Lanes run each op together, which reorders ops of different iterations. That is legal because
// iterations are independent; accumulates commute, and each is complete before the next begins.
#include "Kernel/Passes.h"

#include "Analysis/Cost.h"
#include "Analysis/Folds.h"
#include "Dialect/Program.h"
#include "Kernel/Vectorise/Lanes.h"
#include "Kernel/Vectorise/Unswitch.h"
#include "Transforms/Report.h"

namespace cotan {
namespace {

/// Accumulates to neighbouring elements, with the distance of each from the lowest, in elements.
using Window = SmallVector<std::pair<AccumulateOp, int32_t>>;

class LoopRewriter {
public:
  LoopRewriter(scf::ForOp loop, int64_t count, const VectorTarget &target)
      : b(loop), loop(loop), uniformity(loop), count(count), target(target) {
    findWindows();
  }

  void run() {
    const Value begin = loop.getLowerBound(), end = loop.getUpperBound(), width = b.integer(count);
    const Value wholeEnd = b.add(begin, b.mul(b.div(tripCount(b, loop), width), width));
    Values state;
    for (const unsigned index : llvm::seq(loop.getNumResults()))
      state.push_back(startOf(index));
    for (const Window &window : windows)
      for (auto [op, distance] : window)
        state.push_back(b.zero(VectorType::get(count, op.getValue().getType())));

    auto whole = b.loop(
        begin, wholeEnd, state,
        [&](Value first, ValueRange carried) { return step(first, {}, carried); }, count);
    // The rest is a loop too, of one iteration at most, so that it is a scope for memory.
    const bool hasRest = !constantOf(end) || constantOf(end) != constantOf(wholeEnd);
    const bool endsInScalars = hasRest && windows.empty() && isMaskingSlow();
    auto rest =
        !hasRest || endsInScalars
            ? whole
            : b.loop(
                  wholeEnd, end, whole.getResults(),
                  [&](Value first, ValueRange carried) {
                    Lanes lanes = lanesAt(first);
                    return step(first, b.less(lanes.laneNumbers(), lanes.splat(b.sub(end, first))),
                                carried);
                  },
                  count);
    if (loop->hasAttr(attr::scoped))
      for (Operation *part : {whole, rest})
        part->setAttr(attr::scoped, b.getUnitAttr());

    Lanes lanes = lanesAt(b.select(b.less(wholeEnd, end), b.add(wholeEnd, width), wholeEnd));
    const ValueRange sums = rest.getResults().take_front(loop.getNumResults());
    addWindows(lanes, rest.getResults().drop_front(sums.size()), /*isLast=*/true);
    Values results;
    for (auto [index, init, sum] : llvm::enumerate(loop.getInitArgs(), sums)) {
      Operation *fold = foldCarriedBy(Loop(loop), index);
      results.push_back(fold ? emitFold(b, fold->getName(), init, foldLanes(fold, sum))
                             : b.sum(init, lanes.horizontalSum(sum)));
    }
    // A tensor program has had its edges split off, and must compile quickly.
    if (!loop->getParentOfType<ModuleOp>()->hasAttr(attr::workspaceBytes))
      unswitch(whole);
    finish(results, endsInScalars ? wholeEnd : Value());
  }

private:
  /// The scalar loop runs from `resume` on, if that is not null.
  void finish(ValueRange results, Value resume) {
    if (!resume) {
      loop->replaceAllUsesWith(results);
      return loop.erase();
    }
    loop.setLowerBound(resume);
    loop.getInitArgsMutable().assign(results);
    loop->setAttr(attr::fallback, b.getUnitAttr());
  }

  /// Without mask registers, each lane of a masked gather or scatter is a branch.
  bool isMaskingSlow() const {
    return !target.hasMaskRegisters && llvm::any_of(accessesOf(loop), [&](const Access &access) {
      return patternOf(access, loop, uniformity) == Pattern::Scattered;
    });
  }

  Lanes lanesAt(Value first, Value mask = {}) {
    return {b, loop, uniformity, target, count, first, mask};
  }

  Value startOf(unsigned index) {
    const auto type = VectorType::get(count, loop.getResult(index).getType());
    Operation *fold = foldCarriedBy(Loop(loop), index);
    if (!fold)
      return b.zero(type);
    const Attribute neutral = *arith::getNeutralElement(fold);
    return arith::ConstantOp::create(b, DenseElementsAttr::get(type, neutral));
  }

  Value foldLanes(Operation *fold, Value lanes) {
    for (auto half = static_cast<int32_t>(count / 2); half > 0; half /= 2) {
      const auto from = [&](int32_t first) {
        return LLVM::ShuffleVectorOp::create(b, lanes, lanes,
                                             llvm::to_vector(llvm::seq(first, first + half)));
      };
      const Value low = from(0);
      lanes = emitFold(b, fold->getName(), low, from(half));
    }
    return LLVM::ExtractElementOp::create(b, lanes, b.integer(0));
  }

  void findWindows() {
    llvm::MapVector<Attribute, SmallVector<AccumulateOp>> groups;
    for (AccumulateOp op : loop.getBody()->getOps<AccumulateOp>())
      if (const Attribute key = op->getAttr(attr::window))
        groups[key].push_back(op);
    for (auto &[key, members] : groups) {
      const Access lowest = accessOf(members.front());
      const Address start = Address::of(lowest.address);
      if (!AffineAddress::of(lowest, loop) ||
          patternOf(lowest, loop, uniformity) != Pattern::Contiguous)
        continue;
      Window &window = windows.emplace_back();
      for (AccumulateOp op : members)
        if (const auto bytes = start.distanceTo(Address::of(op.getAddress()));
            bytes && *bytes >= 0 && *bytes <= count * lowest.size) {
          window.emplace_back(op, *bytes / lowest.size);
          gathered.insert(op);
        }
    }
  }

  /// Adds to each element what its lane and the lanes before it contribute, those of the previous
  /// step being `previous`. Returns the contributions of this step, which are zero after the last.
  Values addWindows(Lanes &lanes, ValueRange previous, bool isLast) {
    Values current;
    for (const Window &window : windows) {
      const Type type = previous[current.size()].getType();
      Value total = b.zero(type);
      for (auto [op, distance] : window) {
        const Value before = previous[current.size()];
        current.push_back(isLast ? b.zero(type) : lanes.masked(lanes.vector(op.getValue())));
        const auto start = static_cast<int32_t>(count - distance);
        const auto shift = llvm::to_vector(llvm::seq(start, start + static_cast<int32_t>(count)));
        total = b.sum(total, LLVM::ShuffleVectorOp::create(b, before, current.back(), shift));
      }
      AccumulateOp lowest = window.front().first;
      const Access access = accessOf(lowest);
      lanes.addContiguous(total, lanes.firstAddress(access), b.isNonzero(total),
                          llvm::MinAlign(lowest.getAlignment(), access.size));
    }
    return current;
  }

  Values step(Value first, Value mask, ValueRange carried) {
    Lanes lanes = lanesAt(first, mask);
    const Loop view(loop);
    for (const auto [argument, sum] : llvm::zip(view.arguments(), carried))
      lanes.setVector(argument, sum);
    lanes.emit(view.body(), gathered);
    Values next;
    for (const auto [yield, sum] : llvm::zip(view.yields(), carried))
      next.push_back(b.select(mask, lanes.vector(yield), sum));
    next.append(addWindows(lanes, carried.drop_front(next.size()), /*isLast=*/false));
    return next;
  }

  Builder b;
  scf::ForOp loop;
  Uniformity uniformity;
  int64_t count;
  const VectorTarget &target;
  SmallVector<Window> windows;
  DenseSet<Operation *> gathered;
};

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
  for (const scf::ForOp loop : chooser.chosen) {
    auto vectors = loop->getAttrOfType<IntegerAttr>(attr::vectors);
    LoopRewriter(loop, laneCount(loop, target) * (vectors ? vectors.getInt() : 1), target).run();
  }
  return success();
}

} // namespace cotan
