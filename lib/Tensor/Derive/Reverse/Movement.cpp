// The transposes of ops that move, repeat or add up elements.
#include "Tensor/Derive/Reverse/Adjoints.h"

#include "Tensor/Derive/Forward/Tangents.h"
#include "Tensor/Derive/Windows.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

namespace cotan::stablehlo {
namespace {

Value total(Arrays &b, Value array) { return b.sum(array, otherDims(rankOf(array), {})); }

void addInPlace(Adjoints &a, Value array, ValueRange starts, Value seed) {
  Arrays &b = a.b;
  if (a.of(array))
    seed = b.add(b.dynamicSlice(a.of(array), starts, shapeOf(seed)), seed);
  a.set(array, b.update(a.orZero(array), seed, starts));
}

bool transpose(Adjoints &a, BroadcastInDimOp op, Value seed) {
  Arrays &b = a.b;
  const Value x = op.getOperand();
  Dims kept;
  for (const auto [dim, size] : llvm::zip_equal(op.getBroadcastDimensions(), shapeOf(x)))
    if (size != 1)
      kept.push_back(dim);
  const Dims summed = llvm::filter_to_vector(otherDims(rankOf(seed), kept),
                                             [&](int64_t dim) { return shapeOf(seed)[dim] != 1; });
  Dims sorted = kept;
  llvm::sort(sorted);
  const Value sums = b.reshape(b.sum(seed, summed), pick(shapeOf(seed), sorted));
  a.add(x, b.reshape(b.transpose(sums, positionsIn(sorted, kept)), shapeOf(x)));
  return true;
}

bool transpose(Adjoints &a, SliceOp op, Value seed) {
  Arrays &b = a.b;
  const Value x = op.getOperand();
  // Padding each of many small slices to the whole would take quadratic time.
  if (constexpr int64_t fewSlices = 8;
      countOf(seed) * fewSlices < countOf(x) && llvm::product_of(op.getStrides()) == 1) {
    const Values starts =
        llvm::map_to_vector(op.getStartIndices(), [&](int64_t start) { return b.index(start); });
    addInPlace(a, x, starts, seed);
    return true;
  }
  Dims high, gaps;
  for (const auto [size, count, start, stride] :
       llvm::zip_equal(shapeOf(x), shapeOf(seed), op.getStartIndices(), op.getStrides())) {
    high.push_back(size - start - (count - 1) * stride - 1);
    gaps.push_back(stride - 1);
  }
  a.add(x, b.pad(seed, op.getStartIndices(), high, gaps));
  return true;
}

bool transpose(Adjoints &a, PadOp op, Value seed) {
  Arrays &b = a.b;
  const Value x = op.getOperand();
  const Dims none(rankOf(x), 0);
  const auto changed = [](ArrayRef<int64_t> sizes, auto change) {
    return llvm::map_to_vector(sizes, change);
  };
  if (countOf(x) != 0)
    a.add(x, [&] {
      const Value inner = b.pad(seed, changed(op.getEdgePaddingLow(), std::negate()),
                                changed(op.getEdgePaddingHigh(), std::negate()), none);
      return b.slice(inner, none, shapeOf(x),
                     changed(op.getInteriorPadding(), [](int64_t gap) { return gap + 1; }));
    });
  a.add(op.getPaddingValue(), [&] {
    const Value isOwn = b.pad(b.full(typeOf(x).clone(b.getI1Type()), 1), op.getEdgePaddingLow(),
                              op.getEdgePaddingHigh(), op.getInteriorPadding());
    return total(b, b.select(isOwn, b.like(seed, 0), seed));
  });
  return true;
}

bool transpose(Adjoints &a, ConcatenateOp op, Value seed) {
  Dims starts(rankOf(seed), 0);
  for (const Value piece : op.getInputs()) {
    a.add(piece, [&] { return a.b.slice(seed, starts, shapeOf(piece), Dims(starts.size(), 1)); });
    starts[op.getDimension()] += shapeOf(piece)[op.getDimension()];
  }
  return true;
}

bool transpose(Adjoints &a, DynamicUpdateSliceOp op, Value seed) {
  Arrays &b = a.b;
  const Value patch = op.getUpdate();
  a.add(patch, [&] { return b.dynamicSlice(seed, op.getStartIndices(), shapeOf(patch)); });
  a.add(op.getOperand(), [&] { return b.update(seed, b.like(patch, 0), op.getStartIndices()); });
  return true;
}

bool transpose(Adjoints &a, ScatterOp op, Value seed) {
  Arrays &b = a.b;
  const Value x = op.getOperand(0), changes = op.getUpdates()[0];
  const bool adds = isa_and_present<AddOp>(combinerOf(op.getUpdateComputation()));
  if (!adds && !overwrites(op))
    return false;
  a.add(changes, [&] {
    const Value found = gatherLike(b, op, seed);
    const ArrayRef<int64_t> window = op.getScatterDimensionNumbers().getUpdateWindowDims();
    const Dims batch = pick(shapeOf(changes), otherDims(rankOf(changes), window));
    if (adds || op.getUniqueIndices() || llvm::product_of(batch) == 1)
      return found;
    // Only the change that is written last has an effect.
    Value ranks = b.iota(RankedTensorType::get(llvm::product_of(batch), b.getI64Type()), 0);
    ranks = b.spread(b.reshape(ranks, batch), changes, window);
    const Value last = scatterLike(b, op, b.full(typeOf(x).clone(b.getI64Type()), 0), ranks, "");
    return b.select(b.compare(ComparisonDirection::EQ, gatherLike(b, op, last), ranks), found,
                    b.like(found, 0));
  });
  a.add(x, [&] { return adds ? seed : scatterLike(b, op, seed, b.like(changes, 0), ""); });
  return true;
}

bool transpose(Adjoints &a, ReduceOp op, Value seed) {
  if (!isa_and_present<AddOp>(combinerOf(op.getBody())))
    return false;
  a.add(op.getOperand(0), [&] { return a.b.spread(seed, op.getOperand(0), op.getDimensions()); });
  a.add(op.getOperand(1), [&] { return total(a.b, seed); });
  return true;
}

/// Pooling. Windows as long as the array are a scan, which the engine reverses in linear time.
bool transposePicks(Adjoints &a, ReduceWindowOp op, Value seed) {
  Arrays &b = a.b;
  const Value x = op.getOperand(0);
  const auto picks = op->getAttrOfType<ComparisonDirectionAttr>(picksAttr);
  const auto isPlain = [](std::optional<ArrayRef<int64_t>> dilations) {
    return llvm::product_of(dilations.value_or(ArrayRef<int64_t>())) == 1;
  };
  constexpr int64_t mostOverlap = 64;
  if (!picks || !isPlain(op.getBaseDilations()) || !isPlain(op.getWindowDilations()) ||
      !isFilledWith(op.getOperand(2),
                    picks.getValue() == ComparisonDirection::GE ? -INFINITY : INFINITY) ||
      llvm::product_of(op.getWindowDimensions()) * countOf(seed) > mostOverlap * countOf(x))
    return false;
  auto scatter = SelectAndScatterOp::create(b, x.getType(), x, seed, b.like(op.getOperand(2), 0),
                                            op.getWindowDimensionsAttr(), op.getWindowStridesAttr(),
                                            op.getPaddingAttr());
  b.combineWith(AddOp::getOperationName(), elementOf(x), scatter.getScatter());
  const Type scalar = op.getOperand(2).getType();
  Arrays inside(b.getLoc(), b.getContext());
  Block *test =
      inside.createBlock(&scatter.getSelect(), {}, {scalar, scalar}, {b.getLoc(), b.getLoc()});
  ReturnOp::create(inside,
                   inside.compare(picks.getValue(), test->getArgument(0), test->getArgument(1)));
  a.add(op.getOperand(1), scatter);
  return true;
}

bool transpose(Adjoints &a, ReduceWindowOp op, Value seed) {
  Arrays &b = a.b;
  if (a.linear.has(op.getOperands().back()))
    return false;
  if (!isa_and_present<AddOp>(combinerOf(op.getBody())))
    return transposePicks(a, op, seed);
  const Value x = op.getOperand(0);
  const size_t rank = rankOf(x);
  const Dims strides = integersOf(op, "window_strides", rank, 1),
             spacing = integersOf(op, "base_dilations", rank, 1),
             dilations = integersOf(op, "window_dilations", rank, 1),
             ends = integersOf(op, "padding", 2 * rank);
  Dims padding;
  for (const size_t i : llvm::seq(rank))
    llvm::append_range(padding, transposedPadding(shapeOf(x)[i], spacing[i], ends[2 * i],
                                                  (op.getWindowDimensions()[i] - 1) * dilations[i],
                                                  shapeOf(seed)[i], strides[i]));
  auto back =
      b.repeat(op, {seed, b.like(op.getOperand(1), 0)}, shapeOf(x)).getDefiningOp<ReduceWindowOp>();
  back.setWindowStrides(spacing);
  back.setBaseDilations(strides);
  back.setPaddingAttr(b.pairs(padding));
  a.add(x, back.getResult(0));
  return true;
}

} // namespace

std::array<int64_t, 2> transposedPadding(int64_t size, int64_t dilation, int64_t low, int64_t reach,
                                         int64_t count, int64_t stride) {
  return {reach - low, (size - 1) * dilation + low - (count - 1) * stride};
}

bool movementAdjoints(Adjoints &a, Operation *op, Value seed) {
  Arrays &b = a.b;
  const Value x = op->getOperand(0);
  const auto give = [&](Value adjoint) {
    a.add(x, adjoint);
    return true;
  };
  return TypeSwitch<Operation *, bool>(op)
      .Case<BroadcastInDimOp, ConcatenateOp, DynamicUpdateSliceOp, PadOp, ReduceOp, ReduceWindowOp,
            ScatterOp, SliceOp>([&](auto own) { return transpose(a, own, seed); })
      .Case([&](ReshapeOp) { return give(b.reshape(seed, shapeOf(x))); })
      .Case([&](ReverseOp) { return give(b.repeat(op, seed, shapeOf(x))); })
      .Case([&](TransposeOp own) {
        return give(b.transpose(seed, invertPermutationVector(own.getPermutation())));
      })
      .Case([&](DynamicSliceOp own) {
        addInPlace(a, x, own.getStartIndices(), seed);
        return true;
      })
      .Case([&](GatherOp own) {
        a.set(x, scatterLike(b, own, a.orZero(x), seed));
        return true;
      })
      .Default(false);
}

} // namespace cotan::stablehlo
