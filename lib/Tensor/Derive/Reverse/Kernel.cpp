// The ops that have no transpose of their own, and are left to the engine.
//
//   y = while (t) { ... }   ->   g = nn.transposed (c) { ^(t): while (t) { ... } }
#include "Tensor/Derive/Reverse/Adjoints.h"

#include "mlir/IR/IRMapping.h"

namespace cotan::stablehlo {

static bool isLinear(Operation *op, const Varied &linear) {
  const auto isTerm = [&](Value value) {
    return linear.has(value) || !holds(value.getType(), "fc") || isFilledWith(value, 0);
  };
  if (isa<DotGeneralOp, MulOp>(op))
    return linear.has(op->getOperand(0)) != linear.has(op->getOperand(1));
  if (isa<DivOp>(op))
    return !linear.has(op->getOperand(1));
  const auto reduce = dyn_cast<ReduceOp>(op);
  return (isView(op) || (reduce && isa_and_present<AddOp>(combinerOf(op->getRegion(0)))) ||
          isa<AddOp, chlo::ConjOp, ComplexOp, ConcatenateOp, ConvertOp, DynamicSliceOp, ImagOp,
              NegOp, PadOp, RealOp, ReturnOp, SelectOp, SliceOp, SubtractOp>(op)) &&
         llvm::all_of(op->getOperands(), isTerm) &&
         llvm::all_of(op->getResults(), [&](Value result) { return linear.has(result); });
}

bool isPlainRule(nn::TransposedOp rule) {
  Block &body = rule.getBody().front();
  Varied linear;
  for (const Value seed : body.getArguments())
    linear.add(seed);
  linear.spread(body);
  return llvm::all_of(body, [&](Operation &op) {
    return (!isa<ReturnOp>(op) && !linear.hasAny(inputsOf(&op).getArrayRef())) ||
           isLinear(&op, linear);
  });
}

/// The engine needs the tangent of a custom rule, which is the transpose of its pullback.
void Adjoints::expandRules(nn::TransposedOp kernel) {
  kernel.getBody().walk([&](nn::TransposedOp rule) {
    if (!isPlainRule(rule))
      return;
    Block &body = rule.getBody().front();
    Adjoints inner(Arrays(rule), tapeBytes);
    IRMapping seeds;
    for (const Value seed : body.getArguments()) {
      // A constant could be shared with a value that is not linear.
      seeds.map(seed, nn::EmptyOp::create(inner.b, seed.getType()));
      inner.linear.add(seeds.lookup(seed));
    }
    inner.emitCopy(body, seeds, rule.getOperands());
    for (auto [result, seed] : llvm::zip_equal(rule.getResults(), body.getArguments()))
      result.replaceAllUsesWith(inner.orZero(seeds.lookup(seed)));
    linear.erase(rule);
  });
}

/// `op` with the views that feed it, which cost nothing where they are read.
static SmallVector<Operation *> withViews(Operation *op) {
  SmallVector<Operation *> ops;
  DenseSet<Operation *> seen;
  const std::function<void(Operation *)> visit = [&](Operation *user) {
    for (const Value input : inputsOf(user))
      if (Operation *source = input.getDefiningOp();
          isView(source) && source->getBlock() == op->getBlock() && seen.insert(source).second)
        visit(source);
    ops.push_back(user);
  };
  visit(op);
  return ops;
}

void Adjoints::emitKernel(Operation *op, ValueRange seeds) {
  const SmallVector<Operation *> ops = withViews(op);
  SetVector<Value> inputs;
  for (Operation *each : ops)
    for (const Value input : inputsOf(each))
      if (linear.has(input) && !llvm::is_contained(ops, input.getDefiningOp()))
        inputs.insert(input);
  auto kernel = nn::TransposedOp::create(
      b, ValueRange(inputs.getArrayRef()).getTypes(),
      llvm::filter_to_vector(seeds, [](Value seed) { return seed != nullptr; }));
  Arrays inside(op->getLoc(), b.getContext());
  Block *body = inside.createBlock(&kernel.getBody());
  IRMapping mapping;
  for (const Value input : inputs)
    mapping.map(input, body->addArgument(input.getType(), op->getLoc()));
  for (Operation *each : ops)
    inside.clone(*each, mapping);
  Values returned;
  for (const auto [result, seed] : llvm::zip_equal(op->getResults(), seeds))
    if (seed)
      returned.push_back(mapping.lookup(result));
  ReturnOp::create(inside, returned);
  expandRules(kernel);
  for (const auto [input, adjoint] : llvm::zip_equal(inputs, kernel.getResults()))
    add(input, adjoint);
}

} // namespace cotan::stablehlo
