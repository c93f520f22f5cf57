// The tangents of ops that move, combine or order elements.
#include "Tensor/Derive/Forward/Tangents.h"

#include "Tensor/Derive/Windows.h"

#include "llvm/ADT/TypeSwitch.h"

namespace cotan::stablehlo {
namespace {

using enum ComparisonDirection;

/// The op itself, on the tangents of its operands other than indices.
Values linear(Tangents &t, Operation *op) {
  const Values operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return holds(operand.getType(), "fc") ? t.orZero(operand) : operand;
  });
  return {t.b.repeat(op, operands, shapeOf(op->getResult(0)))};
}

Values bilinear(Tangents &t, Operation *op) {
  Value total;
  for (const unsigned side : {0, 1}) {
    Values operands(op->getOperands());
    operands[side] = t.of(operands[side]);
    if (operands[side])
      total = t.add(total, t.b.repeat(op, operands, shapeOf(op->getResult(0))));
  }
  return {total};
}

/// The elements that tie for the result share its derivative equally.
Values ofExtremum(Tangents &t, ReduceOp op) {
  Arrays &b = t.b;
  const Value x = op.getOperand(0), init = op.getOperand(1), result = op.getResult(0);
  const ArrayRef<int64_t> dims = op.getDimensions();
  const Value wins = b.compare(EQ, x, b.spread(result, x, dims));
  // A narrow float cannot count far.
  const Type counter = bitsOf(elementOf(x)) < 32 ? b.getF32Type() : elementOf(x);
  Value count = b.sum(b.convert(wins, counter), dims);
  Value total = t.of(x) ? b.sum(t.where(wins, t.of(x)), dims) : nullptr;
  if (t.of(init)) {
    const Value starts = b.compare(EQ, b.broadcast(init, shapeOf(result), {}), result);
    count = b.add(count, b.convert(starts, counter));
    total = t.add(total, t.where(starts, b.broadcast(t.of(init), shapeOf(result), {})));
  }
  return {t.over(total, b.convert(count, elementOf(x)))};
}

Values ofExtremum(Tangents &t, ScatterOp op) {
  Arrays &b = t.b;
  const Value x = op.getOperand(0), changes = op.getUpdates()[0], result = op.getResult(0);
  const Value stays = b.compare(EQ, x, result),
              wins = b.compare(EQ, changes, gatherLike(b, op, result));
  const auto add = [&](Value target, Value more) {
    return scatterLike(b, op, target, more, AddOp::getOperationName());
  };
  const Value count = add(b.convert(stays, elementOf(x)), b.convert(wins, elementOf(x)));
  return {t.over(add(t.where(stays, t.orZero(x)), t.where(wins, t.orZero(changes))), count)};
}

/// The first element that wins in each window gets all of it.
Values ofExtremum(Tangents &t, ReduceWindowOp op) {
  const ComparisonDirection wins = isa<MaxOp>(combinerOf(op.getBody())) ? GE : LE;
  return t.throughRegion(op, [&](Operation *pairs) {
    Region &body = pairs->getRegion(0);
    const Value keeps = t.b.compare(wins, body.getArgument(0), body.getArgument(2));
    for (const unsigned i : {0, 1})
      yieldOf(body)->setOperand(i, t.b.select(keeps, body.getArgument(i), body.getArgument(i + 2)));
    pairs->setAttr(picksAttr, ComparisonDirectionAttr::get(t.b.getContext(), wins));
  });
}

template <class Op>
Values ofCombination(Tangents &t, Op op) {
  Operation *combiner = combinerOf(op->getRegion(0));
  if (isa_and_present<AddOp>(combiner))
    return linear(t, op);
  if (isa_and_present<MaxOp, MinOp>(combiner) && kindOf(op->getResult(0)) == 'f')
    return ofExtremum(t, op);
  if constexpr (std::is_same_v<Op, ScatterOp>)
    if (overwrites(op))
      return linear(t, op);
  return t.throughRegion(op);
}

/// Sorts the positions too, and fetches the tangents from there.
Values ofSort(Tangents &t, SortOp op) {
  Arrays &b = t.b;
  const Value first = op.getOperand(0);
  const int64_t dim = nn::dimOf(op.getDimension(), first);
  Values inputs(op.getOperands());
  inputs.push_back(b.iota(typeOf(first).clone(b.getI64Type()), dim));
  auto sort = SortOp::create(b, ValueRange(inputs).getTypes(), inputs, dim, /*is_stable=*/true);
  IRMapping mapping;
  op.getComparator().cloneInto(&sort.getComparator(), mapping);
  for (int side = 0; side < 2; ++side)
    sort.getComparator().addArgument(RankedTensorType::get({}, b.getI64Type()), op.getLoc());
  return llvm::map_to_vector(op.getOperands(), [&](Value input) {
    return t.of(input) ? gatherAlong(b, t.of(input), sort.getResults().back(), dim) : nullptr;
  });
}

Values ofSelectAndScatter(Tangents &t, SelectAndScatterOp op) {
  if (!isa_and_present<AddOp>(combinerOf(op.getScatter())))
    return {};
  if (!t.of(op.getSource()) && !t.of(op.getInitValue()))
    return {Value()};
  return {t.b.repeat(op, {op.getOperand(), t.orZero(op.getSource()), t.orZero(op.getInitValue())},
                     shapeOf(op))};
}

} // namespace

Values arrayTangents(Tangents &t, Operation *op) {
  return TypeSwitch<Operation *, Values>(op)
      .Case<BroadcastInDimOp, ConcatenateOp, DynamicSliceOp, DynamicUpdateSliceOp, FftOp, GatherOp,
            PadOp, ReshapeOp, ReverseOp, SliceOp, TransposeOp>([&](auto) { return linear(t, op); })
      .Case<ConvolutionOp, DotGeneralOp>([&](auto) { return bilinear(t, op); })
      .Case<ReduceOp, ReduceWindowOp, ScatterOp>([&](auto own) { return ofCombination(t, own); })
      .Case([&](MapOp) { return t.throughRegion(op); })
      .Case([&](SortOp sort) { return ofSort(t, sort); })
      .Case([&](SelectAndScatterOp own) { return ofSelectAndScatter(t, own); })
      .Case([&](chlo::TopKOp top) {
        const Value x = top.getOperand();
        return Values{gatherAlong(t.b, t.of(x), top.getIndices(), rankOf(x) - 1), Value()};
      })
      .Case([&](OptimizationBarrierOp) {
        return llvm::map_to_vector(op->getOperands(), [&](Value x) { return t.of(x); });
      })
      .Case([&](BitcastConvertOp cast) {
        return cast.getType() == cast.getOperand().getType() ? Values{t.of(cast.getOperand())}
                                                             : Values();
      })
      .Default(Values());
}

} // namespace cotan::stablehlo
