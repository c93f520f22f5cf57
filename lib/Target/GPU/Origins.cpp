#include "Target/GPU/Origins.h"

#include "Analysis/Access.h"
#include "runtime/device/control.h"

namespace cotan {

static bool isPointer(Value value) { return isa<LLVM::LLVMPointerType>(value.getType()); }

Value addressOf(Operation *op) {
  if (isa<LLVM::LoadOp, LLVM::AtomicRMWOp, LLVM::AtomicCmpXchgOp>(op))
    return op->getOperand(0);
  return isa<LLVM::StoreOp, AccumulateOp>(op) ? op->getOperand(1) : Value();
}

Origins::Origins(func::FuncOp main) {
  const int64_t arrays =
      main->getParentOfType<ModuleOp>()->getAttrOfType<IntegerAttr>(items::arrays).getInt();
  add({Origin::Binding, main.getArgument(0), gpu::ArgumentBinding});
  add({Origin::Binding, main.getArgument(1), gpu::ControlBinding});
  main.walk([&](Operation *op) {
    if (isa<AllocOp>(op))
      add({Origin::Private, op->getResult(0)});
    else if (isCallTo(op, items::localMemory))
      add({Origin::Local, op->getResult(0)});
    else if (isa<LLVM::AddressOfOp>(op))
      add({Origin::Constant, op->getResult(0)});
    auto load = dyn_cast<LLVM::LoadOp>(op);
    if (!load || !isPointer(load))
      return;
    const Address address = Address::of(load.getAddr());
    const int64_t word =
        (address.offset.asConstant().value_or(0) - int64_t{sizeof(gpu::Preamble)}) / 8;
    if (address.base == main.getArgument(0) && word >= 0 && word < arrays)
      add({Origin::Binding, load, gpu::FirstArrayBinding + word});
  });
  do {
    changed = false;
    main.getBody().walk([&](Operation *op) { visit(op); });
  } while (changed);
}

void Origins::add(Origin origin) {
  sets[origin.value].insert(origins.size());
  starts.insert(origin.value);
  origins.push_back(origin);
}

void Origins::flow(Value from, Value to) {
  if (!isPointer(from) || !isPointer(to))
    return;
  if (isUnknown(from))
    changed |= unknown.insert(to).second;
  for (const unsigned origin : sets.lookup(from))
    changed |= sets[to].insert(origin);
}

/// Whether all that is done with `memory` is to store pointers there and load them again.
static bool onlyHoldsPointers(Value memory, Values &stored) {
  return llvm::all_of(memory.getUses(), [&](OpOperand &use) {
    Operation *user = use.getOwner();
    if (isa<LLVM::GEPOp>(user))
      return onlyHoldsPointers(user->getResult(0), stored);
    if (!isa<LLVM::StoreOp>(user))
      return isa<LLVM::LoadOp>(user) && isPointer(user->getResult(0));
    stored.push_back(user->getOperand(0));
    return use.getOperandNumber() == 1 && isPointer(stored.back());
  });
}

/// Follows a pointer through a variable, as when it lives across a barrier.
bool Origins::flowThroughMemory(LLVM::LoadOp load) {
  const Value memory = baseOf(load.getAddr());
  Operation *op = memory.getDefiningOp();
  Values stored;
  if (!op || !(isa<AllocOp>(op) || isCallTo(op, items::localMemory)) ||
      !onlyHoldsPointers(memory, stored))
    return false;
  for (const Value pointer : stored)
    flow(pointer, load);
  return true;
}

void Origins::visit(Operation *op) {
  const Loop loop(op);
  for (const OpResult result : op->getResults()) {
    const unsigned i = result.getResultNumber();
    if (!isPointer(result) || starts.contains(result))
      continue;
    if (loop) {
      flow(loop.inits()[i], result);
      flow(loop.yields()[i], result);
      flow(result, loop.arguments()[i]);
    } else if (isa<scf::IfOp>(op)) {
      for (Region &region : op->getRegions())
        flow(yieldsOf(region.front())[i], result);
    } else if (isa<arith::SelectOp, LLVM::FreezeOp, LLVM::GEPOp, LLVM::ZeroOp>(op)) {
      for (const Value operand : op->getOperands())
        flow(operand, result);
    } else if (auto load = dyn_cast<LLVM::LoadOp>(op); !load || !flowThroughMemory(load)) {
      changed |= unknown.insert(result).second;
    }
  }
}

SmallVector<unsigned> Origins::of(Value pointer) const {
  return isUnknown(pointer) ? llvm::to_vector(llvm::seq<unsigned>(origins.size()))
                            : llvm::to_vector_of<unsigned>(sets.lookup(pointer));
}

} // namespace cotan
