// Says of each StableHLO op how one element of its result is computed.
//
//   %r = stablehlo.transpose %x, dims = [1, 0]   =>   %r = map { ^(%i, %j): read %x[%j, %i] }
//
// Ops that change a part of a tensor become updates. Tensors of one element become scalars, so
// loops over elements are scalar code from the start.
#include "Tensor/Nests/Lowering.h"

#include "Tensor/Indices/Tidy.h"
#include "Tensor/Passes.h"
#include "Transforms/Report.h"

namespace cotan {

static SmallVector<RankedTensorType> tensorsIn(TypeRange types) {
  SmallVector<RankedTensorType> tensors;
  for (const Type type : types) {
    if (auto tuple = dyn_cast<TupleType>(type))
      tensors.append(tensorsIn(tuple.getTypes()));
    else if (auto tensor = dyn_cast<RankedTensorType>(type))
      tensors.push_back(tensor);
  }
  return tensors;
}

SmallVector<Type> partTypesOf(TypeRange types) {
  SmallVector<Type> parts;
  for (RankedTensorType tensor : tensorsIn(types)) {
    const Type scalar = scalarTypeOf(tensor.getElementType());
    parts.append(scalarCountOf(tensor.getElementType()),
                 tensor.getNumElements() == 1 ? scalar : tensor.clone(scalar));
  }
  return parts;
}

Arrays regrouped(ArrayRef<Array> like, ValueRange parts) {
  Arrays arrays(like);
  for (Array &array : arrays) {
    array.parts = parts.take_front(array.parts.size());
    parts = parts.drop_front(array.parts.size());
  }
  return arrays;
}

Type elementOf(Value tensor) { return getElementTypeOrSelf(tensor); }

Lowering::Padding paddingOf(Operation *op, size_t rank, StringRef dilations) {
  const Shape ends = integersOf(op, "padding", 2 * rank);
  Lowering::Padding padding{{}, {}, integersOf(op, dilations, rank, 1)};
  for (const size_t i : llvm::seq(rank)) {
    padding.low.push_back(ends[2 * i]);
    padding.high.push_back(ends[2 * i + 1]);
    --padding.interior[i];
  }
  return padding;
}

void put(Values &all, ArrayRef<int64_t> positions, ValueRange values) {
  for (const auto [position, value] : llvm::zip_equal(positions, values))
    all[position] = value;
}

Shape dimensionsBut(int64_t rank, ArrayRef<int64_t> some, ArrayRef<int64_t> more) {
  return llvm::filter_to_vector(llvm::seq(rank), [&](int64_t dimension) {
    return !llvm::is_contained(some, dimension) && !llvm::is_contained(more, dimension);
  });
}

Values Lowering::partsOf(ValueRange values) const {
  Values parts;
  for (const Value value : values)
    parts.append(lowered.at(value));
  return parts;
}

void Lowering::bind(ValueRange values, ValueRange parts) {
  for (const Value value : values) {
    const size_t count = partTypesOf(value.getType()).size();
    lowered[value] = parts.take_front(count);
    parts = parts.drop_front(count);
  }
}

Array Lowering::arrayOf(Value tensor) const {
  return {lowered.at(tensor), Shape(shapeOf(tensor)), elementOf(tensor)};
}

Arrays Lowering::arraysOf(ValueRange tensors) const {
  return llvm::map_to_vector<2>(tensors, [&](Value tensor) { return arrayOf(tensor); });
}

Number Lowering::at(const Array &array, ValueRange indices) {
  // Nothing that runs can read an empty array.
  if (countOf(array.shape) == 0)
    return zeroOf(b, array.element);
  return llvm::map_to_vector(array.parts,
                             [&](Value part) { return emitElement(b, part, indices); });
}

Values Lowering::at(ArrayRef<Array> arrays, ValueRange indices) {
  Values scalars;
  for (const Array &array : arrays)
    scalars.append(at(array, indices));
  return scalars;
}

Values Lowering::generate(ArrayRef<int64_t> shape, ElementsAt body) {
  if (countOf(shape) == 1)
    return body(Values(shape.size(), b.integer(0)));
  return Values(emitMap(b, shape, body).getResults());
}

Array Lowering::empty(ArrayRef<int64_t> shape, Type element) {
  return {Values(scalarCountOf(element), emitEmpty(b, shape, scalarTypeOf(element))), Shape(shape),
          element};
}

Array Lowering::converted(const Array &array, Type element) {
  if (array.element == element)
    return array;
  const auto body = [&](ValueRange indices) {
    return convert(b, at(array, indices), array.element, element);
  };
  return {generate(array.shape, body), array.shape, element};
}

static Value asTensor(Builder &b, Value part, ArrayRef<int64_t> shape) {
  if (isa<TensorType>(part.getType()))
    return part;
  return emitMap(b, shape, [&](ValueRange) { return Values{part}; }).getResult(0);
}

static Value asPart(Builder &b, Value tensor) {
  const ArrayRef<int64_t> shape = shapeOf(tensor);
  return countOf(shape) == 1 ? emitElement(b, tensor, Values(shape.size(), b.integer(0))) : tensor;
}

Values Lowering::update(ArrayRef<Array> arrays, function_ref<void(ArrayRef<Array>)> body) {
  Values originals;
  for (const Array &array : arrays)
    for (const Value part : array.parts)
      originals.push_back(asTensor(b, part, array.shape));
  auto op = emitUpdate(b, originals, [&](ValueRange parts) { body(regrouped(arrays, parts)); });
  return llvm::map_to_vector(op.getResults(), [&](Value tensor) { return asPart(b, tensor); });
}

void Lowering::store(ValueRange scalars, ArrayRef<Array> buffers, ValueRange indices) {
  auto scalar = scalars.begin();
  for (const Array &buffer : buffers)
    for (const Value part : buffer.parts)
      nest::StoreOp::create(b, *scalar++, part, indices);
}

Value Lowering::interleave(const Array &array) {
  if (array.parts.size() == 1)
    return asTensor(b, array.parts[0], array.shape);
  Shape shape = array.shape;
  shape.push_back(2);
  const auto body = [&](ValueRange buffers) {
    emitForall(b, array.shape, [&](ValueRange indices) {
      for (const auto [part, scalar] : llvm::enumerate(at(array, indices))) {
        Values all(indices);
        all.push_back(b.integer(part));
        nest::StoreOp::create(b, scalar, buffers[0], all);
      }
    });
  };
  return emitUpdate(b, emitEmpty(b, shape, scalarTypeOf(array.element)), body).getResult(0);
}

Array Lowering::deinterleave(Value tensor, Type element) {
  if (!isa<ComplexType>(element))
    return {{asPart(b, tensor)}, Shape(shapeOf(tensor)), element};
  const ArrayRef<int64_t> shape = shapeOf(tensor).drop_back();
  const auto body = [&](ValueRange indices) {
    return llvm::map_to_vector(llvm::seq(2), [&](int part) {
      Values all(indices);
      all.push_back(b.integer(part));
      return emitElement(b, tensor, all);
    });
  };
  return {generate(shape, body), Shape(shape), element};
}

Values Lowering::atPadded(ArrayRef<Array> arrays, ValueRange indices, const Padding &padding,
                          ValueRange filler) {
  if (countOf(arrays[0].shape) == 0)
    return filler;
  Values inner;
  Value isInside;
  for (const auto [i, size] : llvm::enumerate(arrays[0].shape)) {
    const int64_t step = padding.interior[i] + 1;
    const Value spread = b.sub(indices[i], b.integer(padding.low[i]));
    if (padding.low[i] > 0)
      isInside = b.both(isInside, b.less(b.integer(-1), spread));
    if (padding.high[i] > 0)
      isInside = b.both(isInside, b.less(spread, b.integer((size - 1) * step + 1)));
    if (step > 1)
      isInside = b.both(isInside, b.compare(arith::CmpIPredicate::eq,
                                            arith::RemSIOp::create(b, spread, b.integer(step)),
                                            b.integer(0)));
    inner.push_back(b.div(spread, b.integer(step)));
  }
  const auto inside = [&] { return at(arrays, inner); };
  if (!isInside)
    return inside();
  return Values(
      b.branch(isInside, filler.getTypes(), inside, [&] { return Values(filler); }).getResults());
}

void Lowering::refuse(Operation *op, const Twine &cause, const Twine &remedy) {
  if (!std::exchange(failed, true))
    report(op, "cannot compile '" + op->getName().getStringRef() + "': " + cause, remedy);
}

Values Lowering::lower(Operation *op) {
  static const auto rules = [] {
    llvm::StringMap<const Rule *> map;
    for (const ArrayRef<Rule> some :
         {movementRules(), indexingRules(), reductionRules(), productRules(), sortingRules(),
          solverRules(), randomRules(), controlRules(), libraryRules()})
      for (const Rule &rule : some)
        map[rule.name] = &rule;
    return map;
  }();
  const SmallVector<Type> types = partTypesOf(op->getResultTypes());
  const auto isEmpty = [](Type type) {
    return isa<TensorType>(type) && cast<TensorType>(type).getNumElements() == 0;
  };
  const StringRef name = op->getName().stripDialect();
  const bool hasWork = !llvm::all_of(types, isEmpty) || name == "custom_call";
  if (hasWork && !failed) {
    const Rule *rule = rules.lookup(name);
    if (Values parts = rule ? rule->lower(*this, op) : lowerElementwise(*this, op); !parts.empty())
      return parts;
    refuse(op, "it is not supported for these types", "use the ops that docs/stablehlo.md lists");
  }
  return llvm::map_to_vector(types, [&](Type type) -> Value {
    return isa<TensorType>(type) ? Value(nest::EmptyOp::create(b, type)) : zeroOf(b, type)[0];
  });
}

Values Lowering::call(Region &region, ValueRange arguments) {
  const Location outer = b.getLoc();
  bind(region.getArguments(), arguments);
  for (Operation &op : region.front().without_terminator()) {
    b.setLoc(op.getLoc());
    bind(op.getResults(), lower(&op));
  }
  b.setLoc(outer);
  return partsOf(region.front().getTerminator()->getOperands());
}

LogicalResult lowerToNests(ModuleOp module) {
  auto main = module.lookupSymbol<func::FuncOp>("main");
  if (!main)
    return module.emitError("this pass needs a function 'main'");
  // It stays in the module, where diagnostics look for it.
  func::FuncOp original = main.cloneWithoutRegions();
  module.push_back(original);
  Region &source = original.getBody();
  source.takeBody(main.getBody());
  Block &body = main.getBody().emplaceBlock();
  Builder b(main.getLoc(), &body);
  Lowering lowering(b);
  Values arguments, results;
  for (const RankedTensorType type : tensorsIn(main.getArgumentTypes())) {
    Shape shape(type.getShape());
    shape.append(scalarCountOf(type.getElementType()) - 1, 2);
    const Value input = body.addArgument(
        RankedTensorType::get(shape, scalarTypeOf(type.getElementType())), main.getLoc());
    arguments.append(lowering.deinterleave(input, type.getElementType()).parts);
  }
  const Values parts = lowering.call(source, arguments);
  ArrayRef<Value> left = parts;
  for (const RankedTensorType type : tensorsIn(main.getResultTypes())) {
    const unsigned count = scalarCountOf(type.getElementType());
    results.push_back(lowering.interleave(
        {Values(left.take_front(count)), Shape(type.getShape()), type.getElementType()}));
    left = left.drop_front(count);
  }
  func::ReturnOp::create(b, results);
  main.removeArgAttrsAttr();
  main.removeResAttrsAttr();
  main.setType(b.getFunctionType(body.getArgumentTypes(), ValueRange(results).getTypes()));
  for (Operation &op : llvm::make_early_inc_range(*module.getBody()))
    if (&op != main && !op.hasAttr(attr::tangents))
      op.erase();
  if (lowering.hasFailed())
    return failure();
  tidyNests(module);
  return success();
}

} // namespace cotan
