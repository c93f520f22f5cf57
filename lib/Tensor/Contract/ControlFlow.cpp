// Loops and branches carry only what changes and is used.
//
//   while (i = 0, j = 0, w = w0) { ...; yield i + 1, j + 1, w }  ->  while (i = 0) { ...; yield i +
//   1 }
//
// By induction over the iterations, j equals i and w equals w0, which the regions may capture.
#include "Tensor/Contract/Simplify.h"

namespace cotan::stablehlo {
namespace {

Operation *yieldOf(Region &region) { return region.front().getTerminator(); }

/// Replaces a loop or a branch by one that lacks the results `dropped`, which must be unused.
void dropResults(Operation *op, const BitVector &dropped, RewriterBase &rewriter) {
  const bool loop = isa<WhileOp>(op);
  OperationState state(op->getLoc(), op->getName(), op->getOperands(), {});
  if (loop)
    state.operands.clear();
  for (const OpResult result : op->getResults()) {
    if (dropped[result.getResultNumber()])
      continue;
    state.addTypes(result.getType());
    if (loop)
      state.addOperands(op->getOperand(result.getResultNumber()));
  }
  for (Region &region : op->getRegions()) {
    if (loop)
      region.front().eraseArguments(dropped);
    state.addRegion()->takeBody(region);
  }
  ResultRange::iterator kept = rewriter.create(state)->result_begin();
  for (const OpResult result : op->getResults())
    if (!dropped[result.getResultNumber()])
      rewriter.replaceAllUsesWith(result, *kept++);
  rewriter.eraseOp(op);
}

void dropYields(Region &region, const BitVector &dropped, RewriterBase &rewriter) {
  rewriter.modifyOpInPlace(yieldOf(region), [&] { yieldOf(region)->eraseOperands(dropped); });
}

/// What matters in a loop: after it, to its condition or to its effects. It follows each result of
/// an inner loop or branch by itself, so that an array that is only passed around a nest is dead.
class Liveness {
public:
  explicit Liveness(WhileOp loop) : loop(loop) {
    enter(loop);
    for (const auto [result, tested] : llvm::zip(loop.getResults(), loop.getCond().getArguments()))
      if (!result.use_empty() || !tested.use_empty())
        need(result);
    while (!pending.empty())
      follow(pending.pop_back_val());
  }

  bool has(Value value) const { return live.contains(value); }

private:
  void need(Value value) {
    if (live.insert(value).second)
      pending.push_back(value);
  }

  void needWhole(Operation *op) {
    op->walk([&](Operation *inner) {
      for (const Value operand : inner->getOperands())
        need(operand);
    });
  }

  /// What decides how a loop or branch runs, and its effects.
  void enter(Operation *op) {
    if (!entered.insert(op).second)
      return;
    need((isa<WhileOp>(op) ? yieldOf(op->getRegion(0)) : op)->getOperand(0));
    for (Region &region : op->getRegions())
      for (Operation &inner : region.front().without_terminator())
        if (!wouldOpBeTriviallyDead(&inner))
          needWhole(&inner);
  }

  void follow(Value value) {
    if (const auto argument = dyn_cast<BlockArgument>(value)) {
      if (auto owner = dyn_cast<WhileOp>(argument.getOwner()->getParentOp());
          owner && loop->isAncestor(owner))
        need(owner.getResult(argument.getArgNumber()));
      return;
    }
    Operation *op = value.getDefiningOp();
    if (!loop->isAncestor(op))
      return;
    if (!isa<CaseOp, IfOp, WhileOp>(op))
      return needWhole(op);
    enter(op);
    const unsigned i = cast<OpResult>(value).getResultNumber();
    if (isa<WhileOp>(op))
      need(op->getOperand(i));
    for (Region &region : op->getRegions().drop_front(isa<WhileOp>(op)))
      need(yieldOf(region)->getOperand(i));
  }

  WhileOp loop;
  DenseSet<Value> live;
  DenseSet<Operation *> entered;
  SmallVector<Value> pending;
};

bool dropDeadCarries(WhileOp loop, RewriterBase &rewriter) {
  BitVector dead;
  for (const auto [result, tested] : llvm::zip(loop.getResults(), loop.getCond().getArguments()))
    dead.push_back(result.use_empty() && tested.use_empty());
  if (dead.none())
    return false;
  const Liveness live(loop);
  for (const OpResult result : loop.getResults())
    if (live.has(result))
      dead.reset(result.getResultNumber());
  if (dead.none())
    return false;
  // What still uses them is dead, and goes in its turn.
  for (const unsigned i : dead.set_bits())
    rewriter.replaceAllUsesWith(loop.getBody().getArgument(i), loop->getOperand(i));
  dropYields(loop.getBody(), dead, rewriter);
  dropResults(loop, dead, rewriter);
  return true;
}

/// Whether carried values `i` and `j` stay equal, once they are.
bool advanceAlike(Block &body, unsigned i, unsigned j) {
  const Value nextI = body.back().getOperand(i), nextJ = body.back().getOperand(j);
  Operation *a = nextI.getDefiningOp(), *b = nextJ.getDefiningOp();
  if (nextI == nextJ)
    return true;
  if (!a || !b || !isa<AddOp, SubtractOp>(a) || a->getName() != b->getName())
    return false;
  return llvm::equal(a->getOperands(), b->getOperands(), [&](Value x, Value y) {
    return x == y || (x == body.getArgument(i) && y == body.getArgument(j));
  });
}

/// Takes away the uses of carried values that never change or that copy another.
bool forwardCarries(WhileOp loop, RewriterBase &rewriter) {
  Block &body = loop.getBody().front();
  const auto copies = [&](unsigned i) -> std::array<Value, 3> {
    return {loop.getCond().getArgument(i), body.getArgument(i), loop.getResult(i)};
  };
  bool changed = false;
  const auto replace = [&](unsigned i, std::array<Value, 3> with) {
    for (const auto [from, to] : llvm::zip(copies(i), with)) {
      changed |= !from.use_empty();
      rewriter.replaceAllUsesWith(from, to);
    }
  };
  DenseMap<Value, SmallVector<unsigned>> startingAt;
  for (const auto [i, init] : llvm::enumerate(loop.getOperands())) {
    const Value next = body.back().getOperand(i);
    SmallVector<unsigned> &earlier = startingAt[init];
    const auto *twin = llvm::find_if(earlier, [&](unsigned j) { return advanceAlike(body, j, i); });
    if (next == body.getArgument(i) || next == init)
      replace(i, {init, init, init});
    else if (twin != earlier.end())
      replace(i, copies(*twin));
    else
      earlier.push_back(i);
  }
  return changed;
}

bool simplifyLoop(WhileOp loop, RewriterBase &rewriter) {
  if (isFilledWith(yieldOf(loop.getCond())->getOperand(0), 0) && isMemoryEffectFree(loop)) {
    rewriter.replaceOp(loop, loop.getOperands());
    return true;
  }
  const bool forwarded = forwardCarries(loop, rewriter);
  return dropDeadCarries(loop, rewriter) || forwarded;
}

/// The region that a branch is known to run.
Region *takenBy(Operation *branch) {
  const unsigned last = branch->getNumRegions() - 1;
  const SplatElementsAttr known = splatOf(branch->getOperand(0));
  if (!known)
    return last == 0 ? &branch->getRegion(0) : nullptr;
  const APInt choice = known.getSplatValue<APInt>();
  // A negative index is out of range, like a large one.
  return &branch->getRegion(isa<IfOp>(branch) ? choice.isZero() : choice.getLimitedValue(last));
}

bool simplifyBranch(Operation *branch, RewriterBase &rewriter) {
  if (Region *taken = takenBy(branch)) {
    Operation *yield = yieldOf(*taken);
    rewriter.inlineBlockBefore(&taken->front(), branch);
    rewriter.replaceOp(branch, yield->getOperands());
    rewriter.eraseOp(yield);
    return true;
  }
  BitVector unused;
  for (const OpResult result : branch->getResults()) {
    const auto yielded = llvm::map_to_vector(branch->getRegions(), [&](Region &region) {
      return yieldOf(region)->getOperand(result.getResultNumber());
    });
    if (llvm::all_equal(yielded))
      rewriter.replaceAllUsesWith(result, yielded[0]);
    unused.push_back(result.use_empty());
  }
  if (unused.none())
    return false;
  for (Region &region : branch->getRegions())
    dropYields(region, unused, rewriter);
  dropResults(branch, unused, rewriter);
  return true;
}

} // namespace

bool simplifyControlFlow(Operation *op, RewriterBase &rewriter) {
  if (auto loop = dyn_cast<WhileOp>(op))
    return simplifyLoop(loop, rewriter);
  return isa<CaseOp, IfOp>(op) && simplifyBranch(op, rewriter);
}

} // namespace cotan::stablehlo
