// Sums in a register what a loop adds to one address.
//
//   for %i { accumulate %v into %p }   =>   %s = for %i iter_args(0) { yield %s + %v }
//                                           accumulate sparse %s into %p
//
// Inner loops go first, so a sum moves out as far as its address stays the same. The last
// accumulate is sparse because the address need not be valid if nothing was added.
#include "AutoDiff/Passes.h"

#include "AutoDiff/Accumulate/Lift.h"
#include "Transforms/Report.h"

namespace cotan {

static void reduce(Loop loop) {
  struct Group {
    Address address;
    SmallVector<AccumulateOp> members;
  };
  SmallVector<Group, 2> groups;
  for (AccumulateOp op : delayableAccumulates(loop)) {
    const Address address = Address::of(op.getAddress());
    if (isDefinedIn(address.base, loop.operation()) ||
        !address.offset.isInvariantIn(loop.operation()))
      continue;
    auto *group = llvm::find_if(groups, [&](Group &other) {
      return other.address.distanceTo(address) == 0 &&
             other.members.front().getValue().getType() == op.getValue().getType();
    });
    (group == groups.end() ? groups.emplace_back(Group{address, {}}) : *group)
        .members.push_back(op);
  }
  for (const auto &[address, members] : groups) {
    const MergedAccumulate merged(members);
    const Value value = liftToEnd(members, loop);
    const Value total = loop.carry(Builder(loop.operation()).zero(value.getType()),
                                   [&](Builder &b, Value sum) { return b.sum(sum, value); });
    Builder after(loop->getNextNode());
    after.setLoc(loop->getLoc());
    merged.emit(after, total, address, /*sparse=*/true);
  }
  if (!groups.empty())
    remarkOn(loop.operation(), "accumulates " + Twine(groups.size()) + " adjoint(s) by reduction");
}

LogicalResult reduceAccumulates(ModuleOp module) {
  SmallVector<Loop> innermostFirst;
  module.walk([&](Operation *op) {
    if (Loop(op))
      innermostFirst.emplace_back(op);
  });
  llvm::for_each(innermostFirst, reduce);
  return success();
}

} // namespace cotan
