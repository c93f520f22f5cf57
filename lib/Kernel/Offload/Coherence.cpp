// Tells the runtime of each block of memory that the host is about to use, if a GPU may have it.
//
//   for %i { load %p[%i] }   =>   if mirroring { cotan_mirror_touch(%p, reads) }
//                                 for %i { load %p[%i] }
//
// A block stays where it is until the next launch, so one call serves all accesses before that. A
// loop that finds its blocks as it goes gets a second version with the calls inside.
#include "Kernel/Offload/Passes.h"

#include "Analysis/Access.h"
#include "Dialect/Library.h"
#include "Kernel/Offload/Packet.h"

namespace cotan {
namespace {

/// For each block, whether it is written.
using Touches = llvm::MapVector<Value, bool>;

/// Or may make the first array on a GPU.
bool mayLaunch(Operation *op) {
  if (isCallTo(op, "cotan_array_allocate"))
    return true;
  if (op->hasAttr(attr::coherent))
    return !isa<AllocOp>(op);
  // These may use arrays through their own interface, or run the units of a loop.
  auto call = dyn_cast<LLVM::CallOp>(op);
  return isa<func::CallOp>(op) ||
         (call && libraryOf(op) == Library::Unknown &&
          op->getAttr(attr::writes) != ArrayAttr::get(op->getContext(), {}));
}

void moveToTape(AllocOp alloc) {
  Builder b(alloc);
  const Value bytes = alloc.getBytes();
  const bool isWatched =
      alloc->hasAttr(attr::direct) || alloc->getParentOfType<ModuleOp>()->hasAttr(items::forGpus);
  const int64_t flags = (alloc->hasAttr(attr::coherent) ? cotan_tape_certain : 0) |
                        (isWatched ? cotan_tape_watched : 0);
  // On the stack, all iterations would have had the same memory too.
  if (!alloc.getTape())
    b.setInsertionPointToStart(&alloc->getParentOfType<func::FuncOp>().front());
  alloc.replaceAllUsesWith(
      b.call("cotan_mirror_tape", b.pointerType(),
             {alloc.getTape() ? bytes : b.integer(*constantOf(bytes)),
              b.integer(static_cast<int64_t>(alloc.getAlignment())), b.integer(flags)})
          .getResult());
  alloc.erase();
}

class Coherence {
public:
  explicit Coherence(ModuleOp module) : isProgram(module->hasAttr(items::forGpus)) {}

  void visit(Block &block) {
    Touches known;
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
      if (auto alloc = dyn_cast<AllocOp>(op)) {
        note(alloc);
        continue;
      }
      const bool launches = holds(op, mayLaunch);
      if (op->hasAttr(attr::coherent) || isBulk(op)) {
        if (isBulk(op))
          offer(op);
        known.clear();
        continue;
      }
      const Touches touches = touchesOf(op);
      if (op->getNumRegions() > 0 && (launches || !Loop(op)))
        visitInside(op);
      else if (llvm::any_of(touches, [&](auto each) { return isDefinedIn(each.first, op); }))
        visitInside(isProgram ? op : addVersion(op));
      else
        emitTouches(op, touches, known);
      if (launches || holds(op, isBulk))
        known.clear();
    }
  }

  SmallVector<AllocOp> allocs;

private:
  static bool isBulk(Operation *op) { return isa<CopyOp, FillOp>(op); }

  static bool mayBeMirrored(AllocOp alloc) {
    return alloc.getTape() || alloc->hasAttr(attr::coherent) ||
           (alloc->getParentOfType<ModuleOp>()->hasAttr(items::forGpus) &&
            constantOf(alloc.getBytes()) && escapes(alloc));
  }

  void note(AllocOp alloc) {
    if (!mayBeMirrored(alloc))
      return;
    allocs.push_back(alloc);
    if (Builder b(alloc->getNextNode()); alloc.getZeroed())
      offer(FillOp::create(b, alloc, b.zero(b.getI8Type()), alloc.getBytes(), /*inert=*/true,
                           nullptr));
  }

  /// `scope` has no launch, so its own tapes are the host's.
  static bool mayBeMirrored(Value base, Operation *scope) {
    if (auto alloc = base.getDefiningOp<AllocOp>())
      return mayBeMirrored(alloc) && !isDefinedIn(base, scope);
    // The elements of an array have no address that a user could pass.
    const auto argument = dyn_cast<BlockArgument>(base);
    if (Operation *owner = argument ? argument.getOwner()->getParentOp() : nullptr)
      return !owner->hasAttr(attr::entry) ||
             owner->getParentOfType<ModuleOp>()->hasAttr(items::forGpus);
    return !base.getDefiningOp<LLVM::AddressOfOp>();
  }

  Touches touchesOf(Operation *scope) const {
    Touches touches;
    scope->walk([&](Operation *op) {
      const auto add = [&](Value pointer, bool writes) {
        if (isa<LLVM::LLVMPointerType>(pointer.getType()) && mayBeMirrored(baseOf(pointer), scope))
          touches[baseOf(pointer)] |= writes;
      };
      // No GPU writes a pointer that the host reads.
      if (auto load = dyn_cast<LLVM::LoadOp>(op);
          load && load.getType() != load.getAddr().getType())
        add(load.getAddr(), false);
      if (isa<LLVM::StoreOp, AccumulateOp, CopyOp>(op))
        add(op->getOperand(1), !isa<CopyOp>(op));
      if (isBulk(op) || isa<LLVM::AtomicRMWOp, LLVM::AtomicCmpXchgOp>(op))
        add(op->getOperand(0), true);
      if (isProgram && isa<LLVM::CallOp>(op))
        for (const Value operand : op->getOperands())
          add(operand, true);
    });
    return touches;
  }

  static void emitTouches(Operation *op, Touches touches, Touches &known) {
    touches.remove_if(
        [&](auto each) { return known.contains(each.first) && known[each.first] >= each.second; });
    if (touches.empty())
      return;
    Builder b(op);
    b.when(emitIsMirroring(b), [&] {
      for (const auto [base, writes] : touches) {
        b.call("cotan_mirror_touch", {}, {base, b.integer(writes)});
        known[base] = writes;
      }
    });
  }

  /// Lets the runtime copy or fill on the GPU.
  void offer(Operation *op) const {
    if (touchesOf(op).empty())
      return;
    Builder b(op);
    const Values isDone = b.when(emitIsMirroring(b), b.getI64Type(), [&] {
      Values operands(op->getOperands());
      if (isa<FillOp>(op))
        operands[1] = arith::ExtUIOp::create(b, b.getI64Type(), operands[1]);
      return Values{b.call(isa<FillOp>(op) ? "cotan_mirror_fill" : "cotan_mirror_copy",
                           b.getI64Type(), operands)
                        .getResult()};
    });
    b.when(b.compare(arith::CmpIPredicate::eq, isDone[0], b.integer(0)),
           [&] { op->moveBefore(b.getBlock(), b.getInsertionPoint()); });
  }

  /// Returns the version for when memory is mirrored.
  static Operation *addVersion(Operation *loop) {
    for (Operation *outer = loop; outer; outer = outer->getParentOp())
      if (outer->hasAttr(attr::fallback))
        return loop;
    Builder b(loop);
    Operation *copy = nullptr;
    auto choice = b.branch(
        emitIsMirroring(b), loop->getResultTypes(),
        [&] { return Values((copy = b.clone(*loop))->getResults()); }, [] { return Values(); });
    loop->replaceAllUsesWith(choice);
    loop->moveBefore(choice.elseYield());
    choice.elseYield()->setOperands(loop->getResults());
    copy->setAttr(attr::fallback, b.getUnitAttr());
    return copy;
  }

  void visitInside(Operation *op) {
    if (!holds(op, mayLaunch)) {
      op->removeAttr(attr::threads);
      op->removeAttr(attr::independent);
    }
    for (Region &region : op->getRegions())
      for (Block &block : region)
        visit(block);
  }

  bool isProgram;
};

} // namespace

Value emitIsMirroring(Builder &b) {
  constexpr StringLiteral name = "cotan_mirror_count";
  auto module = b.getBlock()->getParentOp()->getParentOfType<ModuleOp>();
  if (Builder top(b.getLoc(), module.getBody()); !module.lookupSymbol(name))
    LLVM::GlobalOp::create(top, b.getI64Type(), /*isConstant=*/false, LLVM::Linkage::External, name,
                           Attribute(), /*alignment=*/8);
  const Value count =
      b.load(b.getI64Type(), LLVM::AddressOfOp::create(b, b.pointerType(), name), {}, 8);
  count.getDefiningOp<LLVM::LoadOp>().setOrdering(LLVM::AtomicOrdering::monotonic);
  return b.differ(count, b.integer(0));
}

LogicalResult keepCoherent(ModuleOp module) {
  if (!module->hasAttr(items::usesArrays) && !module->hasAttr(items::forGpus))
    return success();
  Coherence coherence(module);
  for (auto function : llvm::to_vector(module.getOps<func::FuncOp>()))
    coherence.visit(function.front());
  llvm::for_each(coherence.allocs, moveToTape);
  return success();
}

} // namespace cotan
