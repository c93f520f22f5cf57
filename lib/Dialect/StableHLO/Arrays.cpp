#include "Dialect/StableHLO/Arrays.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"

namespace cotan::stablehlo {
namespace {

APFloat rounded(double number, Type element) {
  APFloat value(number);
  bool inexact = false;
  value.convert(cast<FloatType>(element).getFloatSemantics(), APFloat::rmNearestTiesToEven,
                &inexact);
  return value;
}

} // namespace

unsigned bitsOf(Type element) {
  const auto complex = dyn_cast<ComplexType>(element);
  return complex ? 2 * bitsOf(complex.getElementType()) : element.getIntOrFloatBitWidth();
}

Dims otherDims(int64_t rank, ArrayRef<int64_t> dims) {
  return llvm::filter_to_vector<6>(llvm::seq(rank),
                                   [&](int64_t d) { return !llvm::is_contained(dims, d); });
}

Dims pick(ArrayRef<int64_t> values, ArrayRef<int64_t> at) {
  return llvm::map_to_vector(at, [&](int64_t i) { return values[i]; });
}

Dims positionsIn(ArrayRef<int64_t> list, ArrayRef<int64_t> wanted) {
  return llvm::map_to_vector(
      wanted, [&](int64_t each) -> int64_t { return llvm::find(list, each) - list.begin(); });
}

bool isView(Operation *op) {
  return isa_and_present<BroadcastInDimOp, ReshapeOp, ReverseOp, SliceOp, TransposeOp>(op);
}

SplatElementsAttr splatOf(Value array) {
  // Bounded, so that asking at each link of a chain is not quadratic.
  for (int depth = 0; depth < 8 && isView(array.getDefiningOp()); ++depth)
    array = array.getDefiningOp()->getOperand(0);
  auto constant = array.getDefiningOp<ConstantOp>();
  return constant && countOf(array) != 0 ? dyn_cast<SplatElementsAttr>(constant.getValue())
                                         : nullptr;
}

bool isFilledWith(Value array, double number) {
  const SplatElementsAttr splat = splatOf(array);
  if (!splat || kindOf(array) == 'c')
    return false;
  if (kindOf(array) == 'f')
    return APFloat(splat.getSplatValue<APFloat>().convertToDouble())
        .bitwiseIsEqual(APFloat(number));
  return splat.getSplatValue<APInt>().roundToDouble(kindOf(array) == 's') == number;
}

Operation *combinerOf(Region &body) {
  Block &block = body.front();
  Operation &op = block.front();
  const bool plain = block.getOperations().size() == 2 && block.getNumArguments() == 2 &&
                     op.hasTrait<OpTrait::IsCommutative>() &&
                     llvm::is_contained(op.getOperands(), block.getArgument(0)) &&
                     llvm::is_contained(op.getOperands(), block.getArgument(1)) &&
                     llvm::equal(block.back().getOperands(), op.getResults());
  return plain ? &op : nullptr;
}

std::pair<DotDimensionNumbersAttr, Dims> planContraction(MLIRContext *context,
                                                         ArrayRef<int64_t> lhs,
                                                         ArrayRef<int64_t> rhs,
                                                         ArrayRef<int64_t> kept) {
  Dims batch, summed, free;
  for (const int64_t label : lhs) {
    const bool shared = llvm::is_contained(rhs, label);
    (!shared ? free : llvm::is_contained(kept, label) ? batch : summed).push_back(label);
  }
  for (const int64_t label : rhs)
    if (!llvm::is_contained(lhs, label))
      free.push_back(label);
  const auto numbers =
      DotDimensionNumbersAttr::get(context, positionsIn(lhs, batch), positionsIn(rhs, batch),
                                   positionsIn(lhs, summed), positionsIn(rhs, summed));
  batch.append(free);
  return {numbers, batch};
}

Value Arrays::named(StringRef name, ValueRange operands, Type result) {
  return OpBuilder::create(getLoc(), getStringAttr(name), operands, result)->getResult(0);
}

Value Arrays::constant(DenseElementsAttr value) {
  return ConstantOp::create(*this, value.getType(), cast<ElementsAttr>(value));
}

Value Arrays::full(RankedTensorType type, double number) {
  const Type element = type.getElementType();
  if (const auto complex = dyn_cast<ComplexType>(element)) {
    const Type part = complex.getElementType();
    return constant(
        DenseElementsAttr::get(type, std::complex(rounded(number, part), rounded(0, part))));
  }
  if (isa<FloatType>(element))
    return constant(DenseElementsAttr::get(type, rounded(number, element)));
  return constant(DenseElementsAttr::get(type, APInt(64, int64_t(number)).trunc(bitsOf(element))));
}

Value Arrays::index(int64_t number) {
  return constant(DenseElementsAttr::get(RankedTensorType::get({}, getI64Type()), number));
}

Value Arrays::iota(RankedTensorType type, int64_t dim) { return IotaOp::create(*this, type, dim); }

Value Arrays::broadcast(Value array, ArrayRef<int64_t> shape, ArrayRef<int64_t> dims) {
  if (shape == shapeOf(array) && isIdentityPermutation(dims))
    return array;
  return BroadcastInDimOp::create(*this, typeOf(array).clone(shape), array, dims);
}

Value Arrays::spread(Value reduced, Value model, ArrayRef<int64_t> dims) {
  return broadcast(reduced, shapeOf(model), otherDims(rankOf(model), dims));
}

Value Arrays::transpose(Value array, ArrayRef<int64_t> permutation) {
  if (isIdentityPermutation(permutation))
    return array;
  return TransposeOp::create(*this, typeOf(array).clone(pick(shapeOf(array), permutation)), array,
                             permutation);
}

Value Arrays::reshape(Value array, ArrayRef<int64_t> shape) {
  if (shape == shapeOf(array))
    return array;
  return ReshapeOp::create(*this, typeOf(array).clone(shape), array);
}

Value Arrays::slice(Value array, ArrayRef<int64_t> starts, ArrayRef<int64_t> sizes,
                    ArrayRef<int64_t> strides) {
  if (sizes == shapeOf(array))
    return array;
  Dims limits, steps;
  for (const auto [start, size, stride] : llvm::zip(starts, sizes, strides)) {
    limits.push_back(size == 0 ? start : start + (size - 1) * stride + 1);
    steps.push_back(size > 1 ? stride : 1);
  }
  return SliceOp::create(*this, typeOf(array).clone(sizes), array, starts, limits, steps);
}

Value Arrays::pad(Value array, ArrayRef<int64_t> low, ArrayRef<int64_t> high,
                  ArrayRef<int64_t> gaps) {
  Dims shape(shapeOf(array));
  for (const auto [i, size] : llvm::enumerate(shape))
    size += low[i] + high[i] + std::max<int64_t>(size - 1, 0) * gaps[i];
  return PadOp::create(*this, typeOf(array).clone(shape), array,
                       full(RankedTensorType::get({}, elementOf(array)), 0), low, high, gaps);
}

Value Arrays::dynamicSlice(Value array, ValueRange starts, ArrayRef<int64_t> sizes) {
  return DynamicSliceOp::create(*this, typeOf(array).clone(sizes), array, starts, sizes);
}

Value Arrays::update(Value array, Value patch, ValueRange starts) {
  return DynamicUpdateSliceOp::create(*this, array.getType(), array, patch, starts);
}

Value Arrays::convert(Value array, Type element) {
  if (element == elementOf(array))
    return array;
  return ConvertOp::create(*this, typeOf(array).clone(element), array);
}

Value Arrays::compare(ComparisonDirection direction, Value a, Value b) {
  return CompareOp::create(*this, typeOf(a).clone(getI1Type()), a, b, direction, nullptr);
}

Value Arrays::select(Value condition, Value onTrue, Value onFalse) {
  return SelectOp::create(*this, onTrue.getType(), condition, onTrue, onFalse);
}

Value Arrays::repeat(Operation *model, ValueRange operands, ArrayRef<int64_t> shape) {
  Operation *copy = model->clone();
  copy->setOperands(operands);
  copy->getResult(0).setType(typeOf(model->getResult(0)).clone(shape));
  return insert(copy)->getResult(0);
}

void Arrays::combineWith(StringRef combiner, Type element, Region &body) {
  const InsertionGuard guard(*this);
  const Type scalar = RankedTensorType::get({}, element);
  Block *block = createBlock(&body, {}, {scalar, scalar}, {getLoc(), getLoc()});
  ReturnOp::create(*this, named(combiner, block->getArguments(), scalar));
}

DenseIntElementsAttr Arrays::pairs(ArrayRef<int64_t> ends) {
  return DenseIntElementsAttr::get(RankedTensorType::get({std::ssize(ends) / 2, 2}, getI64Type()),
                                   ends);
}

WhileOp Arrays::loop(int64_t trips, ValueRange inits,
                     function_ref<SmallVector<Value>(Value, ValueRange)> body) {
  SmallVector<Value> starts{index(0)};
  llvm::append_range(starts, inits);
  auto op = WhileOp::create(*this, ValueRange(starts).getTypes(), starts);
  const InsertionGuard guard(*this);
  const SmallVector<Location> places(starts.size(), getLoc());
  createBlock(&op.getCond(), {}, op.getResultTypes(), places);
  ReturnOp::create(*this,
                   compare(ComparisonDirection::LT, op.getCond().getArgument(0), index(trips)));
  const ValueRange carried =
      createBlock(&op.getBody(), {}, op.getResultTypes(), places)->getArguments();
  SmallVector<Value> next = body(carried[0], carried.drop_front());
  next.insert(next.begin(), add(carried[0], index(1)));
  ReturnOp::create(*this, next);
  return op;
}

Value Arrays::reduce(StringRef combiner, double identity, Value array, ArrayRef<int64_t> dims) {
  if (dims.empty())
    return array;
  const Type result = typeOf(array).clone(pick(shapeOf(array), otherDims(rankOf(array), dims)));
  const Value init = full(RankedTensorType::get({}, elementOf(array)), identity);
  auto op = ReduceOp::create(*this, TypeRange(result), ValueRange(array), ValueRange(init), dims);
  combineWith(combiner, elementOf(array), op.getBody());
  return op.getResult(0);
}

Value Arrays::sum(Value array, ArrayRef<int64_t> dims) {
  return reduce(AddOp::getOperationName(), 0, array, dims);
}

Value Arrays::mean(Value array, ArrayRef<int64_t> dims) {
  const Value total = sum(array, dims);
  return divide(total, like(total, llvm::product_of(pick(shapeOf(array), dims))));
}

Value Arrays::maximum(Value floats, ArrayRef<int64_t> dims) {
  const llvm::fltSemantics &format = cast<FloatType>(elementOf(floats)).getFloatSemantics();
  const bool signedFormat = APFloat::semanticsHasSignedRepr(format);
  const double lowest = APFloat::semanticsHasInf(format) ? -INFINITY
                        : signedFormat ? APFloat::getLargest(format, true).convertToDouble()
                                       : APFloat::getSmallest(format).convertToDouble();
  return reduce(MaxOp::getOperationName(), lowest, floats, dims);
}

Labelled Arrays::contract(const Labelled &lhs, const Labelled &rhs, ArrayRef<int64_t> kept) {
  const auto [numbers, labels] = planContraction(getContext(), lhs.labels, rhs.labels, kept);
  const Dims both = joined(lhs.labels, rhs.labels);
  const Dims sizes = joined(shapeOf(lhs.array), shapeOf(rhs.array));
  const Type type = typeOf(lhs.array).clone(pick(sizes, positionsIn(both, labels)));
  return {DotGeneralOp::create(*this, type, lhs.array, rhs.array, numbers, nullptr, nullptr),
          labels};
}

} // namespace cotan::stablehlo
