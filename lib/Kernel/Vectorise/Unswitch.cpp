//   for %i { if %c { A }; B }   =>   if %c { for %i { A; B } } else { for %i { B } }
//
// Each version runs only where the tests have its outcomes. LLVM does the same to a scalar loop
// before it vectorises, but finds a loop too large for it afterwards. A branch that stays passes
// its masks through narrow integers, and keeps the work that a false mask makes needless.
#include "Kernel/Vectorise/Unswitch.h"

#include "Analysis/Cost.h"

namespace cotan {
namespace {

/// Differentiation asks whether seeds are not zero, and whether shadows are not their primals.
bool isUsuallyTrue(Value test) {
  if (auto both = test.getDefiningOp<arith::AndIOp>())
    return llvm::all_of(both->getOperands(), isUsuallyTrue);
  if (auto floats = test.getDefiningOp<arith::CmpFOp>())
    return floats.getPredicate() == arith::CmpFPredicate::UNE &&
           matchPattern(floats.getRhs(), m_AnyZeroFloat());
  auto pointers = test.getDefiningOp<LLVM::ICmpOp>();
  return pointers && pointers.getPredicate() == LLVM::ICmpPredicate::ne;
}

/// Makes `loop` negate for itself, so that a test and its opposite count as one.
void sinkNegations(scf::ForOp loop) {
  loop.getBody()->walk([&](Operation *op) {
    for (OpOperand &use : op->getOpOperands())
      if (auto negation = use.get().getDefiningOp<arith::XOrIOp>();
          negation && negation.getType().isInteger(1) && constantOf(negation.getRhs()) &&
          !loop->isAncestor(negation))
        use.set(Builder(op).clone(*negation)->getResult(0));
  });
}

struct Tests {
  /// One version serves for all of these being true, and the loop as it is for any other case.
  SetVector<Value> usual;
  /// The one that picks the most work comes first.
  Values open;

  explicit Tests(scf::ForOp loop) {
    llvm::MapVector<Value, double> gated;
    loop.getBody()->walk([&](Operation *op) {
      for (const Value test : op->getOperands()) {
        if (!test.getType().isInteger(1) || isDefinedIn(test, loop) || constantOf(test))
          continue;
        if (isUsuallyTrue(test))
          usual.insert(test);
        else if (auto branch = dyn_cast<scf::IfOp>(op))
          gated[test] += workOf(branch.thenBlock()) + branch.getNumResults();
        // A select of vectors by a scalar becomes a branch too, and a splat becomes a mask.
        else if (isa<arith::SelectOp, LLVM::InsertElementOp, arith::XOrIOp>(op))
          gated[test] += 1;
      }
    });
    llvm::append_range(open, gated.keys());
    llvm::sort(open, [&](Value a, Value b) { return gated[a] > gated[b]; });
  }

  size_t versions() const { return (size_t{1} << open.size()) + !usual.empty(); }
};

Values choose(Builder &b, Value test, TypeRange types, function_ref<Values(bool)> side) {
  // The loop might not have reached the test, which may then be poison.
  return Values(b.branch(
                     LLVM::FreezeOp::create(b, test), types, [&] { return side(true); },
                     [&] { return side(false); })
                    .getResults());
}

Values emitVersions(Builder &b, scf::ForOp loop, ArrayRef<Value> tests, IRMapping known) {
  if (tests.empty())
    return Values(b.clone(*loop, known)->getResults());
  return choose(b, tests.front(), loop.getResultTypes(), [&](bool outcome) {
    known.map(tests.front(), b.boolean(outcome));
    return emitVersions(b, loop, tests.drop_front(), known);
  });
}

} // namespace

void unswitch(scf::ForOp loop) {
  constexpr size_t mostOpenTests = 2, mostOps = 1200;
  size_t size = 0;
  const WalkResult walk = loop.getBody()->walk([&](Operation *op) {
    ++size;
    return Loop(op) ? WalkResult::interrupt() : WalkResult::advance();
  });
  // A loop that runs once is seldom worth the time that its copies take to compile.
  if (walk.wasInterrupted() || !enclosingLoop(loop))
    return;
  sinkNegations(loop);
  Tests tests(loop);
  tests.open.truncate(std::min(tests.open.size(), mostOpenTests));
  while (!tests.open.empty() && size * tests.versions() > mostOps)
    tests.open.pop_back();
  if (tests.versions() == 1 || size * tests.versions() > mostOps)
    return;
  Builder b(loop);
  IRMapping known;
  Value isUsual;
  for (const Value test : tests.usual) {
    known.map(test, b.boolean(true));
    isUsual = b.both(isUsual, test);
  }
  const auto side = [&](bool outcome) {
    return outcome ? emitVersions(b, loop, tests.open, known) : emitVersions(b, loop, {}, {});
  };
  loop->replaceAllUsesWith(isUsual ? choose(b, isUsual, loop.getResultTypes(), side) : side(true));
  loop.erase();
}

} // namespace cotan
