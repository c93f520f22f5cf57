// Moves loads from invariant addresses out of loops, so that the reverse sweep keeps each once and
// sees the addresses that they lead to as affine.
//
//   for %i { %data = load %mesh; store %data[%i] }   =>   %data = load %mesh
//                                                         for %i { store %data[%i] }
//
// The value must stay the same. Either places show that the loop does not write it, or the loop
// runs on threads and every iteration reads it: a write by one would race with the read of another.
// That says nothing of a loop with a single iteration, which therefore keeps a copy of itself if a
// write comes before the load.
//
// The address must be valid. Either the load stays under the invariant conditions that it had, or
// the program accesses the same object on both sides of it.
#include "Transforms/Loops/Passes.h"

#include "Analysis/Dependence.h"
#include "Analysis/Guards.h"
#include "Analysis/Messages.h"
#include "Dialect/Items.h"
#include "Transforms/Loops/Motion.h"
#include "Transforms/Report.h"
#include "Transforms/Simplify.h"

namespace cotan {
namespace {

/// In ops: how large a loop may be to be copied, and how far back an access is looked for.
constexpr int largestCopied = 2000, farthestWitness = 2000;

/// The offsets from each pointer that are known to be within its object.
class ValidRanges {
public:
  void add(Operation *op) {
    if (!isPlainAccess(op))
      return;
    const Access access = accessOf(op);
    const Address address = Address::of(access.address);
    const auto offset = address.offset.asConstant();
    if (!offset)
      return;
    Range &range = ranges[address.base];
    range = {std::min(range.low, *offset), std::max(range.high, *offset + access.size),
             range.isLive || isLive};
  }

  /// The accesses that are added from now on may be to objects that have since been freed.
  void passFree() { isLive = false; }

  bool contains(const Access &access) const {
    const Address address = Address::of(access.address);
    const auto offset = address.offset.asConstant();
    const Range range = ranges.lookup(address.base);
    return offset && range.isLive && range.low <= *offset && *offset + access.size <= range.high;
  }

private:
  struct Range {
    int64_t low = INT64_MAX, high = INT64_MIN;
    bool isLive = false;
  };

  DenseMap<Value, Range> ranges;
  bool isLive = true;
};

bool mayNotReturn(Operation *op) { return isa<CallOpInterface>(op); }

class Hoister {
public:
  Hoister(Loop loop, bool isAlone) : loop(loop), isAlone(isAlone) {
    for (const Access &access : accessesOf(loop.operation()))
      if (access.kind != Access::Read)
        writes.push_back(access);
    loop->walk<WalkOrder::PreOrder>([&](Operation *op) {
      ops.push_back(op);
      if (!firstCall && mayNotReturn(op))
        firstCall = op;
    });
    auto counted = dyn_cast<scf::ForOp>(loop.operation());
    // A `num_threads` clause may be there to keep aliased arguments to one thread.
    isRaceFree = counted && loop->hasAttr(attr::threads) && loop->hasAttr(attr::independent) &&
                 !counted.getUpperBound().getDefiningOp<LimitThreadsOp>();
    hasSeveral = isRaceFree && Guards(counted).minimumOf(counted.getUpperBound()) > 1;
  }

  /// Returns whether anything moved.
  bool run() {
    unsigned count = 0;
    for (Operation *op : llvm::drop_begin(ops)) {
      if (op->getNumRegions() > 0 || op->hasTrait<OpTrait::IsTerminator>() ||
          !llvm::all_of(op->getOperands(), [&](Value value) { return isInvariant(value); }))
        continue;
      if (auto load = dyn_cast<LLVM::LoadOp>(op))
        count += tryToHoist(load);
      else if (canSpeculate(op))
        op->moveBefore(loop.operation());
    }
    if (count > 0)
      remarkOn(loop.operation(), "hoists " + Twine(count) + " load(s)");
    return count > 0;
  }

private:
  bool isInvariant(Value value) const { return !isDefinedIn(value, loop.operation()); }

  /// The loops and branches that decide whether `op` runs, from the innermost up to the loop
  /// itself. Fails unless they decide alike in all iterations.
  std::optional<SmallVector<Block *>> controlOf(Operation *op) const {
    // A call may end the program where the address is not valid.
    if (firstCall && precedes(firstCall, op))
      return std::nullopt;
    SmallVector<Block *> control;
    for (; op != loop.operation(); op = op->getParentOp()) {
      Operation *parent = op->getParentOp();
      if (isa<scf::WhileOp>(parent))
        continue;
      if (!llvm::all_of(parent->getOperands().take_front(2),
                        [&](Value value) { return isInvariant(value); }))
        return std::nullopt;
      control.push_back(op->getBlock());
    }
    return control;
  }

  ValidRanges findValidRanges() const {
    ValidRanges valid;
    for (Operation &op : loop.body()) {
      if (holds(&op, mayNotReturn) || !isEntered(loop.operation()))
        break;
      valid.add(&op);
    }
    int budget = farthestWitness;
    for (Operation *outer = loop.operation(); !isa<func::FuncOp>(outer);
         outer = outer->getParentOp()) {
      for (Operation *op = outer->getPrevNode(); op && --budget > 0; op = op->getPrevNode()) {
        if (op->getNumRegions() > 0 || isa<FreeOp>(op) || mayNotReturn(op))
          valid.passFree();
        valid.add(op);
      }
      if (Loop(outer->getParentOp()))
        valid.passFree();
    }
    return valid;
  }

  bool isEntered(Operation *op) const {
    auto counted = dyn_cast<scf::ForOp>(op);
    return !counted || (constantOf(counted.getLowerBound()) == 0 &&
                        Guards(loop.operation()).minimumOf(counted.getUpperBound()) > 0);
  }

  bool canLoadAnyway(LLVM::LoadOp load) {
    // The reverse sweep would add zero to a shadow that another thread or rank may be using.
    if (!isAlone && !isa<LLVM::LLVMPointerType>(load.getType()) && !load->hasAttr(attr::integer))
      return false;
    if (!valid)
      valid = findValidRanges();
    return valid->contains(accessOf(load));
  }

  /// For a load that every iteration makes, or none. May give the loop its copy.
  bool excludeByRaces(const Access &load) {
    const auto isBefore = [&](const Access &write) {
      return mayAlias(load, write) && (precedes(write.op, load.op) ||
                                       enclosingLoop(load.op).operation() != loop.operation());
    };
    // Programs do keep shared scratch variables for when they know that there is one thread.
    const auto isSeenToWrite = [&](const Access &write) {
      return mayAlias(load, write) && shareObject(load, write);
    };
    if (!isRaceFree || llvm::any_of(writes, isSeenToWrite))
      return false;
    if (hasSeveral || llvm::none_of(writes, isBefore))
      return true;
    if (std::ssize(ops) > largestCopied)
      return false;
    auto counted = cast<scf::ForOp>(loop.operation());
    Builder b(counted);
    const Value isShort = b.less(tripCount(b, counted), b.integer(2));
    addVersion(loop.operation(), isShort).front()->removeAttr(attr::threads);
    return hasSeveral = true;
  }

  Value emitGuarded(Builder &b, LLVM::LoadOp load, ArrayRef<Block *> control) const {
    if (control.empty())
      return b.clone(*load)->getResult(0);
    Operation *parent = control.back()->getParentOp();
    Value condition;
    if (auto branch = dyn_cast<scf::IfOp>(parent))
      condition = control.back() == branch.thenBlock() ? branch.getCondition()
                                                       : b.negate(branch.getCondition());
    else if (!isEntered(parent) && !(hasSeveral && parent == loop.operation()))
      condition = b.less(parent->getOperand(0), parent->getOperand(1));
    return b
        .when(condition, load.getType(),
              [&] { return Values{emitGuarded(b, load, control.drop_back())}; })
        .front();
  }

  bool tryToHoist(LLVM::LoadOp load) {
    const Access access = accessOf(load);
    const bool mayChange = isOverwritten(access, writes);
    if (load->hasAttr(attr::update) || (mayChange && !isRaceFree))
      return false;
    auto control = controlOf(load);
    if (mayChange && (!control || !excludeByRaces(access)))
      return false;
    if (!mayChange && canLoadAnyway(load))
      control.emplace();
    if (!control)
      return false;
    Builder b(loop.operation());
    load.replaceAllUsesWith(emitGuarded(b, load, *control));
    load.erase();
    valid.reset();
    return true;
  }

  Loop loop;
  /// No other thread or rank works while the request does, apart from those of its loops.
  bool isAlone;
  bool isRaceFree, hasSeveral;
  SmallVector<Operation *> ops;
  SmallVector<Access> writes;
  Operation *firstCall = nullptr;
  std::optional<ValidRanges> valid;
};

} // namespace

LogicalResult hoistLoads(ModuleOp module) {
  if (keepsLoops(module))
    return success();
  const bool isAlone = !holds(module, [](Operation *op) {
    return op->hasAttr(attr::fence) || op->hasAttr(attr::launch) || op->hasAttr(attr::message);
  });
  const Walls walls(module);
  SmallVector<Loop> loops;
  module.walk([&](Operation *op) {
    // Outside a launch, a load would have to fetch its array from a GPU.
    if (Loop(op) && !isFallback(op) && !walls.areIn(op) && !op->hasAttr(items::launchLoop))
      loops.emplace_back(op);
  });
  // Outer loops first, so that a load moves once and the inner loops of a copy are left alone.
  bool changed = false;
  for (const Loop loop : llvm::reverse(loops))
    changed |= Hoister(loop, isAlone).run();
  return changed ? simplify(module) : success();
}

} // namespace cotan
