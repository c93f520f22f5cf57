// Separates the interior of a loop from its edges.
//
//   for %i in 0..n { if %i < n - 1 { A } else { B } }   =>   for %i in 0..n - 1 { A }
//                                                            for %i in n - 1..n { B }
//
// The pieces run in order, so this is always legal. Only loops with no long loop inside are split:
// there a test becomes masks and gathers, while in an outer loop it is a cheap branch.
#include "Tensor/Indices/Ranges.h"
#include "Tensor/Indices/Tidy.h"

#include <set>

namespace cotan {

static constexpr int64_t shortLoop = 16, shortestSplit = 6;

static std::optional<int64_t> tripsOf(scf::ForOp loop) {
  return constantOf(loop.getLowerBound()) == 0 ? constantOf(loop.getUpperBound()) : std::nullopt;
}

/// The differences of its two operands at which `op` starts to do something else.
static SmallVector<int64_t, 2> thresholdsOf(Operation *op) {
  if (isa<arith::MinSIOp, arith::MaxSIOp>(op))
    return {constantOf(op->getOperand(1)) > 0 ? 1 : 0};
  // An index that wraps around does so at 0 and at the divisor.
  if (isa<arith::RemSIOp, arith::RemUIOp>(op) && constantOf(op->getOperand(1)) > 0)
    return {-*constantOf(op->getOperand(1)), 0};
  auto compare = dyn_cast<arith::CmpIOp>(op);
  if (!compare)
    return {};
  using enum arith::CmpIPredicate;
  if (llvm::is_contained({eq, ne}, compare.getPredicate()))
    return {0, 1};
  return {llvm::is_contained({sle, sgt, ule, ugt}, compare.getPredicate()) ? 1 : 0};
}

static std::set<int64_t> findCuts(scf::ForOp loop, int64_t trips) {
  std::set<int64_t> cuts{0, trips};
  Ranges ranges;
  loop.getBody()->walk([&](Operation *op) {
    for (const int64_t threshold : thresholdsOf(op)) {
      Polynomial difference = Polynomial::of(op->getOperand(0)) -
                              Polynomial::of(op->getOperand(1)) - Polynomial(threshold);
      if (difference.coefficient(loop.getInductionVar()).asConstant() < 0)
        difference = Polynomial(-1) - difference;
      const auto slope = difference.coefficient(loop.getInductionVar()).asConstant();
      const auto rest = ranges.of(difference.without(loop.getInductionVar()));
      if (slope.value_or(0) <= 0 || !rest || (rest->high - rest->low) / *slope > trips / 4)
        continue;
      for (const int64_t end : {rest->low, rest->high})
        cuts.insert(std::clamp<int64_t>(llvm::divideCeilSigned(-end, *slope), 0, trips));
    }
  });
  return cuts;
}

/// Joins the shortest neighbours until few enough pieces are left.
static SmallVector<int64_t> keepLongest(const std::set<int64_t> &all, int64_t mostPieces) {
  SmallVector<int64_t> cuts(all.begin(), all.end());
  while (cuts.size() > 2) {
    const auto joined = [&](size_t i) { return cuts[i + 1] - cuts[i - 1]; };
    size_t least = 1;
    for (const size_t i : llvm::seq<size_t>(2, cuts.size() - 1))
      least = joined(i) < joined(least) ? i : least;
    if (std::ssize(cuts) - 1 <= mostPieces && joined(least) >= std::min(shortLoop, cuts.back()) / 2)
      break;
    cuts.erase(cuts.begin() + least);
  }
  return cuts;
}

static void split(scf::ForOp loop, ArrayRef<int64_t> cuts) {
  Builder b(loop);
  Values carried(loop.getInitArgs());
  for (const auto [begin, end] : llvm::zip(cuts, cuts.drop_front())) {
    const Value start = b.integer(begin), trips = b.integer(end - begin);
    auto piece = cast<scf::ForOp>(b.clone(*loop));
    piece.setUpperBound(trips);
    piece.getInitArgsMutable().assign(carried);
    Builder inside(&piece.getBody()->front());
    auto counter = arith::AddIOp::create(inside, piece.getInductionVar(), start);
    piece.getInductionVar().replaceAllUsesExcept(counter, counter);
    if ((end - begin) * 8 < cuts.back())
      piece->removeAttr(attr::threads);
    carried = piece.getResults();
  }
  loop->replaceAllUsesWith(carried);
  loop.erase();
}

static bool splitOnce(Operation *root, int64_t mostPieces) {
  bool changed = false;
  root->walk<WalkOrder::PreOrder>([&](scf::ForOp loop) {
    const int64_t trips = tripsOf(loop).value_or(0);
    const int64_t longestInside = trips > shortLoop ? shortLoop : 0;
    if (trips < shortestSplit || holds(
                                     loop,
                                     [&](Operation *op) {
                                       auto inner = dyn_cast<scf::ForOp>(op);
                                       return op != loop && Loop(op) &&
                                              (!inner ||
                                               tripsOf(inner).value_or(INT64_MAX) > longestInside);
                                     }))
      return WalkResult::advance();
    if (const auto cuts = keepLongest(findCuts(loop, trips), mostPieces); cuts.size() > 2) {
      split(loop, cuts);
      changed = true;
    }
    return WalkResult::skip();
  });
  if (changed)
    tidyNests(root);
  return changed;
}

void splitLoops(Operation *root, int64_t mostPieces) {
  // One end of a clamp hides the other until it is gone.
  if (splitOnce(root, mostPieces))
    splitOnce(root, std::min<int64_t>(mostPieces, 3));
}

} // namespace cotan
