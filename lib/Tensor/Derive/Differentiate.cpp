// Replaces each nn.jvp and nn.vjp by its derivative, the innermost first.
//
//   y, dx = nn.vjp (x, c) { sin x }   ->   y = sin x; dx = c * cos x
//
// Both modes start by giving each op its tangent. For reverse mode those are the tangents of
// stand-ins, and only their transposes remain. Loops over elements, and ops with no transpose of
// their own, end up in nn.transposed, which the engine for C++ reverses once they are loops over
// pointers.
#include "Tensor/Derive/Passes.h"

#include "Tensor/Contract/Simplify.h"
#include "Tensor/Derive/Forward/Tangents.h"
#include "Tensor/Derive/Reverse/Adjoints.h"

namespace cotan::stablehlo {
namespace {

bool isInexact(Value value) { return holds(value.getType(), "fc"); }

/// The adjoint of a view is as large as its operand, however little of it an iteration reads.
void hoistViews(Block &block) {
  block.walk([](WhileOp loop) {
    loop.getBody().walk([&](Operation *op) {
      if (isView(op) && !isa<BroadcastInDimOp>(op) &&
          !loop->isAncestor(op->getOperand(0).getParentBlock()->getParentOp()))
        op->moveBefore(loop);
    });
  });
}

FailureOr<Values> transposeAll(Block &body, ValueRange tangents, Tangents &forward,
                               ValueRange seeds, int64_t tapeBytes) {
  Operation *yield = body.getTerminator();
  Adjoints reverse(Arrays(yield), tapeBytes);
  for (const Value tangent : tangents)
    reverse.linear.add(tangent);
  reverse.linear.spread(body);
  const auto ops = llvm::to_vector(llvm::make_pointer_range(body.without_terminator()));
  for (const auto [result, seed] :
       llvm::zip_equal(llvm::filter_to_vector(yield->getOperands(), isInexact), seeds))
    if (forward.of(result) && !isFilledWith(seed, 0))
      reverse.add(forward.of(result), seed);
  reverse.emit(ops);
  if (reverse.hasFailed())
    return failure();
  return llvm::map_to_vector(tangents, [&](Value tangent) { return reverse.orZero(tangent); });
}

LogicalResult resolve(Operation *request, int64_t tapeBytes) {
  Block &body = request->getRegion(0).front();
  Operation *yield = body.getTerminator();
  const unsigned count = body.getNumArguments();
  const ValueRange given = request->getOperands().drop_front(count);
  Tangents forward{Arrays(yield)};
  // Arguments are distinct values, even if the operands are one.
  Values tangents;
  for (const unsigned i : llvm::seq(count)) {
    tangents.push_back(body.addArgument(body.getArgument(i).getType(), request->getLoc()));
    forward.set(body.getArgument(i), tangents.back());
  }
  hoistViews(body);
  forward.emit(body);
  Arrays b(request);
  Values arguments(request->getOperands().take_front(count)), derivatives;
  if (isa<nn::VjpOp>(request)) {
    FailureOr<Values> gradients = transposeAll(body, tangents, forward, given, tapeBytes);
    if (failed(gradients))
      return failure();
    derivatives = std::move(*gradients);
    for (const Value tangent : tangents)
      arguments.push_back(b.like(tangent, 0));
  } else {
    forward.b.setInsertionPoint(yield);
    for (const Value result : llvm::filter_to_vector(yield->getOperands(), isInexact))
      derivatives.push_back(forward.orZero(result));
    llvm::append_range(arguments, given);
  }
  yield->insertOperands(yield->getNumOperands(), derivatives);
  IRRewriter rewriter(request);
  rewriter.inlineBlockBefore(&body, request, arguments);
  rewriter.replaceOp(request, yield->getOperands());
  yield->erase();
  return success();
}

/// In what the engine transposes, a tangent must not be tested. It keeps zeros by itself. Nests
/// have a form for other scales of f32 and f64.
void lowerScales(ModuleOp module) {
  Varied linear;
  module.walk([&](nn::TransposedOp kernel) {
    for (const Value argument : kernel.getBody().getArguments())
      linear.add(argument);
    linear.spread(kernel.getBody().front());
  });
  SmallVector<std::pair<nn::ScaleOp, bool>> scales;
  module.walk([&](nn::ScaleOp op) { scales.emplace_back(op, linear.has(op.getLhs())); });
  for (auto [op, isPlain] : scales) {
    const Value x = op.getLhs();
    if (!isPlain && (elementOf(x).isF32() || elementOf(x).isF64()) && !splatOf(x) &&
        !splatOf(op.getRhs()))
      continue;
    Arrays b(op);
    Value result = op.getDivides() ? b.divide(x, op.getRhs()) : b.multiply(x, op.getRhs());
    if (!isPlain)
      result = b.select(b.compare(ComparisonDirection::EQ, x, b.like(x, 0)), x, result);
    op.replaceAllUsesWith(result);
    op.erase();
  }
}

} // namespace
} // namespace cotan::stablehlo

bool cotan::hasDerivatives(mlir::ModuleOp module) {
  using namespace mlir;
  const auto visit = [](Operation *op) {
    return isa<nn::CustomJvpOp, nn::DetachOp, nn::JvpOp, nn::ScaleOp, nn::TransposedOp,
               nn::UnknownOp, nn::VjpOp>(op)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  return module.walk(visit).wasInterrupted();
}

mlir::LogicalResult cotan::differentiateArrays(mlir::ModuleOp module) {
  using namespace stablehlo;
  const auto budget = module->getAttrOfType<IntegerAttr>(attr::tapeBytes);
  const int64_t tapeBytes = budget ? budget.getInt() : INT64_MAX;
  for (;;) {
    // Those that hold no other. What they leave is simplified before it is differentiated again.
    SmallVector<Operation *> requests;
    module.walk([&](Operation *op) {
      if (isa<nn::JvpOp, nn::VjpOp>(op) && (requests.empty() || !op->isAncestor(requests.back())))
        requests.push_back(op);
    });
    if (requests.empty())
      break;
    for (Operation *request : requests)
      if (failed(resolve(request, tapeBytes)))
        return failure();
    simplify(module);
  }
  module.walk([](Operation *op) {
    if (!isa<nn::CustomJvpOp, nn::DetachOp>(op))
      return;
    op->replaceAllUsesWith(op->getOperands().take_front(op->getNumResults()));
    op->erase();
  });
  lowerScales(module);
  simplify(module);
  return failure(module
                     .walk([](nn::UnknownOp missing) {
                       missing.report();
                       return WalkResult::interrupt();
                     })
                     .wasInterrupted());
}
