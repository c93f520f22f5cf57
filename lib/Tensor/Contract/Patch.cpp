#include "Tensor/Contract/Patch.h"

namespace cotan::stablehlo {
namespace {

/// An array of `whole` zeros, but for `values` at `starts`, which are i64 and in range.
class Patch {
public:
  Patch(Arrays &b, Value array) : b(b) { reset(array); }

  void place(Operation *op) {
    const Dims shape(shapeOf(op->getResult(0)));
    if (auto transpose = dyn_cast<TransposeOp>(op)) {
      values = b.transpose(values, transpose.getPermutation());
      starts =
          llvm::map_to_vector(transpose.getPermutation(), [&](int64_t d) { return starts[d]; });
    } else if (auto update = dyn_cast<DynamicUpdateSliceOp>(op)) {
      for (const auto [d, start] : llvm::enumerate(update.getStartIndices()))
        starts[d] = b.add(starts[d], clamped(start, shape[d] - whole[d]));
    } else if (auto pad = dyn_cast<PadOp>(op)) {
      for (const auto [d, low] : llvm::enumerate(pad.getEdgePaddingLow()))
        starts[d] = b.add(starts[d], index(low));
    } else if (longDims(shape).size() == longDims(whole).size() &&
               pick(shape, longDims(shape)) == pick(whole, longDims(whole))) {
      changeUnitDims(shape);
    } else if (countOf(values) == 1) {
      reshapeElement(shape);
    } else {
      const Value zeros = b.full(typeOf(values).clone(whole), 0);
      reset(b.reshape(isWhole() ? values : writtenOver(zeros, values), shape));
    }
    whole = shape;
  }

  Value addTo(Value sum) {
    if (isWhole())
      return b.add(sum, values);
    const Value old = DynamicSliceOp::create(b, values.getType(), sum, starts, shapeOf(values));
    return writtenOver(sum, b.add(old, values));
  }

private:
  static Dims longDims(ArrayRef<int64_t> shape) {
    return llvm::filter_to_vector<6>(llvm::seq<int64_t>(shape.size()),
                                     [&](int64_t d) { return shape[d] != 1; });
  }

  bool isWhole() const { return shapeOf(values) == ArrayRef(whole); }

  void reset(Value array) {
    values = array;
    whole = Dims(shapeOf(array));
    starts.assign(whole.size(), index(0));
  }

  Value index(int64_t number) {
    return b.constant(DenseElementsAttr::get(RankedTensorType::get({}, b.getI64Type()), number));
  }

  Value clamped(Value start, int64_t last) {
    const Value wide = b.convert(
        start, kindOf(start) == 'u' ? b.getIntegerType(64, /*isSigned=*/false) : b.getI64Type());
    const Value natural = b.apply<MaxOp>(wide, b.like(wide, 0));
    return b.convert(b.apply<MinOp>(natural, b.like(wide, static_cast<double>(last))),
                     b.getI64Type());
  }

  Value writtenOver(Value array, Value update) {
    return DynamicUpdateSliceOp::create(b, array.getType(), array, update, starts);
  }

  void changeUnitDims(ArrayRef<int64_t> shape) {
    Dims sizes(shape.size(), 1);
    SmallVector<Value> moved(shape.size(), index(0));
    for (const auto [from, to] : llvm::zip_equal(longDims(whole), longDims(shape))) {
      sizes[to] = shapeOf(values)[from];
      moved[to] = starts[from];
    }
    values = b.reshape(values, sizes);
    starts = moved;
  }

  void reshapeElement(ArrayRef<int64_t> shape) {
    Value flat = index(0);
    for (const auto [start, size] : llvm::zip_equal(starts, whole))
      flat = b.add(b.multiply(flat, index(size)), start);
    starts.resize(shape.size());
    for (const size_t d : llvm::reverse(llvm::seq(shape.size()))) {
      const Value size = index(shape[d]);
      starts[d] = b.apply<RemOp>(flat, size);
      flat = b.divide(flat, size);
    }
    values = b.reshape(values, Dims(shape.size(), 1));
  }

  Arrays &b;
  Value values;
  SmallVector<Value> starts;
  Dims whole;
};

} // namespace

bool isZeros(Value array) { return isFilledWith(array, 0.0) || isFilledWith(array, -0.0); }

OpOperand *placedBy(Operation *op) {
  if (isa<DynamicUpdateSliceOp>(op))
    return isZeros(op->getOperand(0)) ? &op->getOpOperand(1) : nullptr;
  if (auto pad = dyn_cast<PadOp>(op)) {
    const auto crops = [](int64_t padding) { return padding < 0; };
    const bool surrounds = isZeros(pad.getPaddingValue()) &&
                           llvm::none_of(pad.getEdgePaddingLow(), crops) &&
                           llvm::none_of(pad.getEdgePaddingHigh(), crops) &&
                           llvm::all_of(pad.getInteriorPadding(), [](int64_t gap) { return !gap; });
    return surrounds ? &op->getOpOperand(0) : nullptr;
  }
  // JAX adds dimensions of size 1 by broadcasting.
  auto broadcast = dyn_cast<BroadcastInDimOp>(op);
  const bool reshapes = broadcast && countOf(broadcast) == countOf(broadcast.getOperand()) &&
                        llvm::is_sorted(broadcast.getBroadcastDimensions());
  return reshapes || isa<ReshapeOp, TransposeOp>(op) ? &op->getOpOperand(0) : nullptr;
}

Value addPatch(Arrays &b, Value sum, Value patch, Placements places) {
  Patch placed(b, patch);
  for (Operation *op : llvm::reverse(places))
    placed.place(op);
  return placed.addTo(sum);
}

} // namespace cotan::stablehlo
