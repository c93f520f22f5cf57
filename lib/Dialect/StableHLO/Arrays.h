// Reading and writing StableHLO a whole array at a time.
#pragma once

#include "Dialect/StableHLO/StableHLO.h"

#include "mlir/IR/TypeUtilities.h"

namespace cotan::stablehlo {

using namespace mlir;
using Dims = SmallVector<int64_t>;

inline RankedTensorType typeOf(Value array) { return cast<RankedTensorType>(array.getType()); }
inline ArrayRef<int64_t> shapeOf(Value array) { return typeOf(array).getShape(); }
inline int64_t rankOf(Value array) { return typeOf(array).getRank(); }
inline int64_t countOf(Value array) { return typeOf(array).getNumElements(); }
inline Type elementOf(Value array) { return typeOf(array).getElementType(); }
inline char kindOf(Value array) { return kindOf(elementOf(array)); }
/// A complex number counts both its parts.
unsigned bitsOf(Type element);

/// The dimensions below `rank` that are not among `dims`, in order.
Dims otherDims(int64_t rank, ArrayRef<int64_t> dims);
inline Dims joined(ArrayRef<int64_t> first, ArrayRef<int64_t> second) {
  return llvm::to_vector_of<int64_t>(llvm::concat<const int64_t>(first, second));
}
/// `values[at[0]], values[at[1]], ...`
Dims pick(ArrayRef<int64_t> values, ArrayRef<int64_t> at);
/// Where each of `wanted` is in `list`.
Dims positionsIn(ArrayRef<int64_t> list, ArrayRef<int64_t> wanted);

/// Whether `op` only says where its one operand's elements are.
bool isView(Operation *op);
/// The constant that fills `array`, also through views, or null.
SplatElementsAttr splatOf(Value array);
/// Whether each element of `array` is exactly `number`. The two zeros of floats differ.
bool isFilledWith(Value array, double number);
/// The op that a reduction's body applies to its two arguments, if it does nothing else.
Operation *combinerOf(Region &body);

/// An array with a label for each dimension, as in Einstein's notation.
struct Labelled {
  Value array;
  Dims labels;
};

/// The dimension numbers and the result's labels when two arrays are contracted over the labels
/// that both have and `kept` lacks.
std::pair<DotDimensionNumbersAttr, Dims> planContraction(MLIRContext *context,
                                                         ArrayRef<int64_t> lhs,
                                                         ArrayRef<int64_t> rhs,
                                                         ArrayRef<int64_t> kept);

/// A builder that works out result types, and makes no op that would change nothing.
class Arrays : public ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;
  /// Builds before `op`, at its location.
  explicit Arrays(Operation *op) : ImplicitLocOpBuilder(op->getLoc(), op) {}

  Value constant(DenseElementsAttr value);
  Value full(RankedTensorType type, double number);
  Value like(Value array, double number) { return full(typeOf(array), number); }
  /// A scalar i64.
  Value index(int64_t number);
  Value iota(RankedTensorType type, int64_t dim);

  Value broadcast(Value array, ArrayRef<int64_t> shape, ArrayRef<int64_t> dims);
  /// Undoes a reduction of `model` along `dims`.
  Value spread(Value reduced, Value model, ArrayRef<int64_t> dims);
  Value transpose(Value array, ArrayRef<int64_t> permutation);
  Value reshape(Value array, ArrayRef<int64_t> shape);
  Value slice(Value array, ArrayRef<int64_t> starts, ArrayRef<int64_t> sizes,
              ArrayRef<int64_t> strides);
  /// With zeros.
  Value pad(Value array, ArrayRef<int64_t> low, ArrayRef<int64_t> high, ArrayRef<int64_t> gaps);
  Value dynamicSlice(Value array, ValueRange starts, ArrayRef<int64_t> sizes);
  Value update(Value array, Value patch, ValueRange starts);
  Value convert(Value array, Type element);

  /// A pointwise op whose result has the type of its operands.
  template <class Op, class... Rest>
  Value apply(Value first, Rest... rest) {
    return named(Op::getOperationName(), {first, rest...}, first.getType());
  }
  Value add(Value a, Value b) { return apply<AddOp>(a, b); }
  Value subtract(Value a, Value b) { return apply<SubtractOp>(a, b); }
  Value multiply(Value a, Value b) { return apply<MulOp>(a, b); }
  Value divide(Value a, Value b) { return apply<DivOp>(a, b); }
  Value compare(ComparisonDirection direction, Value a, Value b);
  Value select(Value condition, Value onTrue, Value onFalse);
  /// The op `model`, on other operands and with a result of another shape.
  Value repeat(Operation *model, ValueRange operands, ArrayRef<int64_t> shape);

  Value sum(Value array, ArrayRef<int64_t> dims);
  Value mean(Value array, ArrayRef<int64_t> dims);
  Value maximum(Value floats, ArrayRef<int64_t> dims);
  Labelled contract(const Labelled &lhs, const Labelled &rhs, ArrayRef<int64_t> kept);
  /// Makes `body` return the op `combiner` of its two arguments.
  void combineWith(StringRef combiner, Type element, Region &body);
  /// The attribute `padding`, from the low and the high end of each dimension in turn.
  DenseIntElementsAttr pairs(ArrayRef<int64_t> ends);
  /// Its first result is its counter, which starts at 0.
  WhileOp loop(int64_t trips, ValueRange inits,
               function_ref<SmallVector<Value>(Value counter, ValueRange carried)> body);

private:
  Value named(StringRef name, ValueRange operands, Type result);
  Value reduce(StringRef combiner, double identity, Value array, ArrayRef<int64_t> dims);
};

} // namespace cotan::stablehlo
