#include "Kernel/Vectorise/Edges.h"

#include "Analysis/Polynomial.h"

namespace cotan {

/// In iterations. A test that changes farther from the start is taken to guard the end.
static constexpr int64_t longestHead = 8;
/// No arithmetic on numbers up to this size wraps.
static constexpr int64_t farthest = INT64_MAX / 4;

static void addTest(Edges &edges, arith::CmpIOp test, scf::ForOp loop, int64_t begin) {
  using enum arith::CmpIPredicate;
  const Value counter = loop.getInductionVar();
  const Polynomial left = Polynomial::of(test.getLhs());
  const auto shift = left.without(counter).asConstant();
  if (left.coefficient(counter).asConstant() != 1 || !shift || isDefinedIn(test.getRhs(), loop) ||
      std::abs(*shift) > longestHead)
    return;
  const auto outcomeAt = [&](int64_t side) {
    return applyCmpPredicate(test.getPredicate(), APInt(64, 1 + side), APInt(64, 1));
  };
  // Without a sign, the sides compare as they would with one while neither is negative.
  const bool isUnsigned = llvm::is_contained({ult, ule, ugt, uge}, test.getPredicate());
  if (const auto limit = constantOf(test.getRhs());
      limit && *limit < begin + *shift + longestHead) {
    if (*limit < (isUnsigned ? 0 : -farthest))
      return;
    edges.head = std::max(edges.head, *limit - *shift - begin + (outcomeAt(0) != outcomeAt(1)));
    edges.outcomes.emplace_back(test, outcomeAt(1));
  } else if (!isUnsigned || begin + *shift >= 0) {
    edges.ends.emplace_back(test.getRhs(), *shift);
    edges.outcomes.emplace_back(test, outcomeAt(-1));
  }
}

Edges Edges::of(scf::ForOp loop) {
  Edges edges;
  if (const auto begin = constantOf(loop.getLowerBound()); begin > -farthest && begin < farthest)
    for (auto test : loop.getBody()->getOps<arith::CmpIOp>())
      if (test.getLhs().getType().isInteger(64))
        addTest(edges, test, loop, *begin);
  return edges;
}

Value Edges::emitEnd(Builder &b, Value first, Value end) const {
  // The loop might have no iteration, and its tests then no meaning.
  for (const auto &[limit, shift] : ends) {
    const Value clamped = b.max(LLVM::FreezeOp::create(b, limit), b.integer(-farthest));
    end = b.min(end, b.sub(b.min(clamped, b.integer(farthest)), b.integer(shift)));
  }
  return ends.empty() ? end : b.max(end, first);
}

} // namespace cotan
