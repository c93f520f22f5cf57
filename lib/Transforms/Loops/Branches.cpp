// Each loop of the source comes under a test that it has any iterations, and loads its own bounds
// and pointers. This removes those differences between neighbours.
//
//   if %n > 0 { %p = load %q; for ... }     =>     %t = malloc
//   %t = malloc                                    if %n > 0 { %p = load %q; for ...; for ... }
//   if %n >= 1 { %r = load %q; for ... }
//
// The second branch moves into one side of the first if it would do nothing on the other side.
#include "Transforms/Loops/Branches.h"

#include "Analysis/Dependence.h"
#include "Analysis/Guards.h"
#include "Analysis/Sums.h"
#include "Dialect/Items.h"
#include "Dialect/Library.h"
#include "Transforms/Report.h"
#include "Transforms/Simplify.h"

namespace cotan {

/// In ops; these keep the passes linear in long blocks.
static constexpr int farthestNeighbour = 256, largestMergeable = 1000;

/// Such a call may end the program, or set the number of threads.
static bool isCallWithEffects(Operation *op) {
  return isa<CallOpInterface>(op) && libraryOf(op) != Library::Allocate;
}

bool isMergeable(Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op);
  int size = 0;
  const auto isObstacle = [&](Operation *nested) {
    if (++size > largestMergeable)
      return true;
    return isPlainAccess(nested) ? !accessOf(nested).places
                                 : !isa<scf::ForOp, scf::IfOp, AllocOp>(nested) &&
                                       (nested->getNumRegions() > 0 || !isMemoryEffectFree(nested));
  };
  return loop && !isFallback(op) && !op->hasAttr(attr::role) && !op->hasAttr(items::launchLoop) &&
         constantOf(loop.getLowerBound()) == 0 && constantOf(loop.getStep()) == 1 &&
         !holds(op, isObstacle) && carriesOnlyFreeSums(Loop(op)) &&
         (op->hasAttr(attr::independent) || findDependences(loop, accessesOf(op)).isIndependent());
}

void Stayers::add(Operation *op) {
  ops.insert(op);
  llvm::append_range(accesses, accessesOf(op));
}

bool Stayers::pin(Operation *op) const {
  const auto usesResult = [&](Operation *nested) {
    return llvm::any_of(nested->getOperands(),
                        [&](Value value) { return ops.contains(value.getDefiningOp()); });
  };
  return holds(op, usesResult) || llvm::any_of(accessesOf(op), [&](const Access &own) {
           return llvm::any_of(accesses, [&](const Access &other) {
             return orderMatters(own, other) && mayAlias(own, other);
           });
         });
}

bool Stayers::isBarrier(Operation *op) const {
  return walls.areIn(op) ||
         holds(op, [](Operation *nested) { return Loop(nested) || isCallWithEffects(nested); });
}

namespace {

bool guardsMergeable(Block *block) {
  return block && llvm::any_of(*block, [](Operation &op) {
           auto branch = dyn_cast<scf::IfOp>(op);
           return branch
                      ? guardsMergeable(branch.thenBlock()) || guardsMergeable(branch.elseBlock())
                      : isMergeable(&op);
         });
}

Block *sideOf(scf::IfOp branch, bool outcome) {
  return outcome ? branch.thenBlock() : branch.elseBlock();
}

/// What `branch` yields if `guards` leave it nothing to do, and that is defined outside it.
std::optional<Values> idleResults(scf::IfOp branch, const Guards &guards) {
  const auto outcome = guards.decide(branch.getCondition());
  const auto isIdle = [&](bool side) {
    Block *block = sideOf(branch, side);
    return outcome == !side || !block || llvm::all_of(*block, [&](Operation &op) {
             auto inner = dyn_cast<scf::IfOp>(op);
             return isMemoryEffectFree(&op) || (inner && idleResults(inner, guards));
           });
  };
  if (!isIdle(true) || !isIdle(false) || (branch.getNumResults() > 0 && !outcome))
    return std::nullopt;
  Values results;
  if (branch.getNumResults() > 0)
    results = yieldsOf(*sideOf(branch, *outcome));
  if (llvm::any_of(results, [&](Value value) { return isDefinedIn(value, branch); }))
    return std::nullopt;
  return results;
}

class Joiner {
public:
  explicit Joiner(const Walls &walls) : walls(walls) {}

  bool run(Block &block) {
    for (Operation *op = &block.front(); op;) {
      auto branch = dyn_cast<scf::IfOp>(op);
      if (auto load = dyn_cast<LLVM::LoadOp>(op); load && !isa<FloatType>(load.getType()))
        reuse(load);
      if (const auto outcome = branch ? Guards(op).decide(branch.getCondition()) : std::nullopt) {
        Operation *previous = op->getPrevNode();
        branch.replaceAllUsesWith(Builder(op).splice(sideOf(branch, *outcome)));
        branch.erase();
        op = previous ? previous->getNextNode() : &block.front();
        changed = true;
        continue;
      }
      for (; branch; branch = absorbNext(branch))
        op = branch;
      for (Region &region : op->getRegions())
        if (holds(op, [&](Operation *nested) { return nested != op && Loop(nested); }) &&
            !region.empty())
          run(region.front());
      op = op->getNextNode();
    }
    return changed;
  }

private:
  /// Gives the users of `load` an earlier load of the same memory, if nothing writes it between.
  void reuse(LLVM::LoadOp load) {
    if (load->use_empty() || walls.areIn(load))
      return;
    const Access access = accessOf(load);
    const Address address = Address::of(access.address);
    if (!address.offset.asConstant())
      return;
    int budget = farthestNeighbour;
    SmallVector<Operation *> passed;
    for (Operation *op = load; --budget > 0;) {
      if (!op->getPrevNode()) {
        op = op->getParentOp();
        if (!isa<scf::IfOp>(op))
          return;
        continue;
      }
      op = op->getPrevNode();
      auto earlier = dyn_cast<LLVM::LoadOp>(op);
      if (!earlier || earlier->use_empty() || !isPlainAccess(earlier) ||
          earlier.getType() != load.getType() ||
          earlier->hasAttr(attr::integer) != load->hasAttr(attr::integer) ||
          address.distanceTo(Address::of(earlier.getAddr())) != 0) {
        passed.push_back(op);
        continue;
      }
      if (llvm::any_of(passed, [&](Operation *other) {
            return walls.areIn(other) || isOverwritten(access, accessesOf(other));
          }))
        return;
      load.replaceAllUsesWith(earlier.getResult());
      changed = true;
      return;
    }
  }

  /// Moves the next branch that guards a loop into `first`, and returns what `first` has become;
  /// null if there is no such branch.
  scf::IfOp absorbNext(scf::IfOp first) {
    const bool side = guardsMergeable(first.thenBlock());
    if (side == guardsMergeable(first.elseBlock()) || walls.areIn(first) ||
        holds(first, isCallWithEffects))
      return nullptr;
    Stayers stayers(walls), between(walls);
    stayers.add(first);
    SmallVector<Operation *> risers;
    Operation *op = first->getNextNode();
    for (int budget = farthestNeighbour; !stayers.isBarrier(op); op = op->getNextNode()) {
      if (op->hasTrait<OpTrait::IsTerminator>() || --budget == 0)
        return nullptr;
      if (auto load = dyn_cast<LLVM::LoadOp>(op); load && !isa<FloatType>(load.getType()))
        reuse(load);
      if (stayers.pin(op))
        stayers.add(op), between.add(op);
      else
        risers.push_back(op);
    }
    auto second = dyn_cast<scf::IfOp>(op);
    if (!second || walls.areIn(second) || holds(second, isCallWithEffects) || between.pin(second) ||
        llvm::any_of(first->getUsers(),
                     [&](Operation *user) { return second->isAncestor(user); }) ||
        !(guardsMergeable(second.thenBlock()) || guardsMergeable(second.elseBlock())))
      return nullptr;
    const auto idle = idleResults(second, Guards(first).with(first.getCondition(), !side));
    if (!idle)
      return nullptr;
    for (Operation *riser : risers)
      riser->moveBefore(first);
    changed = true;
    return nest(first, side, second, *idle);
  }

  static scf::IfOp nest(scf::IfOp first, bool side, scf::IfOp second, ValueRange idle) {
    second->moveBefore(sideOf(first, side)->getTerminator());
    SmallVector<std::pair<Value, Value>> extra;
    for (auto [result, otherwise] : llvm::zip_equal(second.getResults(), idle))
      extra.emplace_back(side ? result : otherwise, side ? otherwise : result);
    first = yieldMore(first, extra);
    second->replaceUsesWithIf(first.getResults().take_back(extra.size()),
                              [&](OpOperand &use) { return !first->isAncestor(use.getOwner()); });
    return first;
  }

  const Walls &walls;
  bool changed = false;
};

} // namespace

/// LLVM jumps from one loop's test past the next, which lifting turns into a branch that yields
/// where to go on. Computed ahead of the branch, such a result folds to a select.
static bool raiseYields(func::FuncOp function) {
  SmallVector<Operation *> raised;
  function.walk([&](scf::YieldOp yield) {
    Operation *branch = yield->getParentOp();
    for (const Value value : yield.getOperands())
      if (Operation *op = value.getDefiningOp();
          isa<scf::IfOp>(branch) && isa_and_present<arith::ExtUIOp, arith::SelectOp>(op) &&
          op->getParentOp() == branch && value.getType().isInteger() &&
          llvm::none_of(op->getOperands(),
                        [&](Value input) { return isDefinedIn(input, branch); }) &&
          guardsMergeable(yield->getBlock()) && !llvm::is_contained(raised, op))
        raised.push_back(op);
  });
  for (Operation *op : raised)
    op->moveBefore(op->getParentOp());
  return !raised.empty();
}

bool joinBranches(func::FuncOp function, const Walls &walls) {
  int loops = 0;
  if (!holds(function, [&](Operation *op) { return isMergeable(op) && ++loops > 1; }))
    return false;
  if (raiseYields(function))
    fold(function);
  return Joiner(walls).run(function.front());
}

} // namespace cotan
