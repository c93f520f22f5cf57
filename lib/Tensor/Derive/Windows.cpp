#include "Tensor/Derive/Windows.h"

namespace cotan::stablehlo {

/// Narrow indices could not hold the limits that they are compared with.
static Value widened(Arrays &b, Value indices) {
  if (elementOf(indices).isUnsignedInteger(64))
    indices = b.apply<MinOp>(indices, b.like(indices, static_cast<double>(maxExtent)));
  return b.convert(indices, b.getI64Type());
}

/// The nearest starts at which windows of `sizes` lie inside `shape`.
static Value clamped(Arrays &b, Value indices, int64_t vectorDim, ArrayRef<int64_t> startDims,
                     ArrayRef<int64_t> shape, ArrayRef<int64_t> sizes) {
  const Dims limits =
      llvm::map_to_vector(startDims, [&](int64_t dim) { return shape[dim] - sizes[dim]; });
  const bool hasVectors = vectorDim < rankOf(indices);
  const auto type = RankedTensorType::get(Dims(hasVectors, std::ssize(limits)), b.getI64Type());
  const Value last = b.broadcast(b.constant(DenseElementsAttr::get(type, ArrayRef(limits))),
                                 shapeOf(indices), Dims(hasVectors, vectorDim));
  return b.apply<MinOp>(b.apply<MaxOp>(indices, b.like(indices, 0)), last);
}

static Value scatter(Arrays &b, Value target, Value indices, Value changes,
                     ScatterDimensionNumbersAttr numbers, StringRef combiner, bool isUnique) {
  auto op = ScatterOp::create(b, target.getType(), target, indices, changes, numbers,
                              /*indices_are_sorted=*/false, isUnique);
  Region &body = op.getUpdateComputation();
  b.combineWith(combiner.empty() ? AddOp::getOperationName() : combiner, elementOf(target), body);
  if (combiner.empty()) {
    body.front().back().setOperand(0, body.getArgument(1));
    body.front().front().erase();
  }
  return op.getResult(0);
}

Value scatterLike(Arrays &b, GatherOp gather, Value target, Value changes) {
  const GatherDimensionNumbersAttr from = gather.getDimensionNumbers();
  const Value starts = clamped(b, widened(b, gather.getStartIndices()), from.getIndexVectorDim(),
                               from.getStartIndexMap(), shapeOf(target), gather.getSliceSizes());
  const auto numbers = ScatterDimensionNumbersAttr::get(
      b.getContext(), from.getOffsetDims(), from.getCollapsedSliceDims(),
      from.getOperandBatchingDims(), from.getStartIndicesBatchingDims(), from.getStartIndexMap(),
      from.getIndexVectorDim());
  return scatter(b, target, starts, changes, numbers, AddOp::getOperationName(), false);
}

Value scatterLike(Arrays &b, ScatterOp model, Value target, Value changes, StringRef combiner) {
  return scatter(b, target, model.getScatterIndices(), changes, model.getScatterDimensionNumbers(),
                 combiner, model.getUniqueIndices());
}

Value gatherLike(Arrays &b, ScatterOp scatter, Value source) {
  const ScatterDimensionNumbersAttr from = scatter.getScatterDimensionNumbers();
  const RankedTensorType type = typeOf(scatter.getUpdates()[0]).clone(elementOf(source));
  const ArrayRef<int64_t> window = from.getUpdateWindowDims();
  Dims sizes(rankOf(source), 1);
  for (const auto [dim, own] :
       llvm::zip_equal(otherDims(rankOf(source),
                                 joined(from.getInsertedWindowDims(), from.getInputBatchingDims())),
                       window))
    sizes[dim] = type.getDimSize(own);
  const auto numbers = GatherDimensionNumbersAttr::get(
      b.getContext(), window, from.getInsertedWindowDims(), from.getInputBatchingDims(),
      from.getScatterIndicesBatchingDims(), from.getScatterDimsToOperandDims(),
      from.getIndexVectorDim());
  const Value starts = widened(b, scatter.getScatterIndices());
  const Value found = GatherOp::create(b, type, source, starts, numbers, sizes);
  const int64_t vectorDim = from.getIndexVectorDim();
  const Value inside =
      clamped(b, starts, vectorDim, from.getScatterDimsToOperandDims(), shapeOf(source), sizes);
  // The sum of booleans says whether any is true.
  const Value isDropped = b.sum(b.compare(ComparisonDirection::NE, starts, inside),
                                Dims(vectorDim < rankOf(starts), vectorDim));
  return b.select(b.spread(isDropped, found, window), b.like(found, 0), found);
}

Value gatherAlong(Arrays &b, Value source, Value indices, int64_t dim) {
  const int64_t rank = rankOf(source);
  const Dims batch = otherDims(rank, dim);
  const auto numbers =
      GatherDimensionNumbersAttr::get(b.getContext(), {}, dim, batch, batch, dim, rank);
  return GatherOp::create(b, typeOf(indices).clone(elementOf(source)), source, indices, numbers,
                          Dims(rank, 1));
}

bool overwrites(ScatterOp scatter) {
  Block &body = scatter.getUpdateComputation().front();
  return scatter.getNumResults() == 1 && body.back().getOperand(0) == body.getArgument(1);
}

} // namespace cotan::stablehlo
