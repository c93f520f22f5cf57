// Turns the adjoint of a stencil back into a stencil.
//
// Iteration i of the adjoint adds to dx[i - 1], dx[i] and dx[i + 1]. This pass puts those at the
// end of the body, one per offset, and marks them as a window. A vector loop then gathers what its
// own and the previous lanes give to each element, by shifting registers, and adds to each element
// once. Unlike a gather that runs the body again at each neighbour, that repeats no arithmetic.
#include "AutoDiff/Passes.h"

#include "AutoDiff/Accumulate/Lift.h"
#include "Transforms/Report.h"

#include <map>

namespace cotan {
namespace {

struct Window {
  Address address;
  Type type;
  /// By offset in bytes from `address`.
  std::map<int64_t, SmallVector<AccumulateOp>> members;
};

SmallVector<Window, 2> findWindows(scf::ForOp loop) {
  // Wider than any vector that could hold the window.
  constexpr int64_t mostElements = 16;
  SmallVector<Window, 2> windows;
  for (AccumulateOp op : delayableAccumulates(Loop(loop))) {
    const Access access = accessOf(op);
    const auto affine = AffineAddress::of(access, loop);
    if (op.getAtomic() || !affine || affine->strideIn(loop).asConstant() != access.size)
      continue;
    const Address address = Address::of(access.address);
    auto *window = llvm::find_if(windows, [&](const Window &other) {
      const auto distance = other.address.distanceTo(address);
      return other.type == op.getValue().getType() && distance && *distance % access.size == 0 &&
             std::abs(*distance) < mostElements * access.size;
    });
    if (window == windows.end())
      window = &windows.emplace_back(Window{address, op.getValue().getType(), {}});
    window->members[*window->address.distanceTo(address)].push_back(op);
  }
  return windows;
}

void gather(scf::ForOp loop, int64_t &nextKey) {
  unsigned gathered = 0;
  for (const Window &window : findWindows(loop)) {
    const bool isStencil = window.members.size() > 1;
    if (!isStencil && window.members.begin()->second.size() == 1)
      continue;
    for (const auto &[offset, members] : window.members) {
      const bool alwaysRuns = llvm::any_of(
          members, [&](AccumulateOp op) { return op->getParentOp() == loop && !op.getSparse(); });
      const MergedAccumulate merged(members);
      const Value value = liftToEnd(members, Loop(loop));
      Builder b(loop.getBody()->getTerminator());
      const Address address{window.address.base, window.address.offset + Polynomial(offset)};
      AccumulateOp op = merged.emit(b, value, address, !alwaysRuns);
      if (isStencil)
        op->setAttr(attr::window, b.getI64IntegerAttr(nextKey));
    }
    ++nextKey;
    gathered += isStencil ? window.members.size() : 0;
  }
  if (gathered > 0)
    remarkOn(loop, "accumulates " + Twine(gathered) + " adjoints of neighbours by gather");
}

} // namespace

LogicalResult gatherAccumulates(ModuleOp module) {
  SmallVector<scf::ForOp> loops;
  module.walk([&](scf::ForOp loop) {
    if (loop->hasAttr(attr::independent))
      loops.push_back(loop);
  });
  int64_t nextKey = 0;
  for (const scf::ForOp loop : loops)
    gather(loop, nextKey);
  return success();
}

} // namespace cotan
