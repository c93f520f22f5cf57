// The sweep, and the ops with regions.
//
//   y = while (v = x) { yield sin v }  ->  y, dy = while (v = x, dv = dx) { yield sin v, dv * cos v
//   }
#include "Tensor/Derive/Forward/Tangents.h"

#include "mlir/IR/IRMapping.h"

namespace cotan::stablehlo {

Value Tangents::orZero(Value primal) { return of(primal) ? of(primal) : b.like(primal, 0); }

void Tangents::set(Value primal, Value tangent) {
  if (!tangent)
    return;
  varied.add(primal);
  tangents[primal] = tangent;
}

Value Tangents::add(Value first, Value second) {
  return first && second ? b.add(first, second) : first ? first : second;
}

Value Tangents::scale(Value tangent, Value other, bool divides) {
  if (!tangent)
    return nullptr;
  const SplatElementsAttr known = kindOf(other) == 'f' ? splatOf(other) : nullptr;
  if (known && known.getSplatValue<APFloat>().isNormal())
    return divides ? b.divide(tangent, other) : b.multiply(tangent, other);
  // Complex division tests its numerator, and so is not linear in form.
  if (divides && kindOf(other) == 'c')
    return scale(tangent, b.divide(b.like(other, 1), other), false);
  return nn::ScaleOp::create(b, tangent, other, divides);
}

Value Tangents::times(Value tangent, Value factor) { return scale(tangent, factor, false); }
Value Tangents::over(Value tangent, Value divisor) { return scale(tangent, divisor, true); }

Value Tangents::where(Value condition, Value tangent) {
  return tangent ? b.select(condition, tangent, b.like(tangent, 0)) : nullptr;
}

Values Tangents::unknown(Operation *op, const Twine &cause, const Twine &remedy) {
  Values given;
  for (const Value input : inputsOf(op))
    if (of(input))
      given.push_back(of(input));
  return llvm::map_to_vector(op->getResults(), [&](Value result) -> Value {
    if (!varied.has(result))
      return nullptr;
    return nn::UnknownOp::create(b, result.getType(), given, cause.str(), remedy.str());
  });
}

Values Tangents::throughRegion(Operation *op, function_ref<void(Operation *)> rewrite) {
  const unsigned count = op->getNumResults();
  const bool isMap = isa<MapOp>(op);
  const unsigned width = isMap ? op->getNumOperands() : count;
  const auto chosen = llvm::filter_to_vector(llvm::seq(width), [&](unsigned i) {
    return varied.has(isMap ? op->getOperand(i) : op->getResult(i));
  });
  OperationState state(op->getLoc(), op->getName(), op->getOperands(), op->getResultTypes(),
                       op->getAttrs());
  IRMapping mapping;
  op->getRegion(0).cloneInto(state.addRegion(), mapping);
  Block &body = state.regions[0]->front();
  // The later group of operands and of arguments first, so that the earlier stays where it is.
  for (const unsigned group : llvm::reverse(llvm::seq(isMap ? 1U : 2U)))
    for (const auto [k, i] : llvm::enumerate(chosen)) {
      const unsigned first = group * (op->getNumOperands() - width);
      state.operands.insert(state.operands.begin() + first + width + k,
                            orZero(op->getOperand(first + i)));
      const Value argument = body.getArgument(group * width + i);
      set(argument, body.insertArgument((group + 1) * width + k, argument.getType(), op->getLoc()));
    }
  if (!isMap)
    for (const unsigned i : chosen)
      state.addTypes(op->getResult(i).getType());
  Operation *pairs = b.create(state);
  pairs->removeAttr(picksAttr);
  const OpBuilder::InsertionGuard guard(b);
  Operation *yield = body.getTerminator();
  if (!rewrite)
    emit(body);
  b.setInsertionPoint(yield);
  if (isMap) {
    yield->setOperand(0, orZero(yield->getOperand(0)));
    return {pairs->getResult(0)};
  }
  Values results(count);
  for (const auto [k, i] : llvm::enumerate(chosen)) {
    yield->insertOperands(count + k, orZero(yield->getOperand(i)));
    results[i] = pairs->getResult(count + k);
  }
  if (rewrite)
    rewrite(pairs);
  return results;
}

void Tangents::emitControlFlow(Operation *op) {
  const unsigned count = op->getNumResults();
  const auto chosen = llvm::filter_to_vector(
      llvm::seq(count), [&](unsigned i) { return varied.has(op->getResult(i)); });
  SmallVector<Type> types;
  Values inits;
  auto loop = dyn_cast<WhileOp>(op);
  b.setInsertionPoint(op);
  for (const unsigned i : chosen) {
    types.push_back(op->getResult(i).getType());
    if (!loop)
      continue;
    inits.push_back(orZero(op->getOperand(i)));
    loop.getCond().addArgument(types.back(), op->getLoc());
    set(loop.getBody().getArgument(i), loop.getBody().addArgument(types.back(), op->getLoc()));
  }
  for (Region &region : op->getRegions().drop_front(loop ? 1 : 0)) {
    emitAll(region.front());
    Operation *yield = yieldOf(region);
    b.setInsertionPoint(yield);
    for (const unsigned i : chosen)
      yield->insertOperands(yield->getNumOperands(), orZero(yield->getOperand(i)));
  }
  op = varied.extend(op, types, inits);
  for (const auto [k, i] : llvm::enumerate(chosen))
    set(op->getResult(i), op->getResult(count + k));
}

Values Tangents::emitCustom(nn::CustomJvpOp op) {
  Block &rule = op.getBody().front();
  IRMapping mapping;
  for (const auto [argument, input] :
       llvm::zip_equal(rule.getArguments(), op.getOperands().drop_front(op.getNumResults())))
    mapping.map(argument, orZero(input));
  for (Operation &step : rule.without_terminator())
    b.clone(step, mapping);
  return llvm::map_to_vector(rule.back().getOperands(),
                             [&](Value tangent) { return mapping.lookupOrDefault(tangent); });
}

/// The tangent of L'c is L' dc + dL' c.
Values Tangents::emitTransposed(nn::TransposedOp op) {
  Values results(op.getNumResults());
  const auto include = [&](Operation *term) {
    for (auto [result, more] : llvm::zip_equal(results, term->getResults()))
      result = add(result, more);
  };
  if (varied.hasAny(op.getOperands())) {
    const Values seeds = llvm::map_to_vector(op.getOperands(), [&](Value v) { return orZero(v); });
    Operation *same = b.clone(*op);
    same->setOperands(seeds);
    include(same);
  }
  Operation *moved = b.clone(*op), *yield = yieldOf(moved->getRegion(0));
  {
    const OpBuilder::InsertionGuard guard(b);
    emit(*yield->getBlock());
    b.setInsertionPoint(yield);
    if (llvm::none_of(yield->getOperands(), [&](Value value) { return of(value) != nullptr; }))
      return results;
    for (OpOperand &use : yield->getOpOperands())
      use.set(orZero(use.get()));
  }
  include(moved);
  return results;
}

Values Tangents::emit(Operation *op) {
  if (auto custom = dyn_cast<nn::CustomJvpOp>(op))
    return emitCustom(custom);
  if (auto transposed = dyn_cast<nn::TransposedOp>(op))
    return emitTransposed(transposed);
  if (auto missing = dyn_cast<nn::UnknownOp>(op))
    return unknown(op, missing.getCause(), missing.getRemedy());
  if (llvm::any_of(llvm::concat<Value>(op->getOperands(), op->getResults()), [&](Value value) {
        return isa<TupleType>(value.getType()) && varied.has(value);
      }))
    return unknown(op, "cannot differentiate through a tuple that a loop or a branch passes on",
                   "pass its arrays one by one");
  if (isa<CaseOp, IfOp, WhileOp>(op)) {
    emitControlFlow(op);
    return {};
  }
  for (const auto rules : {pointwiseTangents, arrayTangents, solverTangents})
    if (Values results = rules(*this, op); !results.empty())
      return results;
  auto call = dyn_cast<CustomCallOp>(op);
  return unknown(op,
                 "no derivative is known for '" +
                     (call ? call.getCallTargetName() : op->getName().getStringRef()) + "'",
                 "use cotan.grad on the JAX function, which knows JAX's own rules, or write this "
                 "step with other ops");
}

void Tangents::emitAll(Block &block) {
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block.without_terminator()))) {
    const auto isMoved = [&](Value input) { return of(input) != nullptr; };
    const auto isEmpty = [](Value result) {
      return isa<RankedTensorType>(result.getType()) && countOf(result) == 0;
    };
    if (!varied.hasAny(op->getResults()) || llvm::none_of(inputsOf(op), isMoved) ||
        llvm::all_of(op->getResults(), isEmpty))
      continue;
    b.setLoc(op->getLoc());
    b.setInsertionPointAfter(op);
    for (const auto [i, tangent] : llvm::enumerate(emit(op)))
      set(op->getResult(i), tangent);
  }
}

void Tangents::emit(Block &block) {
  varied.spread(block);
  emitAll(block);
}

} // namespace cotan::stablehlo
