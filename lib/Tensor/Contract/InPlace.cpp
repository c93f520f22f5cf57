// Makes loops change the elements that they touch, and not whole arrays. JAX's gradient of a read
// is an array of zeros with one element set, which is then added to the rest of the gradient:
//
//   a + update(zeros, u, i)            ->  update(a, slice(a, i) + u, i)
//   a + case { zeros } { s }           ->  case { a } { a + s }
//   a + while (t = zeros) { t + s }    ->  while (t = a) { t + s }
//
// The terms may also be scatters and pads, and come through transposes and reshapes. This regroups
// the terms of a sum, and leaves out those that are zero, which shows only where `a` holds -0: that
// stays, where adding 0 would make it 0. With strict floating point nothing is regrouped, and `a`
// must be known to hold no -0.
#include "Tensor/Contract/Passes.h"

#include "Dialect/Raising.h"
#include "Tensor/Contract/Patch.h"
#include "Tensor/Contract/Simplify.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace cotan::stablehlo {
namespace {

/// Bounds the searches through terms, whose trees can be exponential.
constexpr int mostVisits = 1024;

Operation *yieldOf(Region &region) { return region.front().getTerminator(); }

bool addsUpdates(ScatterOp op) {
  return op && op.getNumResults() == 1 &&
         isa_and_present<AddOp>(combinerOf(op.getUpdateComputation()));
}

/// Whether `op` writes one window over zeros, which is the same as adding it.
bool setsOneWindow(ScatterOp op) {
  Region &body = op.getUpdateComputation();
  const int64_t windowRank = op.getScatterDimensionNumbers().getUpdateWindowDims().size();
  return op.getNumResults() == 1 && yieldOf(body)->getOperand(0) == body.getArgument(1) &&
         rankOf(op.getUpdates()[0]) == windowRank && isZeros(op.getOperand(0));
}

/// The result that continues a sum past `use`, or null. Scatters count only if `mayScatter`.
Value continuation(OpOperand &use, bool mayScatter);

/// Whether `loop` only adds to its carried value `index`, and never looks at it.
bool onlyAddsTo(WhileOp loop, unsigned index, bool mayScatter) {
  if (!loop.getCond().getArgument(index).use_empty())
    return false;
  Value link = loop.getBody().getArgument(index);
  while (link && link.hasOneUse() &&
         link.use_begin()->getOwner()->getParentRegion() == &loop.getBody()) {
    if (&*link.use_begin() == &yieldOf(loop.getBody())->getOpOperand(index))
      return true;
    link = continuation(*link.use_begin(), mayScatter);
  }
  return false;
}

Value continuation(OpOperand &use, bool mayScatter) {
  Operation *user = use.getOwner();
  const unsigned position = use.getOperandNumber();
  if (auto inner = dyn_cast<WhileOp>(user))
    return onlyAddsTo(inner, position, mayScatter) ? inner.getResult(position) : Value();
  return isa<AddOp>(user) || (mayScatter && position == 0 && addsUpdates(dyn_cast<ScatterOp>(user)))
             ? user->getResult(0)
             : Value();
}

/// Whether `array` may hold -0. A sum does only if both its terms do. The arrays in
/// `assumed` are known not to, or taken not to for an induction.
bool mayHoldNegativeZero(Value array, SmallVector<Value> assumed, int &visits) {
  if (kindOf(array) != 'f' || isFilledWith(array, 0.0) || llvm::is_contained(assumed, array))
    return kindOf(array) == 'c';
  if (--visits < 0)
    return true;
  const auto may = [&](Value other) { return mayHoldNegativeZero(other, assumed, visits); };
  auto argument = dyn_cast<BlockArgument>(array);
  Operation *op = argument ? argument.getOwner()->getParentOp() : array.getDefiningOp();
  const unsigned index =
      argument ? argument.getArgNumber() : cast<OpResult>(array).getResultNumber();
  if (auto loop = dyn_cast<WhileOp>(op)) {
    if (may(loop->getOperand(index)))
      return true;
    assumed.push_back(loop.getBody().getArgument(index));
    return may(yieldOf(loop.getBody())->getOperand(index));
  }
  if (argument)
    return true;
  if (isa<CaseOp, IfOp>(op))
    return llvm::any_of(op->getRegions(),
                        [&](Region &side) { return may(yieldOf(side)->getOperand(index)); });
  if (isa<AddOp>(op))
    return llvm::all_of(op->getOperands(), may);
  if (auto update = dyn_cast<DynamicUpdateSliceOp>(op)) {
    if (may(update.getOperand()))
      return true;
    assumed.push_back(update.getOperand());
    return may(update.getUpdate());
  }
  return (!isView(op) && !isa<DynamicSliceOp>(op) && !addsUpdates(dyn_cast<ScatterOp>(op))) ||
         may(op->getOperand(0));
}

/// Replaces a loop or a branch by one with a further result, for which its regions must provide.
Operation *withResult(Operation *op, Type type) {
  OperationState state(op->getLoc(), op->getName(), op->getOperands(), op->getResultTypes());
  state.addTypes(type);
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  Operation *grown = OpBuilder(op).create(state);
  op->replaceAllUsesWith(grown->getResults().drop_back());
  op->erase();
  return grown;
}

void append(Operation *op, Value operand) { op->insertOperands(op->getNumOperands(), operand); }

bool isAvailableAt(Value value, Operation *op) {
  Operation *maker = value.getDefiningOp();
  return !maker || maker->getBlock() != op->getBlock() || maker->isBeforeInBlock(op);
}

/// Adds terms to a sum. The ops that made the terms stay, to be removed if nothing else uses them.
class Adder {
public:
  explicit Adder(bool mayRegroup) : mayRegroup(mayRegroup) {}

  /// Whether most of `term` is known to be zero, in a way that `add` can use from `block`.
  bool isSparse(Value term, Block *block, Placements places = {}) {
    Operation *op = term.getDefiningOp();
    if (isZeros(term))
      return true;
    if (!op || --visits < 0)
      return false;
    if (const OpOperand *placed = placedBy(op))
      return countOf(placed->get()) < countOf(term) ||
             isSparse(placed->get(), block, within(places, op));
    // From another block, work would move into a loop.
    if (op->getBlock() != block || !isMemoryEffectFree(op))
      return false;
    const unsigned index = cast<OpResult>(term).getResultNumber();
    const auto isTerm = [&](Value part) { return isSparse(part, block, places); };
    if (isa<CaseOp, IfOp>(op))
      return llvm::any_of(op->getRegions(), [&](Region &side) {
        return isSparse(yieldOf(side)->getOperand(index), &side.front(), places);
      });
    auto scatter = dyn_cast<ScatterOp>(op);
    if (scatter && places.empty() && setsOneWindow(scatter))
      return true;
    if (!mayRegroup)
      return false;
    if (auto loop = dyn_cast<WhileOp>(op))
      return llvm::all_of(places, isView) && isTerm(loop->getOperand(index)) &&
             onlyAddsTo(loop, index, places.empty());
    if (scatter)
      return places.empty() && addsUpdates(scatter) && isTerm(op->getOperand(0));
    return isa<AddOp>(op) && llvm::all_of(op->getOperands(), isTerm);
  }

  /// `sum` plus the operand `term`, as `places` put it in an array like `sum`.
  Value add(Arrays &b, Value sum, OpOperand &term, Placements places = {}) {
    const Value value = term.get();
    Operation *op = value.getDefiningOp();
    if (isZeros(value))
      return sum;
    if (!isSparse(value, b.getBlock(), places))
      return addPatch(b, sum, value, places);
    if (OpOperand *placed = placedBy(op))
      return add(b, sum, *placed, within(places, op));
    if (isa<AddOp>(op))
      return add(b, add(b, sum, op->getOpOperand(0), places), op->getOpOperand(1), places);
    if (auto scatter = dyn_cast<ScatterOp>(op))
      return scatterInto(b, add(b, sum, op->getOpOperand(0)), scatter);
    const unsigned index = cast<OpResult>(value).getResultNumber();
    // The other results of a copy are unused, so it repeats only what the term needs.
    if (!isAvailableAt(sum, op) || !llvm::all_of(places, [&](Operation *place) {
          return isView(place) || place->getBlock() != op->getBlock();
        }))
      op = b.clone(*op);
    if (isa<WhileOp>(op)) {
      Arrays before(op);
      return addInLoop(add(before, sum, op->getOpOperand(index), places), op, index, places);
    }
    for (Region &side : op->getRegions()) {
      Arrays inside(yieldOf(side));
      append(yieldOf(side), add(inside, sum, yieldOf(side)->getOpOperand(index), places));
    }
    return withResult(op, sum.getType())->getResults().back();
  }

private:
  static SmallVector<Operation *> within(Placements places, Operation *inner) {
    SmallVector<Operation *> all(places);
    all.push_back(inner);
    return all;
  }

  static Value scatterInto(Arrays &b, Value sum, ScatterOp model) {
    auto scatter = cast<ScatterOp>(b.cloneWithoutRegions(*model.getOperation()));
    scatter.setOperand(0, sum);
    b.combineWith(AddOp::getOperationName(), elementOf(sum), scatter.getUpdateComputation());
    return scatter.getResult(0);
  }

  /// Carries `sum` through `loop`, adding to it what the loop adds to its carried value `index`.
  Value addInLoop(Value sum, Operation *loop, unsigned index, Placements places) {
    Region &body = loop->getRegion(1);
    append(loop, sum);
    for (Region &region : loop->getRegions())
      sum = region.addArgument(sum.getType(), loop->getLoc());
    for (Value link = body.getArgument(index); *link.user_begin() != yieldOf(body);) {
      Operation *step = *link.user_begin();
      const unsigned position = link.use_begin()->getOperandNumber();
      Arrays b(step);
      if (isa<WhileOp>(step)) {
        sum = addInLoop(sum, step, position, places);
        link = sum.getDefiningOp()->getResult(position);
      } else {
        sum = isa<AddOp>(step) ? add(b, sum, step->getOpOperand(1 - position), places)
                               : scatterInto(b, sum, cast<ScatterOp>(step));
        link = step->getResult(0);
      }
    }
    append(yieldOf(body), sum);
    return withResult(loop, sum.getType())->getResults().back();
  }

  bool mayRegroup;
  int visits = mostVisits;
};

bool addInPlace(AddOp op, bool isStrict) {
  const bool isExact = holds(op.getType(), "bsu");
  Adder adder(isExact || !isStrict);
  for (const unsigned side : {1, 0}) {
    const Value sum = op->getOperand(1 - side), term = op->getOperand(side);
    // Two sparse terms wait for the sum that they are added to.
    if (isZeros(term) || !adder.isSparse(term, op->getBlock()) ||
        adder.isSparse(sum, op->getBlock()))
      continue;
    if (int visits = mostVisits; isStrict && mayHoldNegativeZero(sum, {}, visits))
      return false;
    Arrays b(op);
    const Value total = adder.add(b, sum, op->getOpOperand(side));
    op.replaceAllUsesWith(total);
    op.erase();
    return true;
  }
  return false;
}

/// An array that is read after its update would have to be copied.
void sinkBelowReads(Operation *update) {
  Block *block = update->getBlock();
  Operation *needed = block->getTerminator(), *last = update;
  for (Operation *user : update->getUsers())
    if (Operation *sibling = block->findAncestorOpInBlock(*user); sibling->isBeforeInBlock(needed))
      needed = sibling;
  const Value array = update->getOperand(0);
  for (Operation *user : array.getUsers())
    if (Operation *sibling = block->findAncestorOpInBlock(*user);
        sibling && last->isBeforeInBlock(sibling) && sibling->isBeforeInBlock(needed) &&
        !isa<DynamicUpdateSliceOp, ScatterOp>(user))
      last = sibling;
  if (last != update)
    update->moveAfter(last);
}

template <class... Ops>
SmallVector<Operation *> inLoops(ModuleOp module) {
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) {
    if (isa<Ops...>(op) && op->getParentOfType<WhileOp>() && countOf(op->getResult(0)) > 1)
      ops.push_back(op);
  });
  return ops;
}

int depthOf(Operation *op) { return op ? 1 + depthOf(op->getParentOp()) : 0; }

/// Outer sums go first, while the inner loops that they reach into are still plain sums.
int addAllInPlace(ModuleOp module) {
  int count = 0;
  for (int depth = 0;; ++depth) {
    SmallVector<Operation *> sums = inLoops<AddOp>(module);
    if (llvm::none_of(sums, [&](Operation *op) { return depthOf(op) >= depth; }))
      return count;
    const int before = count;
    for (Operation *op : sums)
      count += depthOf(op) == depth && addInPlace(cast<AddOp>(op), module->hasAttr(attr::strictFp));
    if (count != before)
      simplify(module);
  }
}

} // namespace
} // namespace cotan::stablehlo

mlir::LogicalResult cotan::updateInPlace(mlir::ModuleOp module) {
  using namespace stablehlo;
  if (module->hasAttr(attr::noRaise))
    return success();
  if (const int count = addAllInPlace(module))
    emitRemark(module.getLoc()) << "canonicalisation: sums in loops that now add in place: "
                                << count;
  const auto updates = inLoops<DynamicUpdateSliceOp, ScatterOp>(module);
  for (Operation *update : llvm::reverse(updates))
    sinkBelowReads(update);
  return success();
}
