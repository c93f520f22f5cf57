// Ops that make, repeat or rearrange elements by a rule that does not depend on data.
#include "Tensor/Nests/Lowering.h"

namespace cotan {

/// The result of `op` has at each index what its first operand has at `source` of that.
static Values rearrange(Lowering &l, Operation *op, ElementsAt source) {
  return l.generate(shapeOf(op->getResult(0)), [&](ValueRange indices) {
    return l.at(l.arrayOf(op->getOperand(0)), source(indices));
  });
}

static SmallVector<DenseElementsAttr, 2> planesOf(DenseElementsAttr value) {
  const ShapedType type = value.getType().clone(scalarTypeOf(value.getElementType()));
  if (!isa<ComplexType>(value.getElementType()))
    return {value.bitcast(type.getElementType())};
  SmallVector<APFloat> real, imaginary;
  for (const std::complex<APFloat> &number : value.getValues<std::complex<APFloat>>()) {
    real.push_back(number.real());
    imaginary.push_back(number.imag());
    if (value.isSplat())
      break;
  }
  return {DenseElementsAttr::get(type, real), DenseElementsAttr::get(type, imaginary)};
}

static Values lowerConstant(Lowering &l, Operation *op) {
  Values parts;
  for (const DenseElementsAttr plane : planesOf(op->getAttrOfType<DenseElementsAttr>("value"))) {
    if (!plane.isSplat()) {
      parts.push_back(nest::ConstantOp::create(l.b, plane.getType(), plane));
      continue;
    }
    const Value scalar = arith::ConstantOp::create(l.b, plane.getSplatValue<TypedAttr>());
    parts.append(
        l.generate(plane.getType().getShape(), [&](ValueRange) { return Values{scalar}; }));
  }
  return parts;
}

static Values lowerEmpty(Lowering &l, Operation *op) {
  const Value result = op->getResult(0);
  return countOf(shapeOf(result)) == 1 ? zeroOf(l.b, elementOf(result))
                                       : l.empty(shapeOf(result), elementOf(result)).parts;
}

static Values lowerIota(Lowering &l, Operation *op) {
  const Value result = op->getResult(0);
  const int64_t dimension = integerOf(op, "iota_dimension");
  // Vectors convert narrow integers faster.
  const Type counter = l.b.getIntegerType(
      !elementOf(result).isInteger() && llvm::isInt<32>(shapeOf(result)[dimension]) ? 32 : 64);
  return l.generate(shapeOf(result), [&](ValueRange indices) {
    return convert(l.b, convert(l.b, {indices[dimension]}, l.b.getI64Type(), counter), counter,
                   elementOf(result));
  });
}

static Values lowerBroadcast(Lowering &l, Operation *op) {
  return rearrange(l, op, [&](ValueRange indices) {
    Values source = pick(indices, integersOf(op, "broadcast_dimensions"));
    for (auto [index, size] : llvm::zip_equal(source, shapeOf(op->getOperand(0))))
      index = size == 1 ? l.b.integer(0) : index;
    return source;
  });
}

static Values lowerTranspose(Lowering &l, Operation *op) {
  return rearrange(l, op, [&](ValueRange indices) {
    Values source(indices.size());
    put(source, integersOf(op, "permutation"), indices);
    return source;
  });
}

/// Fusion gives the read an index for each dimension where it can.
static Values lowerReshape(Lowering &l, Operation *op) {
  return rearrange(l, op, [&](ValueRange indices) {
    return Values{flatten(l.b, indices, shapeOf(op->getResult(0)))};
  });
}

static Values lowerSlice(Lowering &l, Operation *op) {
  return rearrange(l, op, [&](ValueRange indices) {
    Values source;
    for (const auto [index, start, stride] :
         llvm::zip_equal(indices, integersOf(op, "start_indices"), integersOf(op, "strides")))
      source.push_back(l.b.add(l.b.mul(index, l.b.integer(stride)), l.b.integer(start)));
    return source;
  });
}

static Values lowerReverse(Lowering &l, Operation *op) {
  return rearrange(l, op, [&](ValueRange indices) {
    Values source(indices);
    for (const int64_t i : integersOf(op, "dimensions"))
      source[i] = l.b.sub(l.b.integer(shapeOf(op->getResult(0))[i] - 1), source[i]);
    return source;
  });
}

static Values lowerPad(Lowering &l, Operation *op) {
  const Lowering::Padding padding{integersOf(op, "edge_padding_low"),
                                  integersOf(op, "edge_padding_high"),
                                  integersOf(op, "interior_padding")};
  return l.generate(shapeOf(op->getResult(0)), [&](ValueRange indices) {
    return l.atPadded(l.arrayOf(op->getOperand(0)), indices, padding, l.partsOf(op->getOperand(1)));
  });
}

/// A search among `pieces`, the first of which starts at `start` along `dimension`.
static Number atJoined(Lowering &l, ArrayRef<Array> pieces, ValueRange indices, int64_t dimension,
                       int64_t start) {
  if (pieces.size() == 1) {
    Values own(indices);
    own[dimension] = pieces[0].shape[dimension] == 1 ? l.b.integer(0)
                                                     : l.b.sub(own[dimension], l.b.integer(start));
    return l.at(pieces[0], own);
  }
  const size_t half = pieces.size() / 2;
  int64_t middle = start;
  for (const Array &piece : pieces.take_front(half))
    middle += piece.shape[dimension];
  const SmallVector<Type> types(pieces[0].parts.size(), scalarTypeOf(pieces[0].element));
  return Number(
      l.b.branch(
             l.b.less(indices[dimension], l.b.integer(middle)), types,
             [&] { return atJoined(l, pieces.take_front(half), indices, dimension, start); },
             [&] { return atJoined(l, pieces.drop_front(half), indices, dimension, middle); })
          .getResults());
}

static Values lowerConcatenate(Lowering &l, Operation *op) {
  Arrays pieces = l.arraysOf(op->getOperands());
  llvm::erase_if(pieces, [](const Array &piece) { return countOf(piece.shape) == 0; });
  return l.generate(shapeOf(op->getResult(0)), [&](ValueRange indices) {
    return atJoined(l, pieces, indices, integerOf(op, "dimension"), 0);
  });
}

static unsigned bitsIn(Type element) {
  return scalarCountOf(element) * scalarTypeOf(element).getIntOrFloatBitWidth();
}

/// Elements are cut up or joined with the least significant part first.
static Values lowerBitcast(Lowering &l, Operation *op) {
  Builder &b = l.b;
  const Array source = l.arrayOf(op->getOperand(0));
  const Type to = elementOf(op->getResult(0));
  const unsigned fromBits = bitsIn(source.element), toBits = bitsIn(to);
  const Type whole = b.getIntegerType(std::max(fromBits, toBits), /*isSigned=*/false);
  const auto shiftOf = [&](Value bits) { return convert(b, {bits}, b.getI64Type(), whole)[0]; };
  const auto integerFor = [&](Type scalar) {
    return b.getIntegerType(scalar.getIntOrFloatBitWidth(), /*isSigned=*/false);
  };
  return l.generate(shapeOf(op->getResult(0)), [&](ValueRange indices) {
    Values scalars;
    Values position(indices.take_front(std::min<size_t>(indices.size(), source.rank())));
    for (const int64_t piece : llvm::seq<int64_t>(std::max(toBits / fromBits, 1U))) {
      position.resize(source.rank());
      if (toBits > fromBits)
        position.back() = b.integer(piece);
      scalars.append(l.at(source, position));
    }
    Value all = b.zero(scalarTypeOf(whole));
    for (const auto [i, scalar] : llvm::enumerate(scalars)) {
      const Type integer = integerFor(scalar.getType());
      const Value bits = convert(
          b, {b.createOrFold<arith::BitcastOp>(scalarTypeOf(integer), scalar)}, integer, whole)[0];
      all = b.createOrFold<arith::OrIOp>(
          all, b.createOrFold<arith::ShLIOp>(
                   bits, shiftOf(b.integer(i * integer.getIntOrFloatBitWidth()))));
    }
    const Value start = fromBits > toBits ? b.mul(indices.back(), b.integer(toBits)) : b.integer(0);
    const Type scalar = scalarTypeOf(to), integer = scalarTypeOf(integerFor(scalar));
    return llvm::map_to_vector(llvm::seq(scalarCountOf(to)), [&](unsigned part) {
      Value bits = b.createOrFold<arith::ShRUIOp>(
          all, shiftOf(b.add(start, b.integer(part * scalar.getIntOrFloatBitWidth()))));
      if (bits.getType() != integer)
        bits = arith::TruncIOp::create(b, integer, bits);
      return b.createOrFold<arith::BitcastOp>(scalar, bits);
    });
  });
}

ArrayRef<Rule> movementRules() {
  static constexpr Rule rules[] = {{"bitcast_convert", lowerBitcast},
                                   {"broadcast_in_dim", lowerBroadcast},
                                   {"concatenate", lowerConcatenate},
                                   {"constant", lowerConstant},
                                   {"empty", lowerEmpty},
                                   {"iota", lowerIota},
                                   {"pad", lowerPad},
                                   {"reshape", lowerReshape},
                                   {"reverse", lowerReverse},
                                   {"slice", lowerSlice},
                                   {"transpose", lowerTranspose}};
  return rules;
}

} // namespace cotan
