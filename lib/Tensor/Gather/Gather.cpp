// Transposes a linear program whose loops have been raised, by asking of each element of a tangent
// which iterations read it.
//
//   y = map [%i] { read w[%i] * read t[%i + 1] }
//     =>   gt = map [%p] { if %p >= 1 { read w[%p - 1] * read gy[%p - 1] } else { 0 } }
//
// Each read adds one such map to the gradient, and counters that its indices leave free become
// sums. So stencils stay stencils and products stay products, which fuse and are tiled, with no
// tape and no array to clear. The price is that each read computes its factors again. A program for
// which that is dear, or whose indices cannot be solved, is left to the engine.
#include "Tensor/Passes.h"

#include "Dialect/Raising.h"
#include "Tensor/Gather/Paths.h"
#include "Tensor/Gather/Terms.h"
#include "Tensor/Indices/Tidy.h"
#include "Tensor/Indices/Work.h"
#include "Tensor/Raise/Account.h"

namespace cotan {
namespace {

class Gatherer {
public:
  /// `gradient` is empty, and gets the constants of `main` and a seed for each of its results.
  Gatherer(func::FuncOp main, const Tangents &tangents, func::FuncOp gradient)
      : body(main.front()), tangents(tangents),
        b(main.getLoc(), &gradient.getBody().emplaceBlock()), gradient(gradient) {}

  bool run(ValueRange constants, ValueRange wanted) {
    for (const Value constant : constants)
      primals.map(constant, gradient.front().addArgument(constant.getType(), b.getLoc()));
    for (Operation &op : body.without_terminator())
      if (!tangents.hasAny(op.getResults()) || isa<scf::IfOp>(op))
        Path(b, tangents, primals).emit(&op);
    for (const Value result : body.back().getOperands()) {
      const Value seed = gradient.front().addArgument(result.getType(), b.getLoc());
      update(result,
             [&](Value old, ValueRange at) { return addTerms(b, old, emitElement(b, seed, at)); });
    }
    for (Operation &op : llvm::reverse(body.without_terminator()))
      if (tangents.hasAny(op.getResults()) && !transpose(&op))
        return false;
    Values gradients;
    for (const Value tangent : wanted) {
      if (!adjoints.contains(tangent))
        update(tangent, [&](Value, ValueRange) { return zeroLike(tangent); });
      gradients.push_back(adjoints[tangent]);
    }
    func::ReturnOp::create(b, gradients);
    gradient.setType(
        b.getFunctionType(gradient.front().getArgumentTypes(), ValueRange(gradients).getTypes()));
    return true;
  }

private:
  Value zeroLike(Value value) { return b.zero(getElementTypeOrSelf(value)); }

  /// Gives each element of an adjoint a new value, from the old one, which is null for zero.
  void update(Value tangent, function_ref<Value(Value old, ValueRange at)> change) {
    const Value old = adjoints.lookup(tangent);
    const auto changed = [&](ValueRange at) {
      return Values{change(old ? emitElement(b, old, at) : old, at)};
    };
    const Value now = isa<TensorType>(tangent.getType())
                          ? emitMap(b, shapeOf(tangent), changed).getResult(0)
                          : changed({})[0];
    adjoints[tangent] = now;
  }

  bool transpose(Operation *nest) {
    b.setLoc(nest->getLoc());
    const auto visit = [&](Operation *op) {
      for (OpOperand &use : op->getOpOperands()) {
        if (!tangents.has(use.get()) || use.get().getParentBlock() != &body)
          continue;
        for (const OpResult result : nest->getResults()) {
          const auto terms = termsOf(use, result);
          if (!terms)
            return WalkResult::interrupt();
          if (adjoints.contains(result))
            update(use.get(), [&](Value total, ValueRange at) {
              for (const Term &term : *terms)
                total = addTerm(term, total, at);
              return total;
            });
        }
      }
      return WalkResult::advance();
    };
    return !nest->walk(visit).wasInterrupted();
  }

  /// `add` returns null if it adds nothing.
  Value addIf(Value test, const Term &term, Value old, function_ref<Value()> add) {
    const auto before = [&] { return Values{old ? old : zeroLike(term.result)}; };
    const auto after = [&] {
      const Value total = add();
      return total ? Values{total} : before();
    };
    return test ? b.branch(test, getElementTypeOrSelf(term.result), after, before).getResult(0)
                : after()[0];
  }

  Value valueOf(const Polynomial &value) {
    return value.emit(b, [&](Value counter) { return primals.lookup(counter); });
  }

  void solve(const LinearIndex &index, Value position) {
    const Value offset = valueOf(index.shift + Polynomial(index.piece.offset));
    primals.map(index.counter, b.mul(b.sub(position, offset), b.integer(index.piece.slope)));
  }

  /// Solves the indices for their counters, where the element `at` is read at all.
  Value addTerm(const Term &term, Value old, ValueRange at) {
    Counters left = term.counters;
    starts.clear();
    element = at;
    Value isRead;
    for (const auto &[position, index] : llvm::zip_equal(at, term.indices)) {
      isRead = b.both(isRead, b.both(b.less(b.integer(index.low - 1), position),
                                     b.less(position, b.integer(index.high + 1))));
      if (index.low != index.high) {
        if (index.shift.size() == 0)
          solve(index, position);
        left.erase(index.counter);
      } else if (index.counter) {
        starts[index.counter] = index.piece.begin;
        left[index.counter] = index.piece.end - index.piece.begin;
      }
    }
    return addIf(isRead, term, old,
                 [&] { return addSum(term, old, left.getArrayRef(), /*isSummed=*/false); });
  }

  /// The indices with shifts wait until here, where all other counters are known.
  Value addIteration(const Term &term, Value old, bool isSummed) {
    for (const auto &[position, index] : llvm::zip_equal(element, term.indices))
      if (index.shift.size() != 0)
        solve(index, position);
    Value belongs;
    for (const Polynomial &guard : term.guards)
      belongs = b.both(belongs, b.less(b.integer(-1), valueOf(guard)));
    return addIf(belongs, term, old, [&] { return addTerms(b, old, emitPath(term, isSummed)); });
  }

  /// Adds the term for each value of the counters that are `left`.
  Value addSum(const Term &term, Value old, ArrayRef<std::pair<Value, int64_t>> left,
               bool isSummed) {
    if (left.empty())
      return addIteration(term, old, isSummed);
    auto [counter, size] = left.front();
    const auto step = [&](Value i, Value sum) {
      primals.map(counter, b.add(i, b.integer(starts.lookup(counter))));
      return addSum(term, sum, left.drop_front(), isSummed || size > 1);
    };
    if (size == 1)
      return step(b.integer(0), old);
    scf::ForOp loop = b.loop(b.integer(0), b.integer(size), old ? old : zeroLike(term.result),
                             [&](Value i, ValueRange sum) { return Values{step(i, sum[0])}; });
    loop->setAttr(attr::written, b.getUnitAttr());
    loop->setLoc(counter.getParentBlock()->getParentOp()->getLoc());
    return loop.getResult(0);
  }

  Value emitPath(const Term &term, bool isSummed) {
    Operation *nest = term.result.getOwner();
    Values at;
    if (auto map = dyn_cast<nest::MapOp>(nest))
      for (const Value index : map.getBody()->getArguments())
        at.push_back(primals.lookup(index));
    Path path(b, tangents, primals, term.source, emitElement(b, adjoints[term.result], at),
              isSummed);
    path.emit(nest);
    return path.valueOf(term.result);
  }

  Block &body;
  const Tangents &tangents;
  Builder b;
  func::FuncOp gradient;
  IRMapping primals;
  DenseMap<Value, Value> adjoints;
  /// Of the term that is being added: its indices, and the first value of each counter that is
  /// left.
  Values element;
  DenseMap<Value, int64_t> starts;
};

/// The engine runs the program once forwards, with no tangents, and once backwards, with a load and
/// a store for each read.
bool isWorthIt(func::FuncOp gradient, func::FuncOp main) {
  constexpr double mostGrowth = 4, clearing = 8;
  double elements = 0;
  for (const Type type : gradient.getResultTypes())
    elements += static_cast<double>(cast<ShapedType>(type).getNumElements());
  return workOfNest(gradient) <= mostGrowth * workOfNest(main) + clearing * elements;
}

/// Replaces `main` by `gradient`, unless the engine must do that.
bool gather(ModuleOp program) {
  auto main = program.lookupSymbol<func::FuncOp>("main");
  const int64_t count = program->getAttrOfType<IntegerAttr>(attr::tangents).getInt();
  const ValueRange arguments = main.getArguments(), wanted = arguments.take_back(count);
  const auto tangents = Tangents::of(main.front(), wanted);
  if (!tangents)
    return false;
  Builder b(main);
  auto gradient = func::FuncOp::create(b, "gradient", b.getFunctionType({}, {}));
  if (!Gatherer(main, *tangents, gradient).run(arguments.drop_back(count), wanted))
    return false;
  tidyNests(gradient);
  if (!isWorthIt(gradient, main))
    return false;
  main.walk([](scf::ForOp loop) {
    if (loop->hasAttr(attr::written))
      explainLoop(loop.getLoc(), "is a sum, which is reversed by gathering");
  });
  main.erase();
  program->removeAttr(attr::tangents);
  return true;
}

} // namespace

LogicalResult gatherTransposes(ModuleOp module, function_ref<LogicalResult(ModuleOp)> raise) {
  for (auto program : llvm::to_vector(module.getOps<ModuleOp>())) {
    // The engine's programs wait in StableHLO, where the passes for the outer one leave them alone.
    OwningOpRef<ModuleOp> copy = program.clone();
    if (failed(raise(*copy)))
      return failure();
    const bool isGathered = !module->hasAttr(attr::noRaise) && gather(*copy);
    emitRemark(program.getLoc()) << "derivatives: this is reversed "
                                 << (isGathered ? "by gathering, with no tape"
                                                : "element by element, with a tape");
    if (isGathered) {
      OpBuilder(program).insert(copy.release());
      program.erase();
    }
  }
  return success();
}

} // namespace cotan
