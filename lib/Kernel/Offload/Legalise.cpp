// Rewrites what means something else in an item than it did in the host's loop.
//
//   store %tape, %p   =>   store %tape - heap, %p    since the heap may move
//   icmp %p, %q       =>   icmp host(%p), host(%q)   since an array may be bound twice
//
// An atomic addition of halves becomes a loop.
#include "Kernel/Offload/Passes.h"

#include "Analysis/Access.h"
#include "Kernel/Offload/Packet.h"
#include "runtime/device/control.h"

namespace cotan {
namespace {

bool isPointer(Value value) { return isa<LLVM::LLVMPointerType>(value.getType()); }

/// Whether it may be in memory that ends with the group, where a pointer can stay as it is.
bool isTransient(Value pointer, DenseSet<Value> &seen) {
  Value base = baseOf(pointer);
  if (!seen.insert(base).second)
    return false;
  Operation *op = base.getDefiningOp();
  if (isa_and_present<AllocOp>(op) || (op && isCallTo(op, items::localMemory)))
    return true;
  Values sources;
  if (const Loop loop(op ? op : base.getParentBlock()->getParentOp()); loop) {
    const unsigned index = op ? cast<OpResult>(base).getResultNumber()
                              : llvm::find(loop.arguments(), base) - loop.arguments().begin();
    sources = {loop.inits()[index], loop.yields()[index]};
  } else if (isa_and_present<scf::IfOp>(op)) {
    for (Region &region : op->getRegions())
      sources.push_back(yieldsOf(region.front())[cast<OpResult>(base).getResultNumber()]);
  } else if (isa_and_present<arith::SelectOp>(op)) {
    sources = op->getOperands().drop_front();
  }
  return llvm::any_of(sources, [&](Value source) { return isTransient(source, seen); });
}

bool isTransient(Value pointer) {
  DenseSet<Value> seen;
  return isTransient(pointer, seen);
}

Value isBelow(Builder &b, Value offset, Value bytes) {
  return b.compare(arith::CmpIPredicate::ult, offset, bytes);
}

/// Gives 0 unless `offset` is in the heap.
Value checked(Builder &b, Value offset, Value bytes) {
  const Value isInside = b.compare(arith::CmpIPredicate::ule, offset, bytes);
  b.when(b.negate(isInside),
         [&] { b.call(items::fault, {}, b.integer(gpu::StrayPointer, b.getI32Type())); });
  return b.select(isInside, offset, b.integer(0));
}

void encode(LLVM::StoreOp store, const Packet &packet, bool hasHeap) {
  Builder b(store);
  const Value address = b.addressAsInteger(store.getValue());
  const Value offset = hasHeap
                           ? b.select(b.differ(address, b.integer(0)),
                                      b.sub(address, b.addressAsInteger(packet.heap(b))), address)
                           : address;
  store.getValueMutable().assign(checked(b, offset, hasHeap ? packet.heapBytes(b) : b.integer(0)));
}

void decode(LLVM::LoadOp load, const Packet &packet) {
  Builder b(load);
  const Value offset = checked(b, b.load(b.getI64Type(), load.getAddr()), packet.heapBytes(b));
  load.replaceAllUsesWith(b.select(b.differ(offset, b.integer(0)), b.offset(packet.heap(b), offset),
                                   b.zero(b.pointerType())));
  load.erase();
}

Value addressOnHost(Builder &b, Value pointer, const Packet &packet) {
  const Value own = b.addressAsInteger(pointer);
  Value address = own;
  for (const int64_t i : llvm::seq(packet.arrays)) {
    const Value offset = b.sub(own, b.addressAsInteger(packet.block(b, i)));
    const Value start = packet.place(b, i, offsetof(cotan_place, address));
    const Value bytes = b.add(packet.place(b, i, offsetof(cotan_place, bytes)), b.integer(1));
    address = b.select(b.both(isBelow(b, offset, bytes), b.differ(start, b.integer(0))),
                       b.add(start, offset), address);
  }
  return address;
}

void compareOnHost(Operation *op, const Packet &packet) {
  Builder b(op);
  Value result = addressOnHost(b, op->getOperand(0), packet);
  if (auto test = dyn_cast<LLVM::ICmpOp>(op))
    result = b.compare(*arith::symbolizeCmpIPredicate(stringifyICmpPredicate(test.getPredicate())),
                       result, addressOnHost(b, op->getOperand(1), packet));
  else if (op->getResult(0).getType() != result.getType())
    result = arith::TruncIOp::create(b, op->getResult(0).getType(), result);
  op->getResult(0).replaceAllUsesWith(result);
  op->erase();
}

/// No GPU has atomics on 16 bits, so this swaps the word around them.
void accumulateHalf(AccumulateOp op) {
  Builder b(op);
  const Type word = b.getI32Type(), bits = b.getI16Type();
  const Value value = op.getValue();
  const Value within = arith::AndIOp::create(b, b.addressAsInteger(op.getAddress()), b.integer(2));
  const Value address = b.offset(op.getAddress(), b.sub(b.integer(0), within));
  const Value shift = arith::TruncIOp::create(b, word, b.mul(within, b.integer(8)));
  b.when(b.isNonzero(value), [&] {
    b.repeat(b.load(word, address), [&](ValueRange old) {
      const Value piece =
          arith::TruncIOp::create(b, bits, arith::ShRUIOp::create(b, old[0], shift));
      const Value sum = arith::BitcastOp::create(
          b, bits,
          arith::AddFOp::create(b, arith::BitcastOp::create(b, value.getType(), piece), value));
      const Value change = arith::ShLIOp::create(
          b, arith::ExtUIOp::create(b, word, arith::XOrIOp::create(b, piece, sum)), shift);
      constexpr auto relaxed = LLVM::AtomicOrdering::monotonic;
      const Value outcome = LLVM::AtomicCmpXchgOp::create(
          b, address, old[0], arith::XOrIOp::create(b, old[0], change), relaxed, relaxed);
      return Values{b.negate(LLVM::ExtractValueOp::create(b, outcome, 1)),
                    LLVM::ExtractValueOp::create(b, outcome, 0)};
    });
  });
  op.erase();
}

void legalise(Operation *op, func::FuncOp item) {
  const Packet packet = Packet::of(item);
  const auto number = [&](StringRef name) {
    return item->getAttrOfType<IntegerAttr>(name).getInt();
  };
  if (auto sum = dyn_cast<AccumulateOp>(op)) {
    if (sum.getAtomic() && sizeOf(sum.getValue().getType()) == 2)
      accumulateHalf(sum);
  } else if (auto store = dyn_cast<LLVM::StoreOp>(op)) {
    if (isPointer(store.getValue()) && !isTransient(store.getAddr()))
      encode(store, packet, number(attr::heapUse) != cotan_heap_none);
  } else if (auto load = dyn_cast<LLVM::LoadOp>(op)) {
    if (isPointer(load) && baseOf(load.getAddr()) != packet.address && !isTransient(load.getAddr()))
      decode(load, packet);
  } else if (isa<LLVM::ICmpOp, LLVM::PtrToIntOp>(op) &&
             llvm::all_of(op->getOperands(), [](Value p) {
               return isPointer(p) && !p.getDefiningOp<LLVM::ZeroOp>();
             })) {
    compareOnHost(op, packet);
  }
}

} // namespace

LogicalResult legaliseItems(ModuleOp module) {
  for (auto item : llvm::to_vector(module.getOps<func::FuncOp>())) {
    SmallVector<Operation *> ops;
    item.getBody().walk([&](Operation *op) {
      op->removeAttr(attr::scoped);
      ops.push_back(op);
    });
    for (Operation *op : ops)
      legalise(op, item);
  }
  return success();
}

} // namespace cotan
