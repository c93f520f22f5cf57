#include "Tensor/Gather/Terms.h"

#include "Tensor/Indices/Ranges.h"

namespace cotan {
namespace {

/// Those of the maps and loops around `op`, outermost first.
Counters countersAround(Operation *op) {
  Operation *parent = op->getParentOp();
  if (isa<func::FuncOp>(parent))
    return {};
  Counters counters = countersAround(parent);
  if (auto loop = dyn_cast<scf::ForOp>(parent))
    counters[loop.getInductionVar()] = constantOf(loop.getUpperBound()).value_or(0);
  for (const auto [index, size] : llvm::zip(op->getBlock()->getArguments(), domainOf(parent)))
    counters[index] = size;
  return counters;
}

struct Case {
  LinearIndex index;
  SmallVector<Polynomial, 0> guards;
};
/// Empty if there is no solution.
using Cases = SmallVector<Case, 0>;

Cases casesOf(const PiecewiseIndex &index) {
  Cases cases;
  for (const Piece &piece : index.pieces) {
    if (std::abs(piece.slope) > 1 && piece.end - piece.begin > 1)
      return {};
    const int64_t first = piece.at(piece.begin), last = piece.at(piece.end - 1);
    cases.push_back({{index.counter, piece, {}, std::min(first, last), std::max(first, last)}, {}});
  }
  return cases;
}

/// Returns what `index` clamps, and sets `bounds` to where that has no effect.
Value unclamped(Value index, Interval &bounds) {
  bounds = Ranges().of(index);
  while (isa_and_present<arith::MinSIOp, arith::MaxSIOp>(index.getDefiningOp()) &&
         constantOf(index.getDefiningOp()->getOperand(1)))
    index = index.getDefiningOp()->getOperand(0);
  return index;
}

/// The index of a filter is a sum of counters, which may be clamped. It is solved for the longest.
Cases casesOfSum(Value index, const Counters &counters) {
  Interval bounds{};
  const Polynomial sum = Polynomial::of(unclamped(index, bounds));
  const auto range = Ranges().of(sum);
  if (!range)
    return {};
  bounds = {std::max(bounds.low, range->low), std::min(bounds.high, range->high)};
  Value counter;
  if (bounds.low >= bounds.high || !sum.all([&](Value each) {
        if (counters.lookup(each) > counters.lookup(counter))
          counter = each;
        return counters.contains(each);
      }))
    return {};
  const int64_t slope = counter ? *sum.coefficient(counter).asConstant() : 0;
  if (std::abs(slope) != 1)
    return {};
  const int64_t size = counters.lookup(counter);
  const Polynomial own = Polynomial::of(Polynomial::Atom{counter});
  Cases cases{{{counter, {0, size, slope, 0}, sum.without(counter), bounds.low, bounds.high},
               {own, Polynomial(size - 1) - own}}};
  // Only so many values of the counter, at one of its ends, can go past a bound.
  const auto addEdge = [&](int64_t bound, int64_t excess, int64_t side) {
    const int64_t count = std::min(excess, size), begin = side == slope ? size - count : 0;
    if (excess > 0)
      cases.push_back({{counter, {begin, begin + count, 0, bound}, {}, bound, bound},
                       {(sum - Polynomial(bound)) * Polynomial(side) - Polynomial(1)}});
  };
  addEdge(bounds.low, bounds.low - range->low, -1);
  addEdge(bounds.high, range->high - bounds.high, 1);
  return cases;
}

/// Whether each shift is known once the plain indices are solved and the other counters chosen.
bool isSolvable(const Term &term) {
  return llvm::all_of(term.indices, [&](const LinearIndex &index) {
    return index.shift.size() == 0 || llvm::all_of(term.indices, [&](const LinearIndex &other) {
             return other.shift.coefficient(index.counter).size() == 0;
           });
  });
}

} // namespace

std::optional<SmallVector<Term, 0>> termsOf(OpOperand &source, OpResult result) {
  constexpr size_t mostTerms = 16;
  const Counters counters = countersAround(source.getOwner());
  SmallVector<Term, 0> terms{{&source, result, counters, {}, {}}};
  const auto subscript = Subscript::of(source.getOwner());
  if (!subscript)
    return terms;
  DenseSet<Value> taken;
  for (const Value value : subscript->indices) {
    const auto piecewise = PiecewiseIndex::of(value, counters);
    const Cases cases = piecewise ? casesOf(*piecewise) : casesOfSum(value, counters);
    if (cases.empty() || subscript->isFlat() || terms.size() * cases.size() > mostTerms ||
        (cases[0].index.counter && !taken.insert(cases[0].index.counter).second))
      return std::nullopt;
    for (const Term &term : std::exchange(terms, {}))
      for (const Case &each : cases) {
        terms.emplace_back(term).indices.push_back(each.index);
        terms.back().guards.append(each.guards);
      }
  }
  return llvm::all_of(terms, isSolvable) ? std::optional(terms) : std::nullopt;
}

} // namespace cotan
