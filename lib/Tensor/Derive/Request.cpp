// Wraps `main` in a request for its derivative.
//
//   main(x, n) -> y   =>   main(x, n, c) { _, dx = nn.vjp (x, c) { ^(a): call @primal(a, n) }; dx }
#include "Tensor/Derive/Passes.h"

#include "Tensor/Derive/Varied.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace cotan::stablehlo {
namespace {

void flattenTypes(TypeRange types, SmallVectorImpl<Type> &arrays) {
  for (const Type type : types)
    if (const auto tuple = dyn_cast<TupleType>(type))
      flattenTypes(tuple.getTypes(), arrays);
    else if (isa<RankedTensorType>(type))
      arrays.push_back(type);
}

/// Values of `types`, from the front of `arrays`.
Values pack(Arrays &b, TypeRange types, ArrayRef<Value> &arrays) {
  return llvm::map_to_vector(types, [&](Type type) -> Value {
    if (const auto tuple = dyn_cast<TupleType>(type))
      return TupleOp::create(b, type, pack(b, tuple.getTypes(), arrays));
    if (!isa<RankedTensorType>(type))
      return AfterAllOp::create(b, type, ValueRange());
    return arrays.consume_front();
  });
}

void collectInexact(Arrays &b, Value value, Values &arrays) {
  if (const auto tuple = dyn_cast<TupleType>(value.getType()))
    for (const auto [i, member] : llvm::enumerate(tuple.getTypes()))
      collectInexact(b, GetTupleElementOp::create(b, member, value, i), arrays);
  else if (holds(value.getType(), "fc"))
    arrays.push_back(value);
}

LogicalResult check(func::FuncOp main, ArrayRef<Type> inputs, ArrayRef<int64_t> wrt) {
  for (const auto [place, index] : llvm::enumerate(wrt)) {
    const bool exists = index >= 0 && index < std::ssize(inputs);
    if (exists && holds(inputs[index], "fc") && !llvm::is_contained(wrt.take_front(place), index))
      continue;
    InFlightDiagnostic error = emitError(main.getLoc());
    error << "cannot differentiate with respect to argument " << index;
    if (!exists)
      error << ": the program has " << inputs.size();
    else if (holds(inputs[index], "fc"))
      error << " twice in one list";
    else
      error << ", which is a " << inputs[index];
    error.attachNote(UnknownLoc::get(main.getContext()))
        << "name each once, counting from 0, and only those of floats or complex numbers";
    return error;
  }
  return success();
}

} // namespace
} // namespace cotan::stablehlo

mlir::LogicalResult cotan::requestDerivative(mlir::ModuleOp module, const Derivative &derivative) {
  using namespace stablehlo;
  SymbolTable symbols(module);
  auto primal = symbols.lookup<func::FuncOp>("main");
  SmallVector<Type> inputs;
  flattenTypes(primal.getArgumentTypes(), inputs);
  if (failed(check(primal, inputs, derivative.wrt)) || failed(symbols.renameToUnique(primal, {})))
    return failure();
  primal.setPrivate();
  Arrays b(primal);
  auto main = func::FuncOp::create(b, "main", b.getFunctionType(inputs, {}));
  Block *entry = main.addEntryBlock();
  OperationState state(b.getLoc(), derivative.isReverse ? nn::VjpOp::getOperationName()
                                                        : nn::JvpOp::getOperationName());
  Block *body = b.createBlock(state.addRegion());
  Values arrays(entry->getArguments()), results;
  for (const int64_t index : derivative.wrt) {
    state.addOperands(arrays[index]);
    arrays[index] = body->addArgument(inputs[index], b.getLoc());
  }
  ArrayRef<Value> left = arrays;
  for (const Value result :
       func::CallOp::create(b, primal, pack(b, primal.getArgumentTypes(), left)).getResults())
    collectInexact(b, result, results);
  ReturnOp::create(b, results);
  const ValueRange arguments = body->getArguments();
  for (const Value seeded : derivative.isReverse ? ValueRange(results) : arguments)
    state.addOperands(entry->addArgument(seeded.getType(), b.getLoc()));
  state.addTypes(ValueRange(results).getTypes());
  state.addTypes((derivative.isReverse ? arguments : ValueRange(results)).getTypes());
  b.setInsertionPointToEnd(entry);
  const ValueRange derivatives = b.create(state)->getResults().drop_front(results.size());
  func::ReturnOp::create(b, derivatives);
  main.setType(b.getFunctionType(entry->getArgumentTypes(), derivatives.getTypes()));
  return success();
}
