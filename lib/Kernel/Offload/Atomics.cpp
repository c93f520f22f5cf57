// Makes the accumulates of an item atomic, unless no other item can add to the same place.
//
//   for %t {items} { accumulate into %local[%t]; accumulate into %shadow[%index] }
//     =>             accumulate into %local[%t]; accumulate atomic into %shadow[%index]
//
// Barriers part the loops of a group, so in its own memory only one loop's iterations can meet. In
// an array, all groups can.
#include "Kernel/Offload/Passes.h"

#include "Analysis/Access.h"
#include "Kernel/Offload/Packet.h"

namespace cotan {
namespace {

/// Whether the iterations of `loop` each have a place of their own, and it is the same for both.
bool areInStep(const Access &a, const Access &b, scf::ForOp loop) {
  const Address address = Address::of(a.address);
  const Value counter = loop.getInductionVar();
  const auto stride = address.offset.coefficient(counter).asConstant();
  return address.distanceTo(Address::of(b.address)) == 0 && std::abs(stride.value_or(0)) >= 4 &&
         std::abs(*stride) >= std::max(a.size, b.size) && !isDefinedIn(address.base, loop) &&
         address.offset.without(counter).isInvariantIn(loop);
}

/// Whether the places of one group end before those of the next begin.
bool keepsGroupsApart(const Access &access, scf::ForOp loop, func::FuncOp item) {
  const Address address = Address::of(access.address);
  const Value group = item.getArgument(items::Group + 2), counter = loop.getInductionVar();
  const auto isInPacket = [&](Value value) {
    auto load = value.getDefiningOp<LLVM::LoadOp>();
    return load && baseOf(load.getAddr()) == item.getArgument(items::Packet);
  };
  const auto most = mostIterationsOf(loop), step = address.offset.coefficient(group).asConstant();
  return most && step && isInPacket(address.base) &&
         std::abs(*step) / *most >= std::abs(*address.offset.coefficient(counter).asConstant()) &&
         address.offset.without(counter).without(group).all(isInPacket);
}

bool isAlone(const Access &access, ArrayRef<Access> all, func::FuncOp item) {
  auto loop = cast_if_present<scf::ForOp>(itemLoopAround(access.op));
  const AllocOp own = allocationOf(access);
  if (own && (!loop || loop->isAncestor(own)))
    return true;
  if (!loop || !areInStep(access, access, loop) || (!own && !keepsGroupsApart(access, loop, item)))
    return false;
  return llvm::all_of(all, [&](const Access &other) {
    const AllocOp others = allocationOf(other);
    if (!mayAlias(access, other) || (others && others != own) ||
        (own && !loop->isAncestor(other.op)))
      return true;
    return itemLoopAround(other.op) == loop && areInStep(access, other, loop);
  });
}

} // namespace

LogicalResult chooseAtomics(ModuleOp module) {
  for (auto item : module.getOps<func::FuncOp>()) {
    const bool isOneItem = item->getAttrOfType<IntegerAttr>(attr::groupItems).getInt() == 1;
    SmallVector<Access> all;
    item.walk([&](AccumulateOp op) { all.push_back(accessOf(op)); });
    for (const Access &access : all)
      if (auto op = cast<AccumulateOp>(access.op); !op.getAtomic())
        op.setAtomic(!isOneItem && !isAlone(access, all, item));
  }
  return success();
}

} // namespace cotan
