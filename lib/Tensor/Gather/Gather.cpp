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
#include "Tensor/Indices/Pieces.h"
#include "Tensor/Indices/Tidy.h"
#include "Tensor/Indices/Work.h"
#include "Tensor/Raise/Account.h"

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

/// One operand of a nest, one of its results, and iterations in which the indices are linear.
struct Term {
  OpOperand *source;
  OpResult result;
  Counters counters;
  /// For each dimension of the operand.
  SmallVector<std::pair<Value, Piece>, 4> indices;
};

/// None if an index is strided, comes from data, or shares its counter with another.
std::optional<SmallVector<Term, 0>> termsOf(OpOperand &source, OpResult result) {
  constexpr size_t mostTerms = 16;
  SmallVector<Term, 0> terms{{&source, result, countersAround(source.getOwner()), {}}};
  const auto subscript = Subscript::of(source.getOwner());
  if (!subscript)
    return terms;
  DenseSet<Value> taken;
  for (const Value value : subscript->indices) {
    const auto index = PiecewiseIndex::of(value, terms[0].counters);
    if (!index || subscript->isFlat() || (index->counter && !taken.insert(index->counter).second) ||
        terms.size() * index->pieces.size() > mostTerms)
      return std::nullopt;
    for (const Term &term : std::exchange(terms, {}))
      for (const Piece &piece : index->pieces) {
        if (std::abs(piece.slope) > 1 && piece.end - piece.begin > 1)
          return std::nullopt;
        terms.emplace_back(term).indices.emplace_back(index->counter, piece);
      }
  }
  return terms;
}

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
      update(result, [&](Value old, ValueRange at) { return add(old, emitElement(b, seed, at)); });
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
  Value add(Value x, Value y) { return x && y ? arith::AddFOp::create(b, x, y) : x ? x : y; }

  /// Gives each element of an adjoint a new value, from the old one, which is null for zero.
  void update(Value tangent, function_ref<Value(Value old, ValueRange at)> change) {
    const Value old = adjoints.lookup(tangent);
    const auto element = [&](ValueRange at) {
      return Values{change(old ? emitElement(b, old, at) : old, at)};
    };
    const Value now = isa<TensorType>(tangent.getType())
                          ? emitMap(b, shapeOf(tangent), element).getResult(0)
                          : element({})[0];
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
            for (const Term &term : *terms)
              update(use.get(), [&](Value old, ValueRange at) { return addTerm(term, old, at); });
        }
      }
      return WalkResult::advance();
    };
    return !nest->walk(visit).wasInterrupted();
  }

  /// Solves the indices for their counters, where the element `at` is read at all.
  Value addTerm(const Term &term, Value old, ValueRange at) {
    Counters left = term.counters;
    DenseMap<Value, int64_t> starts;
    Value isRead;
    for (const auto &[position, index] : llvm::zip_equal(at, term.indices)) {
      const auto &[counter, piece] = index;
      const int64_t first = piece.at(piece.begin), last = piece.at(piece.end - 1);
      isRead = b.both(isRead, b.both(b.less(b.integer(std::min(first, last) - 1), position),
                                     b.less(position, b.integer(std::max(first, last) + 1))));
      if (first != last) {
        primals.map(counter,
                    b.mul(b.sub(position, b.integer(piece.offset)), b.integer(piece.slope)));
        left.erase(counter);
      } else if (counter) {
        starts[counter] = piece.begin;
        left[counter] = piece.end - piece.begin;
      }
    }
    const auto before = [&] { return Values{old ? old : zeroLike(term.result)}; };
    const auto after = [&] {
      const Value total = addSum(term, old, left.getArrayRef(), starts, /*isSummed=*/false);
      return total ? Values{total} : before();
    };
    return isRead ? b.branch(isRead, getElementTypeOrSelf(term.result), after, before).getResult(0)
                  : after()[0];
  }

  /// Adds the term for each value of the counters that are `left`.
  Value addSum(const Term &term, Value old, ArrayRef<std::pair<Value, int64_t>> left,
               const DenseMap<Value, int64_t> &starts, bool isSummed) {
    if (left.empty())
      return add(old, emitPath(term, isSummed));
    auto [counter, size] = left.front();
    const auto step = [&](Value i, Value sum) {
      primals.map(counter, b.add(i, b.integer(starts.lookup(counter))));
      return addSum(term, sum, left.drop_front(), starts, isSummed || size > 1);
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
