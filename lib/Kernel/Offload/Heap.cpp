// Takes the tapes that items allocate from the heap of their device.
//
//   %p = cotan.alloc tape %n; B   =>   %p = heap + atomic add(heap.top, %n), or set heap.is_full
//                                      if !heap.is_full { B }
//
// Once the heap is full, nothing that follows an allocation runs, so no item uses memory that it
// has not got. The runtime then undoes the launch, and runs it again.
#include "Kernel/Offload/Passes.h"

#include "Dialect/Loop.h"
#include "Kernel/Offload/Packet.h"

namespace cotan {
namespace {

constexpr int64_t unit = sizeof(cotan_heap_header);

bool allocates(Operation *root) {
  return holds(root, [](Operation *op) { return isa<AllocOp>(op) && cast<AllocOp>(op).getTape(); });
}

Value flagOf(Builder &b, const Packet &packet) {
  return b.offset(packet.heap(b), offsetof(cotan_heap_header, is_full));
}

/// Skips the ops from `first` to the end of its block, which then yields zeros.
void guardFrom(Operation *first, const Packet &packet) {
  Block *block = first->getBlock();
  Operation *end = block->getTerminator();
  if (first == end && !isa<scf::ConditionOp>(end))
    return;
  Builder b(first);
  auto flag = b.load(b.getI32Type(), flagOf(b, packet)).getDefiningOp<LLVM::LoadOp>();
  // One item reads it for its whole group.
  flag.setVolatile_(true);
  const Value hasRoom = b.compare(arith::CmpIPredicate::eq, flag, b.zero(b.getI32Type()));
  end->setOperands(b.when(hasRoom, llvm::to_vector(end->getOperandTypes()), [&] {
    b.getBlock()->getOperations().splice(b.getInsertionPoint(), block->getOperations(),
                                         first->getIterator(), end->getIterator());
    return Values(end->getOperands());
  }));
}

void guard(Block &block, const Packet &packet) {
  // The first op after the one at hand that might use its memory.
  Operation *next = block.getTerminator();
  bool anyAllocates = false;
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(llvm::reverse(block)))) {
    if (allocates(op)) {
      anyAllocates = true;
      if (next)
        guardFrom(std::exchange(next, nullptr), packet);
      for (Region &region : op->getRegions())
        for (Block &inner : region)
          guard(inner, packet);
    }
    if (op->getNumRegions() > 0 || (!isMemoryEffectFree(op) && !isa<AllocOp>(op)))
      next = op;
  }
  // What a loop carries on from an iteration that was cut short means nothing.
  if (Operation *parent = block.getParentOp(); anyAllocates && Loop(parent) && !isItemLoop(parent))
    guardFrom(&block.front(), packet);
}

void lower(AllocOp alloc, const Packet &packet) {
  Builder b(alloc);
  const Type word = b.getI32Type();
  const Value capacity = packet.heapBytes(b), size = b.integer(unit);
  const Value units = arith::ShRUIOp::create(
      b, b.add(b.min(alloc.getBytes(), capacity), b.integer(unit - 1)), b.integer(4));
  const Value top =
      arith::ExtUIOp::create(b, b.getI64Type(),
                             LLVM::AtomicRMWOp::create(b, LLVM::AtomicBinOp::add, packet.heap(b),
                                                       arith::TruncIOp::create(b, word, units),
                                                       LLVM::AtomicOrdering::monotonic));
  b.when(b.less(capacity, b.mul(b.add(top, units), size)),
         [&] { b.store(b.integer(1, word), flagOf(b, packet)); });
  alloc.replaceAllUsesWith(b.offset(packet.heap(b), b.mul(top, size)));
  alloc.erase();
}

} // namespace

LogicalResult allocateOnHeap(ModuleOp module) {
  for (auto item : module.getOps<func::FuncOp>()) {
    guard(item.front(), Packet::of(item));
    item.walk([&](AllocOp alloc) {
      if (alloc.getTape())
        lower(alloc, Packet::of(item));
    });
  }
  return success();
}

} // namespace cotan
