#include "AutoDiff/Tape/Snapshot.h"

#include "Analysis/Slice.h"
#include "AutoDiff/Tape/Storage.h"
#include "Transforms/Extent.h"
#include "Transforms/Loops/Passes.h"
#include "Transforms/Report.h"

namespace cotan {
namespace {

/// Whether an address takes the same values again in every iteration of `nest`, in an inner loop.
bool isReread(const Access &load, scf::ForOp nest) {
  const auto address = AffineAddress::of(load, nest);
  return address && !address->strides.empty() && address->strideIn(nest).size() == 0;
}

/// For a nest whose arrays have been checked.
bool areApart(const Access &load, const Access &write, scf::ForOp nest) {
  return write.address && !isDefinedIn(baseOf(write.address), nest) &&
         baseOf(write.address) != baseOf(load.address);
}

/// All of `nest` that its reverse draws on.
Slice neededByReverse(scf::ForOp nest, Operation *reverse) {
  Slice needed(nest.getBody());
  reverse->walk([&](Operation *op) {
    for (const Value operand : op->getOperands())
      if (isDefinedIn(operand, nest))
        needed.add(operand);
  });
  return needed;
}

void redirect(scf::ForOp nest, const Access &load, Extent extent) {
  constexpr int64_t alignment = 64;
  Builder b(nest);
  const Value base = baseOf(load.address);
  const Value bytes = b.max(b.sub(extent.high, extent.low), b.integer(0));
  const Value start = b.sub(extent.low, b.addressAsInteger(base));
  const ArrayAttr places = tapePlaces(nest);
  AllocOp memory = b.allocate(bytes, alignment);
  memory.setTape(true);
  memory->setAttr(attr::direct, b.getUnitAttr());
  copyToTape(b, memory, load, start, bytes, places);

  auto op = cast<LLVM::LoadOp>(load.op);
  b.setInsertionPoint(op);
  op.getAddrMutable().assign(
      b.offset(memory, b.sub(Address::of(load.address).offset.emit(b), start)));
  op.setAlignment(llvm::MinAlign(op.getAlignment().value_or(1), load.size));
  op->setAttr(attr::reads, places);
  op->setAttr(attr::intact, b.getUnitAttr());
}

void snapshot(scf::ForOp nest, Operation *reverse) {
  const SmallVector<Access> all = accessesOf(nest);
  const Scan scan(nest, Scan::Exact);
  SmallVector<SmallVector<Access>> loads;
  for (const Access &access : all)
    if (isa<LLVM::LoadOp>(access.op) && !access.op->hasAttr(attr::intact) &&
        !cast<LLVM::LoadOp>(access.op).getVolatile_() && !allocationOf(access) &&
        isReread(access, nest) && seesInitialMemory(access, nest, all) && scan.isPossible(access))
      loads.push_back({access});
  if (loads.empty())
    return;
  const Slice needed = neededByReverse(nest, reverse);
  llvm::erase_if(loads, [&](ArrayRef<Access> load) { return !needed.contains(load[0].op); });
  if (loads.empty())
    return;
  Builder b(nest);
  for (const auto [load, found] : llvm::zip_equal(loads, scan.emit(b, loads)))
    redirect(nest, load.front(), found.extent);
  remarkOn(nest,
           "copies " + Twine(loads.size()) + " array(s) that it reads many times to the tape");
}

} // namespace

bool seesInitialMemory(const Access &load, scf::ForOp nest, ArrayRef<Access> all) {
  Operation *statement = nest.getBody()->findAncestorOpInBlock(*load.op);
  return llvm::none_of(all, [&](const Access &write) {
    return write.kind != Access::Read && mayAlias(load, write) &&
           !(nest->hasAttr(attr::apart) && areApart(load, write, nest)) &&
           !(nest->hasAttr(attr::independent) &&
             statement->isBeforeInBlock(nest.getBody()->findAncestorOpInBlock(*write.op)));
  });
}

void copyToTape(Builder &b, AllocOp memory, ArrayRef<Access> loads, Value start, Value bytes,
                ArrayAttr places) {
  const bool isNested = memory->getParentOfType<ModuleOp>()->hasAttr(attr::nested);
  auto copy = CopyOp::create(b, memory, b.offset(baseOf(loads[0].address), start), bytes,
                             /*overlap=*/false, /*inert=*/!isNested, /*layout=*/nullptr);
  copy->setAttr(attr::writes, places);
  if (const ArrayAttr read = unionOfPlaces(
          b.getContext(),
          llvm::map_to_vector(loads, [](const Access &load) { return Attribute(load.places); })))
    copy->setAttr(attr::reads, read);
}

void takeSnapshots(ModuleOp module, const Pairs &pairs) {
  SmallVector<scf::ForOp> nests;
  module.walk<WalkOrder::PreOrder>([&](scf::ForOp loop) {
    if (pairs.reverseOf(loop))
      nests.push_back(loop);
  });
  for (const scf::ForOp nest : nests)
    snapshot(nest, pairs.reverseOf(nest));
}

} // namespace cotan
