// Makes a program of its own of each nn.transposed, for the engine to reverse.
//
//   g = nn.transposed (c) { ^(t): while ... x ... t }
//     ->  g = nn.pullback @transposed0 (x, c)
//         module @transposed0 { func @main(x, t) { while ... } }
//
// The tangents start as zeros and the program is linear in them, so the engine need not compute
// any.
#include "Tensor/Derive/Passes.h"

#include "Dialect/Program.h"
#include "Tensor/Derive/Varied.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

namespace cotan::stablehlo {
namespace {

bool isNarrow(Value value) { return holds(value.getType(), "f") && bitsOf(elementOf(value)) < 32; }

Value widened(Arrays &b, Value value) {
  return isNarrow(value) ? b.convert(value, b.getF32Type()) : value;
}

/// Narrow floats end up as integers, which have no adjoints. So all become f32, and those that are
/// not tangents are rounded as before.
void widenAll(Block &body, const Varied &linear) {
  SmallVector<Operation *> ops;
  DenseMap<Value, Type> narrow;
  body.walk([&](Block *block) {
    Values values(block->getArguments());
    for (Operation &op : *block) {
      ops.push_back(&op);
      llvm::append_range(values, op.getResults());
    }
    for (const Value value : llvm::make_filter_range(values, isNarrow))
      narrow[value] = elementOf(value);
  });
  for (auto [value, element] : narrow)
    value.setType(typeOf(value).clone(Float32Type::get(value.getContext())));
  DenseMap<Value, Type> original = narrow;
  for (Operation *op : ops) {
    const bool needsBits =
        isa<BitcastConvertOp, ConstantOp, RngBitGeneratorOp, chlo::NextAfterOp>(op);
    Arrays b(op);
    if (needsBits)
      for (OpOperand &use : op->getOpOperands())
        if (const Type element = original.lookup(use.get()))
          use.set(b.convert(use.get(), element));
    b.setInsertionPointAfter(op);
    const bool rounds = op->hasTrait<Pointwise>() ||
                        isa<ConvolutionOp, DotGeneralOp, IotaOp, ReduceOp, ReduceWindowOp>(op);
    for (Value result : op->getResults()) {
      const Type element = narrow.lookup(result);
      if (!element || linear.has(result) || !(needsBits || rounds))
        continue;
      const auto uses = llvm::to_vector(llvm::make_pointer_range(result.getUses()));
      if (needsBits)
        result.setType(typeOf(result).clone(element));
      const Value rounded = widened(b, b.convert(result, element));
      original[rounded] = element;
      for (OpOperand *use : uses)
        use->set(rounded);
    }
  }
}

/// A zero that starts a tangent could share its buffer with one that starts a primal. Made from an
/// argument, it cannot.
void separateZeros(Block &body, const Varied &linear, Value zero) {
  const auto replace = [&](OpOperand &use, Value tangent) {
    if (!linear.has(tangent) || linear.has(use.get()))
      return;
    Arrays b(use.getOwner());
    use.set(b.broadcast(b.convert(zero, elementOf(tangent)), shapeOf(tangent), {}));
  };
  body.walk([&](Operation *op) {
    Operation *owner = isa<ReturnOp>(op) ? op->getParentOp() : op;
    const bool isCondition = isa<WhileOp>(owner) && op->getParentRegion() == &owner->getRegion(0);
    if (isa<DynamicUpdateSliceOp, ScatterOp, WhileOp>(op) ||
        (op != owner && isa<CaseOp, IfOp, WhileOp>(owner) && !isCondition))
      for (auto [use, result] : llvm::zip(op->getOpOperands(), owner->getResults()))
        replace(use, result);
  });
}

/// The engine pairs the parts of complex numbers as real ones.
Value conjugate(Arrays &b, Value value) {
  return kindOf(value) == 'c' ? b.apply<chlo::ConjOp>(value) : value;
}

/// Moves the region of `op` into `main`, and returns what that takes before the tangents.
Values moveBody(nn::TransposedOp op, func::FuncOp main) {
  Arrays outside(op);
  const SetVector<Value> captured = capturesOf(op);
  main.getBody().takeBody(op.getBody());
  Block &body = main.front();
  Varied linear;
  for (const Value tangent : body.getArguments())
    linear.add(tangent);
  linear.spread(body);
  Arrays b(&body.front());
  Values given;
  const auto take = [&](Value value) {
    given.push_back(value);
    return body.insertArgument(given.size() - 1, value.getType(), op.getLoc());
  };
  for (const Value value : captured) {
    Value own;
    if (splatOf(value))
      own = b.constant(splatOf(value).resizeSplat(typeOf(value)));
    else if (isa_and_present<ConstantOp, IotaOp, nn::EmptyOp>(value.getDefiningOp()))
      own = b.clone(*value.getDefiningOp())->getResult(0);
    replaceAllUsesInRegionWith(value, own ? own : take(value), main.getBody());
  }
  widenAll(body, linear);
  separateZeros(body, linear, take(outside.full(RankedTensorType::get({}, b.getF32Type()), 0)));
  Operation *yield = body.getTerminator();
  b.setInsertionPoint(yield);
  func::ReturnOp::create(b, yield->getOperands());
  main.setType(b.getFunctionType(body.getArgumentTypes(), yield->getOperandTypes()));
  yield->erase();
  return llvm::map_to_vector(given, [&](Value value) { return widened(outside, value); });
}

void outline(nn::TransposedOp op, ModuleOp module, StringRef name) {
  Arrays b(op.getLoc(), module.getContext());
  b.setInsertionPointToEnd(module.getBody());
  auto program = ModuleOp::create(b, name);
  program->setDiscardableAttrs(module->getDiscardableAttrDictionary());
  program->setAttr(attr::tangents, b.getI64IntegerAttr(op.getNumResults()));
  b.setInsertionPointToEnd(program.getBody());
  auto main = func::FuncOp::create(b, "main", b.getFunctionType({}, {}));
  const Values constants = moveBody(op, main);
  b.setInsertionPoint(op);
  const Values seeds = llvm::map_to_vector(
      op.getOperands(), [&](Value seed) { return conjugate(b, widened(b, seed)); });
  auto call = nn::PullbackOp::create(b, main.getArgumentTypes().take_back(op.getNumResults()), name,
                                     constants, seeds);
  for (auto [old, adjoint] : llvm::zip_equal(op.getResults(), call.getResults()))
    old.replaceAllUsesWith(b.convert(conjugate(b, adjoint), elementOf(old)));
  op.erase();
}

} // namespace
} // namespace cotan::stablehlo

mlir::LogicalResult cotan::outlineTransposes(mlir::ModuleOp module) {
  using namespace stablehlo;
  SmallVector<nn::TransposedOp> ops;
  module.walk([&](nn::TransposedOp op) { ops.push_back(op); });
  for (const nn::TransposedOp op : ops)
    if (op->getParentOfType<nn::TransposedOp>()) {
      InFlightDiagnostic error = emitError(op->getLoc());
      error << "this has a custom rule or a gradient of its own, which reverse mode cannot take "
               "inside a loop whose number of iterations is not constant";
      error.attachNote(UnknownLoc::get(module.getContext()))
          << "give the loop a constant number of iterations, as lax.scan does";
      return failure();
    }
  for (const auto [number, op] : llvm::enumerate(ops))
    outline(op, module, ("transposed" + Twine(number)).str());
  return success();
}
