// Plans the tape from the inside out.
//
// Restores are first replaced by the values that they stand for, so for a while the reverse sweep
// uses values that do not dominate it. Each pair of blocks then ends such uses of its own values:
// it saves some, and starts the reverse block with a copy of what computes the rest. That leaves
// uses of values from enclosing blocks, until those in which both sweeps run are reached.
#include "AutoDiff/Passes.h"

#include "Analysis/Access.h"
#include "Analysis/Slice.h"
#include "AutoDiff/Tape/Checkpoint/Checkpoint.h"
#include "AutoDiff/Tape/Gathers.h"
#include "AutoDiff/Tape/Intact.h"
#include "AutoDiff/Tape/Snapshot.h"
#include "AutoDiff/Tape/Storage.h"
#include "Transforms/Loops/Passes.h"
#include "Transforms/Report.h"

namespace cotan {
namespace {

/// Tapes up to this size that stay within one block are put on the stack.
constexpr int64_t largestOnStack = 16384;
constexpr StringLiteral recomputed = "recomputed";

bool hasRole(Operation *op, StringRef role) {
  auto own = op->getAttrOfType<StringAttr>(attr::role);
  return own && own == role;
}

SmallVector<OpOperand *> usesAcross(Block &forward, Block &reverse) {
  SmallVector<OpOperand *> uses;
  reverse.walk([&](Operation *op) {
    for (OpOperand &use : op->getOpOperands())
      if (use.get().getParentBlock() == &forward)
        uses.push_back(&use);
  });
  return uses;
}

SetVector<Value> neededBy(Block &reverse, Block &forward) {
  SetVector<Value> needed;
  for (OpOperand *use : usesAcross(forward, reverse))
    needed.insert(use->get());
  return needed;
}

/// Whether nothing but branches lies between `forward` and a block in which it precedes `reverse`.
bool staysInRegisters(Operation *forward, Operation *reverse) {
  for (; isa<scf::IfOp>(forward);
       forward = forward->getParentOp(), reverse = reverse->getParentOp())
    if (forward->getBlock() == reverse->getBlock())
      return forward->isBeforeInBlock(reverse);
  return false;
}

int64_t savedBytes(const Transfer &transfer) {
  int64_t bytes = 0;
  for (const Value value : transfer.saved)
    bytes += tapeSizeOf(value.getType());
  return bytes;
}

class Planner {
public:
  PlannedPair plan(Operation *forward, Operation *reverse) {
    SmallVector<Transfer, 2> transfers;
    SmallVector<SetVector<Value>, 2> needs;
    for (auto [from, to] : llvm::zip(forward->getRegions(), reverse->getRegions())) {
      if (from.empty() || to.empty())
        continue;
      const SetVector<Value> &needed = needs.emplace_back(neededBy(to.front(), from.front()));
      transfers.push_back({&from.front(),
                           &to.front(),
                           chooseSaved(from.front(), needed.getArrayRef(), held,
                                       staysInRegisters(forward, reverse)),
                           {},
                           &to.front().front()});
    }
    llvm::for_each(transfers, keepSavedMemory);
    const bool isLoop = bool(Loop(forward));
    emitStorage(forward, reverse, transfers, held);
    for (auto [transfer, needed] : llvm::zip_equal(transfers, needs)) {
      Slice slice(transfer.forward, [&](Value value) { return transfer.saved.contains(value); });
      for (const Value value : needed)
        slice.add(value);
      replay(transfer, slice);
      if (isLoop)
        explain(transfer);
    }
    const Transfer &first = transfers.front();
    return {first.forward->getParentOp(), first.reverse->getParentOp(), savedBytes(first)};
  }

  HeldBytes &heldBytes() { return held; }

  /// Whether the reverse sweep reads any of `places` again.
  bool rereads(ArrayAttr places) const {
    return llvm::any_of(reread, [&](ArrayAttr other) { return mayAlias(places, other); });
  }

private:
  static void keepSavedMemory(const Transfer &transfer) {
    for (const Value value : transfer.saved)
      if (auto alloc = value.getDefiningOp<AllocOp>(); alloc && !escapes(alloc)) {
        alloc.setTape(true);
        alloc->setAttr(attr::direct, UnitAttr::get(alloc.getContext()));
      }
  }

  void replay(Transfer &transfer, const Slice &slice) {
    Builder b(transfer.start);
    Operation *last = transfer.start->getPrevNode();
    slice.clone(b, transfer.restored);
    for (OpOperand *use : usesAcross(*transfer.forward, *transfer.reverse))
      use->set(transfer.restored.lookup(use->get()));
    for (Operation *op = last ? last->getNextNode() : &transfer.reverse->front();
         op != transfer.start; op = op->getNextNode())
      op->walk([&](Operation *copy) {
        copy->removeAttr(attr::forward);
        if (Loop(copy))
          copy->setAttr(attr::role, b.getStringAttr(recomputed));
        if (isa<LLVM::LoadOp>(copy))
          reread.insert(accessOf(copy).places);
      });
  }

  void explain(const Transfer &transfer) const {
    std::string text;
    llvm::raw_string_ostream out(text);
    if (transfer.saved.empty())
      out << "saves nothing";
    else
      out << "saves " << savedBytes(transfer) << " bytes per iteration (";
    llvm::interleaveComma(transfer.saved, out, [&](Value value) {
      if (held.contains(value))
        out << "an inner tape";
      else if (value.getDefiningOp<AllocOp>())
        out << "a local array";
      else if (isa<LLVM::LLVMPointerType>(value.getType()))
        out << "a pointer";
      else
        out << value.getType();
      if (auto place = value.getLoc()->findInstanceOf<FileLineColLoc>();
          place && place.getLine() != 0)
        out << " from line " << place.getLine();
    });
    out << (transfer.saved.empty() ? "" : ")");
    Operation *reverse = transfer.reverse->getParentOp();
    const auto isReplayed = [&](Operation *op) {
      return hasRole(op, recomputed) && enclosingLoop(op).operation() == reverse;
    };
    if (holds(reverse, isReplayed))
      out << ", and recomputes its inner loops";
    remarkOn(reverse, text);
  }

  HeldBytes held;
  SetVector<ArrayAttr> reread;
};

/// Memory whose address escapes may be used by the reverse sweep in ways that the planner cannot
/// follow, so it must outlive its scope.
void keepEscapedMemory(ModuleOp module) {
  module.walk([&](AllocOp alloc) {
    const Loop loop = enclosingLoop(alloc);
    if (isInForwardSweep(alloc) && (!loop || loop->hasAttr(attr::forward)) && escapes(alloc))
      alloc.setTape(true);
  });
}

bool takesFromTape(Operation *loop, SymbolTable &symbols) {
  return holds(loop, [&](Operation *op) {
    auto alloc = dyn_cast<AllocOp>(op);
    auto call = dyn_cast<func::CallOp>(op);
    return (alloc && alloc.getTape()) ||
           (call && symbols.lookup(call.getCallee())->hasAttr(attr::forward));
  });
}

void limitLifetimes(ModuleOp module, const Planner &planner) {
  module.walk([&](AllocOp alloc) {
    if (constantOf(alloc.getBytes()).value_or(INT64_MAX) <= largestOnStack && !escapes(alloc))
      alloc.setTape(false);
  });
  SmallVector<Attribute> readByRules;
  module.walk([&](LLVM::CallOp call) {
    if (call->hasAttr(attr::thunk) && call->hasAttr(attr::adjoint))
      readByRules.push_back(call->getAttr(attr::reads));
  });
  const ArrayAttr rulePlaces = unionOfPlaces(module.getContext(), readByRules);
  module.walk([&](FreeOp free) {
    if (!free->hasAttr(attr::adjoint) &&
        !mayAlias(rulePlaces, free->getAttrOfType<ArrayAttr>(attr::object)) &&
        !planner.rereads(free->getAttrOfType<ArrayAttr>(attr::object)))
      free.setDeferred(false);
  });
  SymbolTable symbols(module);
  module.walk([&](scf::ForOp loop) {
    // The tape of a recomputed loop is for the code after it.
    if (!loop->hasAttr(attr::forward) && !isInForwardSweep(loop) && !hasRole(loop, recomputed) &&
        !loop->hasAttr(attr::keepsTape) && takesFromTape(loop, symbols))
      loop->setAttr(attr::scoped, UnitAttr::get(module.getContext()));
  });
}

} // namespace

LogicalResult planTape(ModuleOp module) {
  bypassSaves(module, [](SaveOp) { return true; });
  const Pairs pairs(module);
  keepEscapedMemory(module);
  markIntactLoads(module, pairs);
  takeSnapshots(module, pairs);
  SmallVector<Operation *> innermostFirst;
  module.walk([&](Operation *op) {
    if (pairs.reverseOf(op))
      innermostFirst.push_back(op);
    else if (isa<scf::ForOp>(op) && op->hasAttr(attr::orderFree) && !op->hasAttr(attr::forward) &&
             !op->hasAttr(attr::reverse) && !hasRole(op, "tangent"))
      remarkOn(op, "saves nothing");
  });
  Planner planner;
  Checkpoints checkpoints(module, pairs);
  for (Operation *forward : innermostFirst) {
    Operation *reverse = pairs.reverseOf(forward);
    if (auto loop = dyn_cast<scf::ForOp>(forward))
      copyGatheredArrays(loop, neededBy(Loop(reverse).body(), *loop.getBody()).getArrayRef(),
                         planner.heldBytes());
    checkpoints.plan(forward, reverse, planner.heldBytes(),
                     [&] { return planner.plan(forward, reverse); });
  }
  limitLifetimes(module, planner);
  checkpoints.insertHooks();
  module.walk([](Operation *op) {
    for (const StringRef name :
         {attr::forward, attr::reverse, attr::apart, attr::intact, attr::update, attr::orderFree})
      op->removeAttr(name);
  });
  return success();
}

} // namespace cotan
