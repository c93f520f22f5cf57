// Cuts an item at its barriers, and turns the loops and branches around those inside out.
//
//   %x = A; for %k { B(%x); barrier; C }   =>   items { slot = A }
//                                               for %k { items { B(slot) }; barrier; items { C } }
//
// A value that is the same for all items is computed once, one that follows from the item's indices
// is computed again, and any other that outlives its phase has a slot for each item. Where items
// may take different paths, the group takes all of them, with a mask. So no barrier is ever reached
// by only some of the threads of a GPU, and those beyond the end of the range can take part.
#include "Kernel/Items/Phases.h"

#include "Dialect/Loop.h"
#include "Transforms/Report.h"

namespace cotan {

bool holdsBarrier(Operation *op) {
  return holds(op, [](Operation *nested) { return isCallTo(nested, items::barrier); });
}

namespace {

/// Memory with a part for each item.
struct Slot {
  Value base;
  int64_t bytes = 0;
  Type type;
};

/// Which of the values that are outside all phases differ among the items.
class Variation {
public:
  Variation(Block &body, const IRMapping &shared) : shared(shared) {
    for (const Value parameter : body.getArguments())
      if (!shared.contains(parameter))
        varying.insert(parameter);
    for (size_t before = SIZE_MAX; before != varying.size();) {
      before = varying.size();
      visit(body, /*isMasked=*/false);
    }
  }

  bool varies(Value value) const { return varying.contains(value); }
  bool diverges(Operation *op) const {
    if (auto counted = dyn_cast<scf::ForOp>(op))
      return varies(counted.getLowerBound()) || varies(counted.getUpperBound());
    return varies(Loop(op) ? Loop(op).condition() : op->getOperand(0));
  }

private:
  void visit(Block &block, bool isMasked) {
    for (Operation &op : block.without_terminator()) {
      if (op.getNumRegions() > 0 && holdsBarrier(&op))
        visitControl(&op, isMasked || diverges(&op));
      else if (op.getNumResults() > 0 && !shared.contains(op.getResult(0)) &&
               (op.getNumRegions() > 0 || !isMemoryEffectFree(&op) ||
                (isMasked && !canSpeculate(&op)) ||
                llvm::any_of(op.getOperands(), [&](Value each) { return varies(each); })))
        varying.insert_range(op.getResults());
    }
  }

  void visitControl(Operation *op, bool isMasked) {
    const Loop loop(op);
    for (Region &region : op->getRegions().take_front(loop ? 1 : 2))
      for (Block &block : region)
        visit(block, isMasked);
    if (loop && diverges(op))
      varying.insert_range(loop.body().getArguments());
    for (const unsigned i : llvm::seq(op->getNumResults()))
      if (!loop || diverges(op) || varies(loop.inits()[i]) || varies(loop.yields()[i])) {
        varying.insert(op->getResult(i));
        if (loop)
          varying.insert(loop.arguments()[i]);
      }
  }

  const IRMapping &shared;
  DenseSet<Value> varying;
};

class Splitter {
public:
  Splitter(Builder &b, func::FuncOp item, Group &group, IRMapping given)
      : b(b), group(group), given(given), shared(std::move(given)),
        variation(item.front(), this->given), hasBarrier(holdsBarrier(item)),
        copies(group.copies(b)), start(arith::ConstantOp::create(b, b.getBoolAttr(false))) {
    emitBlock(item.front(), {}, [] {});
  }

  int64_t keptBytes = 0;

private:
  using Action = function_ref<void()>;

  struct Phase {
    /// With no base if all items run it.
    Slot mask;
    SmallVector<Operation *> ops;
  };

  Slot makeSlot(int64_t bytes, int64_t alignment, Type type = {}) {
    Builder top(start);
    bytes = llvm::alignTo(bytes, alignment);
    keptBytes += bytes;
    return {top.allocate(top.mul(copies, top.integer(bytes)), std::max<int64_t>(alignment, 16)),
            bytes, type};
  }
  Slot makeSlot(Type type) {
    return makeSlot(sizeOf(type), llvm::bit_ceil<uint64_t>(sizeOf(type)), type);
  }

  Value addressIn(const Slot &slot) {
    return b.offset(slot.base, b.mul(place, b.integer(slot.bytes)));
  }
  Value load(const Slot &slot) {
    if (!slot.type.isInteger(1))
      return b.load(slot.type, addressIn(slot));
    return b.differ(b.load(b.getI8Type(), addressIn(slot)), b.zero(b.getI8Type()));
  }
  void store(const Slot &slot, Value value) {
    b.store(slot.type.isInteger(1) ? arith::ExtUIOp::create(b, b.getI8Type(), value) : value,
            addressIn(slot));
  }

  /// Whether `op` is arithmetic on the item's indices.
  bool isRepeatable(Operation *op) const {
    return op->getNumRegions() == 0 && op->getNumResults() == 1 && canSpeculate(op) &&
           !isa<FloatType>(op->getResult(0).getType()) &&
           llvm::all_of(op->getOperands(), [&](Value operand) {
             return !variation.varies(operand) || repeatable.contains(operand) ||
                    (isa<BlockArgument>(operand) &&
                     isa<func::FuncOp>(operand.getParentBlock()->getParentOp()));
           });
  }

  /// In the phase that is being emitted.
  Value get(Value value) {
    if (own.contains(value))
      return own.lookup(value);
    Value found = shared.lookupOrNull(value);
    if (const auto slot = slots.find(value); slot != slots.end()) {
      found = slot->second.type ? load(slot->second) : addressIn(slot->second);
    } else if (!found) {
      clone(value.getDefiningOp());
      return own.lookup(value);
    }
    own.map(value, found);
    return found;
  }

  void clone(Operation *op) {
    op->walk([&](Operation *nested) {
      for (const Value operand : nested->getOperands())
        if (!isDefinedIn(operand, op))
          get(operand);
    });
    b.clone(*op, own);
  }

  /// All are read before any is written, as the values that a loop passes on must be.
  void storeAll(ValueRange values, ValueRange owners) {
    SmallVector<std::pair<Slot, Value>> moves;
    for (const auto [value, owner] : llvm::zip_equal(values, owners))
      if (variation.varies(owner))
        moves.emplace_back(slots.at(owner), get(value));
    for (const auto &[slot, value] : moves)
      store(slot, value);
  }

  void keepLasting(const Phase &phase, Operation *closer) {
    const DenseSet<Operation *> inside(phase.ops.begin(), phase.ops.end());
    for (Operation *op : phase.ops)
      for (const Value result : op->getResults())
        if (llvm::any_of(result.getUsers(), [&](Operation *user) {
              return user != closer &&
                     !inside.contains(op->getBlock()->findAncestorOpInBlock(*user));
            }))
          store(slots[result] = makeSlot(result.getType()), own.lookup(result));
  }

  /// Emits the phase, with `finish` for the operands of `closer`. `cleared` are masks, which are
  /// false for the items that do not run it.
  void close(Phase &phase, Operation *closer, Action finish, ArrayRef<Slot> cleared = {}) {
    group.forItems(b, [&](Value itsPlace, IRMapping &ids) {
      place = itsPlace;
      own = ids;
      for (const Slot &mask : cleared)
        store(mask, b.boolean(false));
      b.when(phase.mask.base ? load(phase.mask) : Value(), [&] {
        for (Operation *op : phase.ops)
          clone(op);
        finish();
        keepLasting(phase, closer);
      });
    });
    phase.ops.clear();
  }

  void emitBlock(Block &block, const Slot &mask, Action finish) {
    Phase phase{mask, {}};
    for (Operation &op : block.without_terminator()) {
      b.setLoc(op.getLoc());
      auto variable = dyn_cast<AllocOp>(op);
      if (isCallTo(&op, items::barrier)) {
        close(phase, &op, [] {});
        group.barrier(b);
      } else if (holdsBarrier(&op)) {
        emitControl(&op, phase);
      } else if (op.getNumResults() > 0 && !variation.varies(op.getResult(0))) {
        if (!shared.contains(op.getResult(0)))
          b.clone(op, shared);
      } else if (hasBarrier && variable && constantOf(variable.getBytes())) {
        slots[variable] = makeSlot(*constantOf(variable.getBytes()), variable.getAlignment());
        repeatable.insert(variable);
      } else if (isRepeatable(&op)) {
        repeatable.insert(op.getResult(0));
      } else {
        phase.ops.push_back(&op);
      }
    }
    close(phase, block.getTerminator(), finish);
  }

  void emitControl(Operation *op, Phase &before) {
    for (const OpResult result : op->getResults()) {
      if (!variation.varies(result))
        continue;
      const Slot slot = slots[result] = makeSlot(result.getType());
      if (Loop(op))
        slots[Loop(op).arguments()[result.getResultNumber()]] = slot;
    }
    if (!Loop(op))
      emitBranch(cast<scf::IfOp>(op), before);
    else if (variation.diverges(op))
      emitDivergentLoop(Loop(op), before);
    else
      emitLoop(Loop(op), before);
  }

  void emitBranch(scf::IfOp branch, Phase &before) {
    const auto side = [&](Block *block, const Slot &mask) {
      if (block)
        emitBlock(*block, mask, [&] { storeAll(yieldsOf(*block), branch.getResults()); });
      return Values();
    };
    const Value test = branch.getCondition();
    if (!variation.diverges(branch)) {
      close(before, branch, [] {});
      b.branch(
          shared.lookup(test), {}, [&] { return side(branch.thenBlock(), before.mask); },
          [&] { return side(branch.elseBlock(), before.mask); });
      return;
    }
    const Slot masks[] = {makeSlot(b.getI1Type()), makeSlot(b.getI1Type())};
    const auto choose = [&] {
      store(masks[0], get(test));
      store(masks[1], b.negate(get(test)));
    };
    close(before, branch, choose, masks);
    side(branch.thenBlock(), masks[0]);
    side(branch.elseBlock(), masks[1]);
  }

  void emitLoop(Loop loop, Phase &before) {
    close(before, loop.operation(), [&] { storeAll(loop.inits(), loop->getResults()); });
    const auto common = llvm::filter_to_vector(llvm::seq(loop.carriedCount()), [&](unsigned i) {
      return !variation.varies(loop->getResult(i));
    });
    const auto pick = [&](ValueRange all) {
      return Values(llvm::map_to_vector(common, [&](unsigned i) { return shared.lookup(all[i]); }));
    };
    const auto step = [&](ValueRange carried) {
      for (const auto [i, value] : llvm::zip_equal(common, carried))
        shared.map(loop.arguments()[i], value);
      emitBlock(loop.body(), before.mask, [&] { storeAll(loop.yields(), loop->getResults()); });
      return pick(loop.yields());
    };
    Operation *made = nullptr;
    if (auto counted = dyn_cast<scf::ForOp>(loop.operation()))
      made = b.loop(shared.lookup(counted.getLowerBound()), shared.lookup(counted.getUpperBound()),
                    pick(loop.inits()), [&](Value counter, ValueRange carried) {
                      shared.map(counted.getInductionVar(), counter);
                      return step(carried);
                    });
    else
      made = b.repeat(pick(loop.inits()), [&](ValueRange carried) {
        Values next = step(carried);
        next.insert(next.begin(), shared.lookup(loop.condition()));
        return next;
      });
    for (const auto [i, result] : llvm::zip_equal(common, made->getResults()))
      shared.map(loop->getResult(i), result);
  }

  /// It goes on while any item does.
  void emitDivergentLoop(Loop loop, Phase &before) {
    auto counted = dyn_cast<scf::ForOp>(loop.operation());
    const Slot mask = makeSlot(b.getI1Type());
    Slot counter, end;
    if (counted) {
      counter = slots[counted.getInductionVar()] = makeSlot(b.getI64Type());
      end = makeSlot(b.getI64Type());
    }
    const auto moveTo = [&](Value count) {
      store(counter, count);
      return b.less(count, load(end));
    };
    const auto enter = [&] {
      storeAll(loop.inits(), loop->getResults());
      if (counted)
        store(end, get(counted.getUpperBound()));
      store(mask, counted ? moveTo(get(counted.getLowerBound())) : b.boolean(true));
    };
    close(before, loop.operation(), enter, mask);
    b.repeat({}, [&](ValueRange) {
      emitBlock(loop.body(), mask, [&] {
        const Value count = get(counted ? counted.getInductionVar() : loop.condition());
        storeAll(loop.yields(), loop->getResults());
        store(mask, counted ? moveTo(b.add(count, b.integer(1))) : count);
      });
      return Values{isAnySet(mask)};
    });
  }

  Value isAnySet(const Slot &mask) {
    const Type word = b.getI32Type();
    Builder top(start);
    const Value flag = group.localMemory(top, sizeOf(word));
    group.barrier(b);
    b.store(b.zero(word), flag);
    group.barrier(b);
    Phase raise{mask, {}};
    close(raise, nullptr, [&] { b.store(b.integer(1, word), flag); });
    group.barrier(b);
    return b.differ(b.load(word, flag), b.zero(word));
  }

  Builder &b;
  Group &group;
  const IRMapping given;
  IRMapping shared;
  Variation variation;
  bool hasBarrier;
  Value copies;
  /// Memory is allocated before it.
  Operation *start;
  DenseMap<Value, Slot> slots;
  DenseSet<Value> repeatable;
  // Of the phase that is being emitted.
  IRMapping own;
  Value place;
};

} // namespace

LogicalResult emitPhases(Builder &b, func::FuncOp item, Group &group, IRMapping shared) {
  // A thread of the CPU keeps this for up to 1,024 items, on its stack.
  constexpr int64_t mostKept = 2048;
  const int64_t kept = Splitter(b, item, group, std::move(shared)).keptBytes;
  if (kept <= mostKept || constantOf(group.copies(b)) == 1)
    return success();
  Operation *barrier = nullptr;
  holds(item, [&](Operation *op) { return isCallTo(barrier = op, items::barrier); });
  report(barrier,
         "each item keeps " + Twine(kept) + " bytes across its barriers, and may keep " +
             Twine(mostKept),
         "use smaller private arrays, or a view of an array for scratch");
  return failure();
}

} // namespace cotan
