// The transpose of a loop over whole arrays, whose number of iterations is known.
//
//   while (i, h, dh) { y = h @ w; yield tanh y, (dh @ w) * slope(y) }
//     ->  while (i, h, ys) { y = h @ w; ys[i] = y; yield tanh y }
//         while (i downwards, c) { yield (c * slope(ys[i])) @ w' }
//
// Products so stay products. The loop is left to the engine instead if it works element by element,
// if its reverse would handle much more than it does itself, or if what it keeps would outgrow the
// budget: the engine tapes single elements, and checkpoints.
#include "Tensor/Derive/Reverse/Adjoints.h"

#include "Dialect/StableHLO/Counter.h"
#include "Tensor/Derive/Reverse/Residuals.h"

#include "mlir/IR/IRMapping.h"

namespace cotan::stablehlo {
namespace {

bool worksOnArrays(WhileOp loop, const Varied &linear) {
  constexpr int64_t fewestElements = 64;
  const auto visit = [&](Operation *op) {
    const auto isLarge = [&](Value value) {
      return isa<RankedTensorType>(value.getType()) && countOf(value) >= fewestElements;
    };
    const bool computes =
        op->hasTrait<Pointwise>() || isa<ConvolutionOp, DotGeneralOp, ReduceOp, ReduceWindowOp>(op);
    // The engine cannot see into the transforms of the runtime.
    const bool counts = isa<FftOp>(op) || (computes && llvm::any_of(op->getOperands(), isLarge));
    return counts && linear.hasAny(op->getResults()) ? WalkResult::interrupt()
                                                     : WalkResult::advance();
  };
  return loop.getBody().walk(visit).wasInterrupted();
}

/// The engine cannot reverse a loop that has a pullback inside.
bool holdsPullback(WhileOp loop) {
  const auto visit = [](nn::TransposedOp op) {
    return isPlainRule(op) ? WalkResult::advance() : WalkResult::interrupt();
  };
  return loop.getBody().walk(visit).wasInterrupted();
}

class Reversal {
public:
  Reversal(Adjoints &a, WhileOp loop, Counter counter, int64_t trips)
      : a(a), b(a.b), loop(loop), body(loop.getBody().front()), counter(counter), trips(trips),
        captured(a.capturedBy(loop)) {
    for (const unsigned i : llvm::seq(loop.getNumResults()))
      if (a.linear.has(loop.getResult(i)))
        carried.push_back(i);
  }

  bool run(ValueRange seeds, bool isOnlyWay) {
    const double work = workOf(body);
    emitReverse(seeds);
    Block &back = reverse.getBody().front();
    SetVector<Value> needed;
    back.walk([&](Operation *op) {
      for (Value operand : op->getOperands())
        if (operand.getParentBlock() == &body)
          needed.insert(operand);
    });
    residuals =
        Residuals::choose(body, needed.getArrayRef(), body.getArgument(counter.position), a.linear);
    double bytes = 0;
    for (const Value value : residuals.kept)
      bytes +=
          isa<RankedTensorType>(value.getType()) ? static_cast<double>(bytesOf(value)) : INFINITY;
    constexpr double mostGrowth = 8;
    const bool isDear = bytes + workOf(back) > mostGrowth * work ||
                        bytes * static_cast<double>(trips) > static_cast<double>(a.tapeBytes);
    if (isOnlyWay ? std::isinf(bytes) : isDear) {
      a.linear.erase(reverse);
      return false;
    }
    emitRemark(loop.getLoc()) << "derivatives: this loop is reversed on whole arrays, and keeps "
                              << static_cast<int64_t>(bytes) << " bytes of each iteration";
    const ValueRange results = reverse.getResults().drop_front();
    for (const auto [value, adjoint] :
         llvm::zip_equal(captured, results.drop_front(carried.size())))
      a.set(value, adjoint);
    for (const auto [i, adjoint] : llvm::zip(carried, results))
      a.add(loop->getOperand(i), adjoint);
    restore(keep(), needed.getArrayRef());
    return true;
  }

private:
  /// Until `restore`, it uses the values of the loop's own body.
  void emitReverse(ValueRange seeds) {
    Values inits;
    for (const unsigned i : carried)
      inits.push_back(seeds[i] ? seeds[i] : b.like(loop.getResult(i), 0));
    for (const Value value : captured)
      inits.push_back(a.orZero(value));
    reverse = b.loop(trips, inits, [&](Value, ValueRange adjoints) {
      return a.inScope([&] {
        for (const auto [value, adjoint] :
             llvm::zip_equal(captured, adjoints.drop_front(carried.size())))
          a.set(value, adjoint);
        for (const auto [i, adjoint] : llvm::zip(carried, adjoints))
          a.add(body.back().getOperand(i), adjoint);
        a.emit(body);
        Values next;
        for (const unsigned i : carried)
          next.push_back(a.orZero(body.getArgument(i)));
        for (const Value value : captured)
          next.push_back(a.of(value));
        return next;
      });
    });
  }

  Values rowAt(Arrays &at, Value step, Value value) const {
    Values starts{step};
    starts.append(rankOf(value), at.index(0));
    return starts;
  }

  /// Makes the loop stack the values that are kept, and returns the stacks.
  ValueRange keep() {
    Arrays before(loop), end(body.getTerminator());
    Values inits, next;
    const auto carry = [&](Value init) {
      inits.push_back(init);
      loop.getCond().addArgument(init.getType(), loop.getLoc());
      return body.addArgument(init.getType(), loop.getLoc());
    };
    const Value step = carry(before.index(0));
    next.push_back(end.add(step, end.index(1)));
    for (const Value value : residuals.kept) {
      const Value stack =
          carry(nn::EmptyOp::create(before, typeOf(value).clone(joined(trips, shapeOf(value)))));
      next.push_back(end.update(stack, end.reshape(value, joined(1, shapeOf(value))),
                                rowAt(end, step, value)));
    }
    body.back().insertOperands(body.back().getNumOperands(), next);
    loop = cast<WhileOp>(a.linear.extend(loop, ValueRange(inits).getTypes(), inits));
    return loop.getResults().take_back(residuals.kept.size());
  }

  void restore(ValueRange stacks, ArrayRef<Value> needed) {
    Block &back = reverse.getBody().front();
    Arrays start(&back.front());
    const Value step = start.subtract(start.index(trips - 1), back.getArgument(0));
    const Value first = loop->getOperand(counter.position);
    IRMapping mapping;
    mapping.map(body.getArgument(counter.position),
                start.add(first, start.convert(start.multiply(step, start.index(counter.step)),
                                               elementOf(first))));
    for (const auto [value, stack] : llvm::zip_equal(residuals.kept, stacks))
      mapping.map(value, start.reshape(start.dynamicSlice(stack, rowAt(start, step, value),
                                                          joined(1, shapeOf(value))),
                                       shapeOf(value)));
    for (Operation *op : residuals.repeated) {
      // An inner loop or branch has tangents too, which nothing will use.
      for (Value input : inputsOf(op))
        if (input.getParentBlock() == &body && !mapping.contains(input))
          mapping.map(input, start.like(input, 0));
      start.clone(*op, mapping);
    }
    for (Value value : needed)
      value.replaceUsesWithIf(mapping.lookup(value),
                              [&](OpOperand &use) { return reverse->isAncestor(use.getOwner()); });
  }

  Adjoints &a;
  Arrays &b;
  WhileOp loop, reverse;
  Block &body;
  Counter counter;
  int64_t trips;
  /// The positions of the linear values that the loop carries.
  SmallVector<unsigned> carried;
  Values captured;
  Residuals residuals;
};

} // namespace

bool loopAdjoints(Adjoints &a, WhileOp loop, ValueRange seeds) {
  const std::optional<Counter> counter = Counter::of(loop);
  const std::optional<int64_t> trips = counter ? counter->tripsOf(loop) : std::nullopt;
  const bool isOnlyWay = holdsPullback(loop);
  if (!trips || *trips == 0 || !(isOnlyWay || worksOnArrays(loop, a.linear)))
    return false;
  return Reversal(a, loop, *counter, *trips).run(seeds, isOnlyWay);
}

} // namespace cotan::stablehlo
