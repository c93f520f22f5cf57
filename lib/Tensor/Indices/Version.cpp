// Gives an innermost loop a version for the usual outcome of the tests that do not change in it.
//
//   for %j { if %i > 0 { A }; B }   =>   if %i > 0 { for %j { A; B } } else { the loop }
//
// Such tests are those of the edges along outer dimensions, and those that keep the zeros of an
// adjoint. They are cheap, but they cut the body into blocks that share no loads. The tests have no
// effects, so they may run before the loop. There is one version however many they are.
#include "Tensor/Indices/Ranges.h"
#include "Tensor/Indices/Scale.h"
#include "Tensor/Indices/Tidy.h"

namespace cotan {

/// Moves the arithmetic that makes `value` in front of `loop`, and says whether all of it went.
static bool hoist(Value value, scf::ForOp loop, int depth = 6) {
  if (!isDefinedIn(value, loop))
    return true;
  Operation *op = value.getDefiningOp();
  if (depth == 0 || !op || !isa<arith::ArithDialect>(op->getDialect()) || !isPure(op) ||
      !llvm::all_of(op->getOperands(), [&](Value each) { return hoist(each, loop, depth - 1); }))
    return false;
  op->moveBefore(loop);
  return true;
}

static std::optional<bool> usualOutcome(arith::CmpFOp test) {
  using enum arith::CmpFPredicate;
  if (!matchPattern(test.getRhs(), m_AnyZeroFloat()) ||
      !llvm::is_contained({OEQ, UNE}, test.getPredicate()))
    return std::nullopt;
  return test.getPredicate() == UNE;
}

/// What it gives for at least three quarters of the range of the counters.
static std::optional<bool> usualOutcome(arith::CmpIOp test) {
  using enum arith::CmpIPredicate;
  if (!llvm::is_contained({slt, sle, sgt, sge}, test.getPredicate()) ||
      !test.getLhs().getType().isInteger(64))
    return std::nullopt;
  const auto range = Ranges().of(Polynomial::of(test.getLhs()) - Polynomial::of(test.getRhs()));
  if (!range)
    return std::nullopt;
  const auto at = [&](int64_t difference) {
    return applyCmpPredicate(test.getPredicate(), APInt(64, difference, true), APInt(64, 0));
  };
  const int64_t edge = (range->high - range->low + 1) / 4;
  const bool outcome = at(range->low + edge);
  return outcome == at(range->high - edge) ? std::optional(outcome) : std::nullopt;
}

static SmallVector<std::pair<Value, bool>> hoistTests(scf::ForOp loop) {
  SetVector<Value> used;
  loop.getBody()->walk([&](Operation *op) {
    if (isa<scf::IfOp, arith::AndIOp>(op) ||
        (isa<arith::SelectOp>(op) && isa<FloatType>(op->getResult(0).getType())))
      used.insert_range(op->getOperands());
  });
  SmallVector<std::pair<Value, bool>> tests;
  for (const Value test : used) {
    auto ofIntegers = test.getDefiningOp<arith::CmpIOp>();
    auto ofFloats = test.getDefiningOp<arith::CmpFOp>();
    const std::optional<bool> outcome = ofIntegers ? usualOutcome(ofIntegers)
                                        : ofFloats ? usualOutcome(ofFloats)
                                                   : std::nullopt;
    if (outcome && hoist(test, loop))
      tests.emplace_back(test, *outcome);
  }
  return tests;
}

static bool version(scf::ForOp loop) {
  SmallVector<std::pair<Value, bool>> tests = hoistTests(loop);
  // One test costs less than a second loop does to compile.
  if (tests.size() < 2)
    return false;
  SmallVector<Scale> scales;
  loop.getBody()->walk([&](arith::SelectOp select) {
    if (const auto scale = Scale::of(select);
        scale && isDefinedIn(select.getCondition(), loop) && hoist(scale->factor, loop))
      scales.push_back(*scale);
  });
  Builder b(loop);
  for (Scale &scale : scales) {
    const Value isFinite =
        arith::CmpFOp::create(b, arith::CmpFPredicate::OLT, math::AbsFOp::create(b, scale.factor),
                              b.real(INFINITY, scale.factor.getType()));
    tests.emplace_back(isFinite, true);
    Builder inside(scale.whole);
    scale.whole.getConditionMutable().assign(
        arith::OrIOp::create(inside, scale.whole.getCondition(), isFinite));
  }
  IRMapping usual;
  Value isUsual;
  for (const auto [test, outcome] : tests) {
    usual.map(test, b.boolean(outcome));
    isUsual = b.both(isUsual, b.compare(arith::CmpIPredicate::eq, test, b.boolean(outcome)));
  }
  loop->replaceAllUsesWith(b.branch(
      isUsual, loop.getResultTypes(), [&] { return Values(b.clone(*loop, usual)->getResults()); },
      [&] { return Values(b.clone(*loop)->getResults()); }));
  loop.erase();
  return true;
}

void versionLoops(Operation *root) {
  constexpr int64_t fewestTrips = 6;
  bool changed = false;
  root->walk([&](scf::ForOp loop) {
    if (loop->hasAttr(attr::independent) && constantOf(loop.getUpperBound()) >= fewestTrips &&
        !holds(loop, [&](Operation *op) { return op != loop && Loop(op); }))
      changed |= version(loop);
  });
  if (changed)
    tidyNests(root);
}

} // namespace cotan
