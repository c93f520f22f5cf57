// Makes the code of a loop do the same when it is replayed as when it was logged, and nothing
// twice.
//
//   %r = call @rand()   =>   %r = if replaying { load cotan_loop_log() }
//                                 else { %v = call @rand(); if logging { store %v, cotan_loop_log()
//                                 } }
//
// Allocations and frees go through the runtime in the same way. A replay runs the same code on the
// same memory, so it comes to the same hooks in the same order, once the threads of a team that has
// any take turns. They keep their blocks of iterations, so sums come out as they would have.
#include "AutoDiff/Tape/Checkpoint/Hooks.h"

#include "Analysis/Messages.h"
#include "AutoDiff/Tape/Checkpoint/Touches.h"
#include "AutoDiff/Tape/Choose.h"
#include "Dialect/Concurrency.h"
#include "Dialect/Library.h"
#include "runtime/abi.h"

namespace cotan {
namespace {

ArrayAttr runtimePlaces(Builder &b) { return wholeObject(b.getContext(), RuntimeObject); }

Values moveHere(Builder &b, Operation *op) {
  op->moveBefore(b.getBlock(), b.getInsertionPoint());
  return Values(op->getResults());
}

/// Redirects the uses of `op` that are outside `branch`, which holds it.
void replaceOutside(Operation *op, scf::IfOp branch) {
  op->replaceUsesWithIf(branch.getResults(),
                        [&](OpOperand &use) { return !branch->isAncestor(use.getOwner()); });
}

template <class Op>
bool isSpecial(Operation *op) {
  auto access = dyn_cast<Op>(op);
  return access &&
         (access.getVolatile_() || access.getOrdering() != LLVM::AtomicOrdering::not_atomic);
}

bool isAtomicUpdate(Operation *op) { return isa<LLVM::AtomicRMWOp, LLVM::AtomicCmpXchgOp>(op); }

/// What must happen only once, in the code that some units run.
class Effects {
public:
  Effects(ArrayRef<Operation *> functions, SetVector<Operation *> regions)
      : buffers(functions), regions(std::move(regions)) {
    for (Operation *function : functions)
      function->walk([&](Operation *op) {
        if (isa<LLVM::LoadOp, CopyOp>(op) && !isSpecial<LLVM::LoadOp>(op))
          plainReads.insert(op->getAttrOfType<ArrayAttr>(attr::reads));
      });
  }

  bool include(Operation *op) const {
    if (op->hasAttr(attr::messenger))
      return false;
    if (isOpaqueCall(op) || isCallTo(op, "cotan_shadows_add") ||
        isCallTo(op, "cotan_shadows_remove"))
      return true;
    // The threads of a region take turns, so its calls to OpenMP come out the same again.
    if (libraryOf(op) == Library::ThreadBound &&
        (regions.contains(op->getParentOfType<func::FuncOp>()) ||
         llvm::any_of(op->getOperands(), [](Value v) { return v.getDefiningOp<AllocOp>(); })))
      return false;
    // The front end's markers are no calls in the end.
    if (auto call = dyn_cast<LLVM::CallOp>(op))
      return !call.getCallee().value_or("").starts_with("cotan.") &&
             llvm::is_contained({Library::Inert, Library::ThreadBound, Library::ReadOnly},
                                libraryOf(op));
    if (isa<LLVM::LoadOp>(op))
      return isSpecial<LLVM::LoadOp>(op) || buffers.areReadBy(op);
    // Other threads may see these, so they are repeated only where a plain load depends on it.
    return (isAtomicUpdate(op) || isSpecial<LLVM::StoreOp>(op)) &&
           llvm::none_of(plainReads, [&](ArrayAttr places) {
             return mayAlias(places, op->getAttrOfType<ArrayAttr>(attr::writes));
           });
  }

private:
  Buffers buffers;
  SetVector<Operation *> regions;
  SetVector<ArrayAttr> plainReads;
};

void runOnce(Operation *op, Mode &mode) {
  if (op->use_empty())
    return guard(op, [&](Builder &b) { return mode.isNot(b, cotan_replaying); });
  Builder b(op);
  const Value result = op->getResult(0);
  const auto slot = [&] {
    return callHook(b, "cotan_loop_log", b.pointerType(), b.integer(tapeSizeOf(result.getType())))
        .getResult();
  };
  const auto recall = [&] { return Values{b.load(result.getType(), slot(), runtimePlaces(b), 1)}; };
  const auto run = [&] {
    moveHere(b, op);
    b.when(mode.is(b, cotan_logging), [&] { b.store(result, slot(), runtimePlaces(b), 1); });
    return Values{result};
  };
  replaceOutside(op, b.branch(mode.is(b, cotan_replaying), result.getType(), recall, run));
}

int64_t flagsOf(LLVM::CallOp allocation, const SetVector<ArrayAttr> &deferred) {
  if (llvm::any_of(allocation->getUsers(),
                   [](Operation *user) { return isCallTo(user, "cotan_check_shadow"); }))
    return cotan_block_shadow | cotan_block_held;
  const bool isHeld = llvm::any_of(deferred, [&](ArrayAttr places) {
    return mayAlias(places, allocation->getAttrOfType<ArrayAttr>(attr::object));
  });
  return (isHeld ? cotan_block_held : 0) | (givesZeros(allocation) ? cotan_block_zeroed : 0);
}

void logAllocation(LLVM::CallOp call, int64_t number, int64_t flags, Mode &mode) {
  Builder b(call);
  const Type pointer = b.pointerType();
  const Value site = b.integer(number);
  Value bytes = b.integer(1);
  for (const int32_t index : call->getAttrOfType<DenseI32ArrayAttr>(attr::size).asArrayRef())
    bytes = b.mul(call.getOperand(index), bytes);
  const Value old =
      b.when(mode.isNot(b, cotan_taping), pointer, [&] {
         return Values{callHook(b, "cotan_loop_reuse", pointer, {site, bytes}).getResult()};
       }).front();
  const auto allocate = [&] {
    moveHere(b, call);
    callHook(b, "cotan_loop_allocated", {}, {call.getResult(), site, bytes, b.integer(flags)});
    return Values{call.getResult()};
  };
  replaceOutside(
      call,
      b.branch(b.differ(old, b.zero(pointer)), pointer, [&] { return Values{old}; }, allocate));
}

void offerFree(FreeOp free) {
  guard(free, [&](Builder &b) {
    Values arguments{LLVM::AddressOfOp::create(b, b.pointerType(), free.getCallee())};
    llvm::append_range(arguments, free->getOperands());
    arguments.resize(4, b.integer(0));
    arguments.push_back(b.integer(free.getDeferred()));
    return b.compare(arith::CmpIPredicate::eq,
                     callHook(b, "cotan_loop_takes_free", b.getI64Type(), arguments).getResult(),
                     b.integer(0));
  });
}

/// Returns the accesses whose memory the runtime must be able to restore.
SmallVector<Access> logEffects(func::FuncOp function, const Effects &effects,
                               const SetVector<ArrayAttr> &deferred, int64_t &sites, Mode &mode) {
  SmallVector<Operation *> once, allocations, fills;
  SmallVector<Access> accesses;
  function.walk([&](Operation *op) {
    if (effects.include(op))
      once.push_back(op);
    else if (libraryOf(op) == Library::Allocate)
      allocations.push_back(op);
    else if (isShadowFill(op))
      fills.push_back(op);
    else if (isAtomicUpdate(op))
      accesses.push_back(accessOf(op));
    else if (isa<LLVM::LoadOp, LLVM::StoreOp, AccumulateOp, CopyOp, FillOp>(op))
      llvm::append_range(accesses, accessesOf(op));
  });
  for (Operation *op : once)
    runOnce(op, mode);
  for (Operation *op : allocations)
    logAllocation(cast<LLVM::CallOp>(op), sites++, flagsOf(cast<LLVM::CallOp>(op), deferred), mode);
  for (Operation *op : fills)
    guard(op, [&](Builder &b) { return mode.isNot(b, cotan_replaying); });
  // An address that was one of those results is now that of its branch.
  for (Access &access : accesses)
    access.address = access.op->getOperand(isa<LLVM::StoreOp, AccumulateOp>(access.op) ||
                                           (isa<CopyOp>(access.op) && access.kind == Access::Read));
  return accesses;
}

void orderTeams(func::FuncOp function, const Calls &calls, Mode &mode) {
  function.walk<WalkOrder::PreOrder>([&](scf::ForOp loop) {
    if (!loop->hasAttr(attr::threads))
      return WalkResult::advance();
    int64_t order = 0;
    calls.walk(loop.getOperation(), [&](Operation *op) {
      auto call = dyn_cast<LLVM::CallOp>(op);
      const StringRef callee = call ? call.getCallee().value_or("") : "";
      // Threads that add to shared memory do so in any order, or wait for each other.
      if (isa<AccumulateOp>(op))
        order = cotan_team_alone;
      else if (callee.starts_with("cotan_loop_"))
        order = std::max(order, cotan_team_in_turn);
    });
    if (order != 0) {
      Builder b(loop);
      b.when(mode.isNot(b, cotan_taping),
             [&] { callHook(b, "cotan_loop_order_team", {}, b.integer(order)); });
    }
    return WalkResult::skip();
  });
}

/// A replay needs the blocks that it touches, even if the reverse sweep itself does not.
void offerFrees(ModuleOp module, const SetVector<Operation *> &reached) {
  SetVector<ArrayAttr> touched;
  for (Operation *function : reached)
    function->walk([&](Operation *op) {
      if (libraryOf(op) == Library::Allocate)
        touched.insert(op->getAttrOfType<ArrayAttr>(attr::object));
      else if (op->hasAttr(attr::messenger) ||
               (op->getNumRegions() == 0 && !isa<LLVM::CallOp, func::CallOp>(op)))
        for (const Access &access : accessesOf(op))
          touched.insert(access.places);
    });
  SmallVector<FreeOp> frees;
  module.walk([&](FreeOp free) {
    auto object = free->getAttrOfType<ArrayAttr>(attr::object);
    if (free.getDeferred() || reached.contains(free->getParentOfType<func::FuncOp>()) ||
        llvm::any_of(touched, [&](ArrayAttr places) { return mayAlias(places, object); }))
      frees.push_back(free);
  });
  llvm::for_each(frees, offerFree);
}

} // namespace

LLVM::CallOp callHook(Builder &b, StringRef name, Type result, ValueRange arguments) {
  LLVM::CallOp call = b.call(name, result, arguments);
  for (const StringRef effect : {attr::reads, attr::writes})
    call->setAttr(effect, runtimePlaces(b));
  call.setNoUnwind(true);
  return call;
}

Value Mode::test(Builder &b, arith::CmpIPredicate predicate, int64_t value) {
  if (!mode) {
    Builder entry(&function.front().front());
    LLVM::CallOp call = callHook(entry, "cotan_loop_mode", b.getI64Type(), {});
    // This lets LLVM take the call out of a loop that it inlines the function into.
    const auto none = LLVM::ModRefInfo::NoModRef;
    call.setMemoryEffectsAttr(LLVM::MemoryEffectsAttr::get(
        b.getContext(), none, none, /*inaccessibleMem=*/LLVM::ModRefInfo::Ref, none, none, none));
    call.setWillReturn(true);
    mode = call.getResult();
  }
  return b.compare(predicate, mode, b.integer(value));
}

void guard(Operation *op, function_ref<Value(Builder &)> condition) {
  Builder b(op);
  b.when(condition(b), [&] { moveHere(b, op); });
}

void insertLoopHooks(ModuleOp module, ArrayRef<std::pair<func::FuncOp, Replay>> units,
                     const Calls &calls) {
  SetVector<Operation *> reached;
  DenseMap<Operation *, SmallVector<Attribute>> writtenLater;
  DenseSet<Operation *> unitFunctions;
  for (const auto &[unit, replay] : units) {
    unitFunctions.insert(unit);
    for (Operation *function : calls.reachedFrom(&*unit)) {
      reached.insert(function);
      writtenLater[function].push_back(replay.writtenLater);
    }
  }
  SetVector<ArrayAttr> deferred;
  module.walk([&](FreeOp free) {
    if (free.getDeferred())
      deferred.insert(free->getAttrOfType<ArrayAttr>(attr::object));
  });
  const Effects effects(reached.getArrayRef(), calls.reachedFrom(launchesIn(module, Launch::Team)));
  offerFrees(module, reached);
  const DenseSet<Attribute> reused = findReusedShadows(module);
  int64_t sites = 0;
  SmallVector<Mode> modes;
  for (Operation *op : reached) {
    auto function = cast<func::FuncOp>(op);
    Mode &mode = modes.emplace_back(function, unitFunctions.contains(op));
    insertTouches(function, logEffects(function, effects, deferred, sites, mode),
                  unionOfPlaces(module.getContext(), writtenLater[op]), reused, calls, mode);
  }
  for (auto [function, mode] : llvm::zip_equal(reached, modes))
    orderTeams(cast<func::FuncOp>(function), calls, mode);
}

} // namespace cotan
