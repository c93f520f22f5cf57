// The transposes of contractions, convolutions, Fourier transforms and triangular solves, each of
// which is an op of the same kind.
#include "Tensor/Derive/Reverse/Adjoints.h"

#include "llvm/ADT/TypeSwitch.h"

namespace cotan::stablehlo {
namespace {

/// In the type of the result, which may be wider than that of the operands.
void transposeEach(Adjoints &a, Operation *op, Value seed,
                   function_ref<Value(unsigned side, Value other)> rule) {
  for (const unsigned side : {0, 1})
    a.add(op->getOperand(side), [&] {
      return a.b.convert(rule(side, a.b.convert(op->getOperand(1 - side), elementOf(seed))),
                         elementOf(op->getOperand(side)));
    });
}

void transpose(Adjoints &a, DotGeneralOp op, Value seed) {
  const DotDimensionNumbersAttr numbers = op.getDotDimensionNumbers();
  const int64_t rank = rankOf(op.getLhs());
  const Dims lhsShared =
      joined(numbers.getLhsBatchingDimensions(), numbers.getLhsContractingDimensions());
  std::array<Dims, 2> labels{otherDims(rank, {}), {}};
  for (const int64_t dim : llvm::seq(rankOf(op.getRhs())))
    labels[1].push_back(rank + dim);
  for (const auto [left, right] :
       llvm::zip_equal(lhsShared, joined(numbers.getRhsBatchingDimensions(),
                                         numbers.getRhsContractingDimensions())))
    labels[1][right] = left;
  Dims own = joined(numbers.getLhsBatchingDimensions(), otherDims(rank, lhsShared));
  llvm::copy_if(labels[1], std::back_inserter(own), [&](int64_t label) { return label >= rank; });
  transposeEach(a, op, seed, [&](unsigned side, Value other) {
    const Labelled given{seed, own}, known{other, labels[1 - side]};
    // The operand with the last dimension goes second, so that it stays last.
    const bool isLast = !labels[side].empty() && llvm::is_contained(own, labels[side].back());
    const Labelled product = isLast ? a.b.contract(known, given, labels[side])
                                    : a.b.contract(given, known, labels[side]);
    return a.b.transpose(product.array, positionsIn(product.labels, labels[side]));
  });
}

/// Moves the groups, which are the outer part of dimension `from`, to the outside of `to`.
Value regroup(Arrays &b, Value array, int64_t groups, int64_t from, int64_t to) {
  if (groups == 1)
    return array;
  Dims shape(shapeOf(array));
  shape[from] /= groups;
  Dims split = shape;
  split.insert(split.begin() + from, groups);
  Dims order = otherDims(rankOf(array) + 1, from);
  order.insert(order.begin() + to, from);
  shape[to] *= groups;
  return b.reshape(b.transpose(b.reshape(array, split), order), shape);
}

class Convolution {
public:
  Convolution(Arrays &b, ConvolutionOp op, Value seed)
      : b(b), op(op), seed(seed), n(op.getDimensionNumbers()),
        rank(n.getInputSpatialDimensions().size()),
        strides(integersOf(op, "window_strides", rank, 1)),
        spacing(integersOf(op, "lhs_dilation", rank, 1)),
        dilations(integersOf(op, "rhs_dilation", rank, 1)),
        reversal(integersOf(op, "window_reversal", rank)),
        ends(integersOf(op, "padding", 2 * rank)) {}

  /// The seed, spread by the strides, under the reversed kernel with its features exchanged.
  Value toInput(Value kernel) {
    const int64_t batches = op.getBatchGroupCount(), groups = op.getFeatureGroupCount() * batches;
    Dims padding, shape(shapeOf(op.getLhs()));
    for (const size_t i : llvm::seq(rank))
      llvm::append_range(padding, paddingAt(i));
    shape[n.getInputBatchDimension()] /= batches;
    shape[n.getInputFeatureDimension()] *= batches;
    kernel = regroup(b, kernel, groups, n.getKernelOutputFeatureDimension(),
                     n.getKernelInputFeatureDimension());
    ConvolutionOp back = like(seed, reverseWhere(kernel, false), shape, padding);
    back.setDimensionNumbersAttr(ConvDimensionNumbersAttr::get(
        b.getContext(), n.getOutputBatchDimension(), n.getOutputFeatureDimension(),
        n.getOutputSpatialDimensions(), n.getKernelOutputFeatureDimension(),
        n.getKernelInputFeatureDimension(), n.getKernelSpatialDimensions(),
        n.getInputBatchDimension(), n.getInputFeatureDimension(), n.getInputSpatialDimensions()));
    back.setWindowStrides(spacing);
    back.setLhsDilation(strides);
    back.setFeatureGroupCount(groups);
    back.setBatchGroupCount(1);
    return regroup(b, back, batches, n.getInputFeatureDimension(), n.getInputBatchDimension());
  }

  /// The input under the seed as a kernel, summed over the batch.
  Value toKernel(Value input) {
    Dims padding;
    for (const size_t i : llvm::seq(rank))
      padding.append({ends[2 * i], paddingAt(i)[0] + ends[2 * i] - paddingAt(i)[1]});
    ConvolutionOp back = like(input, seed, shapeOf(op.getRhs()), padding);
    back.setDimensionNumbersAttr(ConvDimensionNumbersAttr::get(
        b.getContext(), n.getInputFeatureDimension(), n.getInputBatchDimension(),
        n.getInputSpatialDimensions(), n.getOutputBatchDimension(), n.getOutputFeatureDimension(),
        n.getOutputSpatialDimensions(), n.getKernelInputFeatureDimension(),
        n.getKernelOutputFeatureDimension(), n.getKernelSpatialDimensions()));
    back.setWindowStrides(dilations);
    back.setRhsDilation(strides);
    back.setFeatureGroupCount(op.getBatchGroupCount());
    back.setBatchGroupCount(op.getFeatureGroupCount());
    return reverseWhere(back, true);
  }

private:
  std::array<int64_t, 2> paddingAt(size_t i) {
    const int64_t taps = shapeOf(op.getRhs())[n.getKernelSpatialDimensions()[i]];
    return transposedPadding(shapeOf(op.getLhs())[n.getInputSpatialDimensions()[i]], spacing[i],
                             ends[2 * i], (taps - 1) * dilations[i],
                             shapeOf(seed)[n.getOutputSpatialDimensions()[i]], strides[i]);
  }

  ConvolutionOp like(Value lhs, Value rhs, ArrayRef<int64_t> shape, ArrayRef<int64_t> padding) {
    auto back = b.repeat(op, {lhs, rhs}, shape).getDefiningOp<ConvolutionOp>();
    back.setPaddingAttr(b.pairs(padding));
    back.removeWindowReversalAttr();
    return back;
  }

  /// Along the dimensions that the op reverses, or along the others.
  Value reverseWhere(Value kernel, bool isReversed) {
    Dims dims;
    for (const auto [dim, flag] : llvm::zip_equal(n.getKernelSpatialDimensions(), reversal))
      if ((flag != 0) == isReversed)
        dims.push_back(dim);
    return ReverseOp::create(b, kernel.getType(), kernel, dims);
  }

  Arrays &b;
  ConvolutionOp op;
  Value seed;
  ConvDimensionNumbersAttr n;
  size_t rank;
  Dims strides, spacing, dilations, reversal, ends;
};

void transpose(Adjoints &a, ConvolutionOp op, Value seed) {
  if (countOf(op.getLhs()) == 0 || countOf(op.getRhs()) == 0)
    return;
  Convolution convolution(a.b, op, seed);
  transposeEach(a, op, seed, [&](unsigned side, Value other) {
    return side == 0 ? convolution.toInput(other) : convolution.toKernel(other);
  });
}

/// The matrices of the complex transforms are symmetric. The real ones keep half of the spectrum.
void transpose(Adjoints &a, FftOp op, Value seed) {
  Arrays &b = a.b;
  const Value x = op.getOperand();
  const ArrayRef<int64_t> lengths = op.getFftLength();
  const auto transform = [&](Value array, RankedTensorType type, FftType kind) -> Value {
    return FftOp::create(b, type, array, kind, lengths);
  };
  if (op.getFftType() == FftType::RFFT) {
    const Dims none(rankOf(x), 0);
    Dims rest = none;
    rest.back() = lengths.back() - shapeOf(seed).back();
    const Value whole = b.pad(seed, none, rest, none);
    return a.add(x, b.convert(transform(whole, typeOf(whole), FftType::FFT), elementOf(x)));
  }
  if (op.getFftType() != FftType::IRFFT)
    return a.add(x, transform(seed, typeOf(x), op.getFftType()));
  const Value twice = b.iota(typeOf(x).clone(b.getI64Type()), rankOf(x) - 1);
  const auto is = [&](int64_t frequency) {
    return b.compare(ComparisonDirection::EQ, b.add(twice, twice),
                     b.like(twice, static_cast<double>(frequency)));
  };
  const double share = 1 / static_cast<double>(llvm::product_of(lengths));
  const Value weights =
      b.select(b.apply<OrOp>(is(0), is(lengths.back())), b.like(x, share), b.like(x, 2 * share));
  a.add(x, b.apply<chlo::ConjOp>(b.multiply(transform(seed, typeOf(x), FftType::RFFT), weights)));
}

void transpose(Adjoints &a, TriangularSolveOp op, Value seed) {
  Value matrix = op.getA();
  if (op.getTransposeA() == Transpose::ADJOINT && kindOf(matrix) == 'c')
    matrix = a.b.apply<chlo::ConjOp>(matrix);
  auto back = a.b.repeat(op, {matrix, seed}, shapeOf(seed)).getDefiningOp<TriangularSolveOp>();
  back.setTransposeA(op.getTransposeA() == Transpose::NO_TRANSPOSE ? Transpose::TRANSPOSE
                                                                   : Transpose::NO_TRANSPOSE);
  a.add(op.getB(), back);
}

} // namespace

bool productAdjoints(Adjoints &a, Operation *op, Value seed) {
  return TypeSwitch<Operation *, bool>(op)
      .Case<ConvolutionOp, DotGeneralOp, FftOp, TriangularSolveOp>([&](auto own) {
        transpose(a, own, seed);
        return true;
      })
      .Default(false);
}

} // namespace cotan::stablehlo
