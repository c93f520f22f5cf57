// Branches and inner loops.
#include "Kernel/Vectorise/Lanes.h"

#include "Analysis/Cost.h"

namespace cotan {

/// Branches up to this cost run under their mask with no test of whether any lane takes them. It is
/// about the price of mispredicting that test.
static constexpr double cheapBranch = 128;

static bool canRunWithNoLanes(Block &block, scf::ForOp loop, const Uniformity &uniformity) {
  double cost = 0;
  const WalkResult result = block.walk([&](Operation *op) {
    cost += costOf(op);
    if (isa<LLVM::LoadOp, LLVM::StoreOp, AccumulateOp>(op))
      return patternOf(accessOf(op), loop, uniformity) == Pattern::Contiguous
                 ? WalkResult::advance()
                 : WalkResult::interrupt();
    const bool isSafe = isa<scf::IfOp>(op) || (!Loop(op) && canSpeculate(op));
    return isSafe ? WalkResult::advance() : WalkResult::interrupt();
  });
  return !result.wasInterrupted() && cost <= cheapBranch;
}

Values Lanes::underMask(Value conditions, function_ref<Values()> body) {
  const Value outer = std::exchange(mask, conditions);
  Values results = body();
  mask = outer;
  return results;
}

Values Lanes::keepInactive(ValueRange next, ValueRange previous) {
  Values kept;
  for (const auto [fresh, old] : llvm::zip(next, previous))
    kept.push_back(b.select(mask, fresh, old));
  return kept;
}

void Lanes::emitBranch(scf::IfOp op) {
  const auto side = [&](Block *block) {
    if (!block)
      return Values();
    emit(*block);
    return get(yieldsOf(*block), op.getResults());
  };
  SmallVector<Type> types;
  for (const Value result : op.getResults())
    types.push_back(uniformity.isUniform(result) ? result.getType() : vectorOf(result.getType()));
  if (uniformity.hasUniformControl(op)) {
    // With no lane active, the condition may be poison.
    const Value condition = scalar(op.getCondition());
    return set(op.getResults(),
               b.branch(
                    mask ? LLVM::FreezeOp::create(b, condition) : condition, types,
                    [&] { return side(op.thenBlock()); }, [&] { return side(op.elseBlock()); })
                   .getResults());
  }

  const Value condition = LLVM::FreezeOp::create(b, vector(op.getCondition()));
  const auto masked = [&](Block *block, Value taken) {
    const Value active = b.both(mask, taken);
    const bool isTested = block && !canRunWithNoLanes(*block, loop, uniformity);
    return b.when(isTested ? any(active) : Value(), types,
                  [&] { return underMask(active, [&] { return side(block); }); });
  };
  const Values ifTrue = masked(op.thenBlock(), condition),
               ifFalse = masked(op.elseBlock(), b.negate(condition));
  for (const auto [result, left, right] : llvm::zip_equal(op.getResults(), ifTrue, ifFalse))
    vectors[result] = b.select(condition, left, right);
}

void Lanes::emitCountedLoop(scf::ForOp op) {
  const Loop inner(op);
  const auto body = [&](ValueRange carried) {
    set(inner.arguments(), carried);
    emit(inner.body());
    return get(inner.yields(), op.getResults());
  };
  const Values inits = get(inner.inits(), op.getResults());
  scf::ForOp copy;
  if (uniformity.hasUniformControl(op)) {
    copy = b.loop(scalar(op.getLowerBound()), scalar(op.getUpperBound()), inits,
                  [&](Value counter, ValueRange carried) {
                    scalars.map(op.getInductionVar(), counter);
                    return body(carried);
                  });
  } else {
    const Value trips = masked(
        LLVM::FreezeOp::create(b, b.sub(vector(op.getUpperBound()), vector(op.getLowerBound()))));
    const Value longest = LLVM::vector_reduce_smax::create(b, b.getI64Type(), trips);
    copy = b.loop(b.integer(0), longest, inits, [&](Value step, ValueRange carried) {
      const Value begin = op.getLowerBound();
      set(op.getInductionVar(), uniformity.isUniform(begin) ? b.add(scalar(begin), step)
                                                            : b.add(vector(begin), splat(step)));
      return underMask(b.less(splat(step), trips),
                       [&] { return keepInactive(body(carried), carried); });
    });
  }
  if (op->hasAttr(attr::scoped))
    copy->setAttr(attr::scoped, b.getUnitAttr());
  set(op.getResults(), copy.getResults());
}

void Lanes::emitUncountedLoop(Loop op) {
  const bool together = uniformity.hasUniformControl(op.operation());
  Values inits = get(op.inits(), op->getResults());
  if (!together)
    inits.push_back(maskOrAll());
  auto copy = b.repeat(inits, [&](ValueRange carried) {
    return underMask(together ? mask : carried.back(), [&] {
      set(op.arguments(), carried);
      emit(op.body());
      Values next = get(op.yields(), op->getResults());
      if (together) {
        next.insert(next.begin(), scalar(op.condition()));
        return next;
      }
      next = keepInactive(next, carried);
      next.push_back(b.both(mask, LLVM::FreezeOp::create(b, vector(op.condition()))));
      next.insert(next.begin(), any(next.back()));
      return next;
    });
  });
  set(op->getResults(), copy.getResults());
}

} // namespace cotan
