// Rewrites a loop as one over whole vectors, and masked steps for the rest. Each lane keeps its own
// part of every sum, maximum and the like.
//
// Lanes run each op together, which reorders ops of different iterations. That is legal because
// iterations are independent; accumulates commute, and each is complete before the next begins.
#include "Kernel/Vectorise/Rewrite.h"

#include "Analysis/Cost.h"
#include "Analysis/Folds.h"
#include "Dialect/Program.h"
#include "Kernel/Vectorise/Edges.h"
#include "Kernel/Vectorise/Lanes.h"
#include "Kernel/Vectorise/Unswitch.h"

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
    const Value begin = loop.getLowerBound(), end = loop.getUpperBound();
    Values state;
    for (const unsigned index : llvm::seq(loop.getNumResults()))
      state.push_back(startOf(index));
    for (const Window &window : windows)
      for (auto [op, distance] : window)
        state.push_back(b.zero(VectorType::get(count, op.getValue().getType())));

    const Edges edges = isTensorProgram(loop) || isScattered() ? Edges() : Edges::of(loop);
    const bool endsInScalars = windows.empty() && edges.ends.empty() && isMaskingSlow();
    hasHead = !isTensorProgram(loop) && (edges.head > 0 || !windows.empty());
    Value first = begin;
    if (hasHead) {
      first = wholeUpTo(b.min(b.add(begin, b.integer(edges.headIn(count))), end));
      state = steps(begin, first, state, Part::Head).getResults();
    }
    const Value last = wholeUpTo(edges.emitEnd(b, first, end));
    outcomes = edges.outcomes;
    scf::ForOp middle = steps(first, last, state, Part::Middle);
    state = middle.getResults();
    const bool hasRest = !constantOf(end) || constantOf(end) != constantOf(last);
    // It is a loop even if it has one iteration at most, so that it is a scope for memory.
    if (hasRest && !endsInScalars)
      state = steps(last, end, state, Part::Rest).getResults();
    finish(state, hasRest && endsInScalars ? last : Value());
    if (!isTensorProgram(middle))
      unswitch(middle);
  }

private:
  /// Only the rest is masked, and only the middle is clear of the edges.
  enum class Part : uint8_t { Head, Middle, Rest };

  /// The last place up to `limit` where a step begins.
  Value wholeUpTo(Value limit) {
    const Value begin = loop.getLowerBound(), width = b.integer(count);
    const Value trips = b.max(b.sub(limit, begin), b.integer(0));
    return b.add(begin, b.mul(b.div(trips, width), width));
  }

  scf::ForOp steps(Value begin, Value end, ValueRange state, Part part) {
    const auto body = [&](Value first, ValueRange carried) {
      Value mask;
      if (Lanes lanes = lanesAt(first); part == Part::Rest)
        mask = b.less(lanes.laneNumbers(), lanes.splat(b.sub(end, first)));
      return step(first, mask, carried, part);
    };
    auto made = b.loop(begin, end, state, body, count);
    if (loop->hasAttr(attr::scoped))
      made->setAttr(attr::scoped, b.getUnitAttr());
    return made;
  }

  /// The scalar loop runs from `resume` on, if that is not null.
  void finish(ValueRange state, Value resume) {
    Lanes lanes = lanesAt(wholeUpTo(b.add(loop.getUpperBound(), b.integer(count - 1))));
    const ValueRange sums = state.take_front(loop.getNumResults());
    addWindows(lanes, state.drop_front(sums.size()), /*isLast=*/true, /*isInside=*/false);
    Values results;
    for (auto [index, init, sum] : llvm::enumerate(loop.getInitArgs(), sums)) {
      Operation *fold = foldCarriedBy(Loop(loop), index);
      results.push_back(fold ? emitFold(b, fold->getName(), init, foldLanes(fold, sum))
                             : b.sum(init, lanes.horizontalSum(sum)));
    }
    if (!resume) {
      loop->replaceAllUsesWith(results);
      return loop.erase();
    }
    loop.setLowerBound(resume);
    loop.getInitArgsMutable().assign(results);
    loop->setAttr(attr::fallback, b.getUnitAttr());
  }

  bool isScattered() const {
    return llvm::any_of(accessesOf(loop), [&](const Access &access) {
      return patternOf(access, loop, uniformity) == Pattern::Scattered;
    });
  }

  /// Without mask registers, each lane of a masked gather or scatter is a branch, and a masked
  /// store costs more than a few short iterations.
  bool isMaskingSlow() {
    constexpr double shortBody = 24;
    const bool isShort = !isTensorProgram(loop) && workOf(loop.getBody()) <= shortBody;
    return !target.hasMaskRegisters &&
           (isScattered() || (isShort && holds(loop, llvm::IsaPred<LLVM::StoreOp, AccumulateOp>)));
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
  Values addWindows(Lanes &lanes, ValueRange previous, bool isLast, bool isInside) {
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
      // Between two whole steps, a member that always runs has shown that the elements exist.
      const bool isDense =
          isInside && llvm::any_of(window, [](auto member) { return !member.first.getSparse(); });
      lanes.addContiguous(total, lanes.firstAddress(access), isDense ? Value() : b.isNonzero(total),
                          llvm::MinAlign(lowest.getAlignment(), access.size));
    }
    return current;
  }

  Values step(Value first, Value mask, ValueRange carried, Part part) {
    Lanes lanes = lanesAt(first, mask);
    DenseSet<Operation *> skipped = gathered;
    for (const auto [test, outcome] : part == Part::Middle ? outcomes : Edges::Outcomes()) {
      lanes.setVector(test, b.integer(outcome, lanes.vectorOf(test.getType())));
      skipped.insert(test.getDefiningOp());
    }
    const Loop view(loop);
    for (const auto [argument, sum] : llvm::zip(view.arguments(), carried))
      lanes.setVector(argument, sum);
    lanes.emit(view.body(), skipped);
    Values next;
    for (const auto [yield, sum] : llvm::zip(view.yields(), carried))
      next.push_back(b.select(mask, lanes.vector(yield), sum));
    next.append(addWindows(lanes, carried.drop_front(next.size()), /*isLast=*/false,
                           hasHead && part == Part::Middle));
    return next;
  }

  Builder b;
  scf::ForOp loop;
  Uniformity uniformity;
  int64_t count;
  const VectorTarget &target;
  SmallVector<Window> windows;
  DenseSet<Operation *> gathered;
  Edges::Outcomes outcomes;
  bool hasHead = false;
};

} // namespace

void rewriteInVectors(scf::ForOp loop, int64_t count, const VectorTarget &target) {
  LoopRewriter(loop, count, target).run();
}

bool isTensorProgram(Operation *op) {
  return op->getParentOfType<ModuleOp>()->hasAttr(attr::workspaceBytes);
}

} // namespace cotan
