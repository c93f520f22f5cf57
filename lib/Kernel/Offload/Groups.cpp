//   for %i in 0..m { for %j in 0..n { B } }   =>   for %g in 0..mn/256 { for %t in 0..256 { B } }
//
// A nest with nothing between its loops is one range of independent iterations, which may be cut
// anywhere. A loop that holds several loops over items stays as it is, with a group for each of its
// iterations, unless it alone has enough of those to fill a GPU.
#include "Kernel/Offload/Groups.h"

#include "Dialect/Loop.h"
#include "Kernel/Offload/Packet.h"

namespace cotan {
namespace {

constexpr int64_t flatItems = 256, nestedItems = 128;

/// Whether `sum` is made of the carried values of `outer` and the results of `inner` alone.
bool onlyPassesOn(Value sum, scf::ForOp outer, scf::ForOp inner) {
  Operation *op = sum.getDefiningOp();
  if (isa_and_present<arith::AddFOp, arith::AddIOp>(op))
    return llvm::all_of(op->getOperands(),
                        [&](Value each) { return onlyPassesOn(each, outer, inner); });
  if (op == inner)
    return onlyPassesOn(inner.getInitArgs()[cast<OpResult>(sum).getResultNumber()], outer, inner);
  return llvm::is_contained(outer.getRegionIterArgs(), sum) || matchPattern(sum, m_Zero()) ||
         matchPattern(sum, m_AnyZeroFloat());
}

/// The loop over items that is all the work of `outer`, or null.
scf::ForOp soleLoopIn(scf::ForOp outer) {
  auto work = llvm::filter_to_vector(llvm::make_pointer_range(*outer.getBody()), [](Operation *op) {
    return op->getNumRegions() > 0 || !isMemoryEffectFree(op);
  });
  auto inner = work.size() == 1 && isItemLoop(work[0]) ? cast<scf::ForOp>(work[0]) : nullptr;
  if (!inner || isDefinedIn(inner.getLowerBound(), outer) ||
      isDefinedIn(inner.getUpperBound(), outer))
    return nullptr;
  const auto isPassedOn = [&](Value sum) { return onlyPassesOn(sum, outer, inner); };
  const auto isOnlySummed = [&](Operation *user) {
    return isa<scf::YieldOp>(user) || llvm::is_contained(Loop(outer).yields(), user->getResult(0));
  };
  return llvm::all_of(Loop(outer).yields(), isPassedOn) &&
                 llvm::all_of(inner->getUsers(),
                              [&](Operation *user) {
                                return user->getNumResults() < 2 && isOnlySummed(user);
                              })
             ? inner
             : nullptr;
}

Values runIteration(Builder &b, scf::ForOp loop, Value step, ValueRange carried) {
  Values arguments{b.add(loop.getLowerBound(), step)};
  llvm::append_range(arguments, carried);
  return b.splice(loop.getBody(), arguments);
}

scf::ForOp replace(scf::ForOp old, scf::ForOp made) {
  made->setDiscardableAttrs(old->getDiscardableAttrDictionary());
  old->replaceAllUsesWith(made);
  old.erase();
  return made;
}

scf::ForOp joinNest(scf::ForOp outer) {
  while (scf::ForOp inner = soleLoopIn(outer)) {
    Builder b(outer);
    const Value along = tripCount(b, inner);
    Value column;
    const auto body = [&](Value step, ValueRange carried) {
      const Value row = arith::DivUIOp::create(b, step, along);
      column = b.sub(step, b.mul(row, along));
      return runIteration(b, outer, row, carried);
    };
    outer = replace(
        outer, b.loop(b.integer(0), b.mul(tripCount(b, outer), along), outer.getInitArgs(), body));
    b.setInsertionPoint(inner);
    inner->replaceAllUsesWith(runIteration(b, inner, column, Values(inner.getInitArgs())));
    inner.erase();
  }
  return outer;
}

SmallVector<scf::ForOp> itemLoopsIn(scf::ForOp launch) {
  SmallVector<scf::ForOp> loops;
  launch.getBody()->walk<WalkOrder::PreOrder>([&](scf::ForOp loop) {
    if (!isItemLoop(loop))
      return WalkResult::advance();
    loops.push_back(loop);
    return WalkResult::skip();
  });
  return loops;
}

std::optional<int64_t> constantTrips(scf::ForOp loop) {
  const auto begin = constantOf(loop.getLowerBound()), end = constantOf(loop.getUpperBound());
  return begin && end ? std::optional(*end - *begin) : std::nullopt;
}

bool wantsWholeGroups(scf::ForOp launch, ArrayRef<scf::ForOp> inside) {
  constexpr int64_t plenty = 4096, fewestWorthSharing = 16, largestPrivate = 1024;
  const bool hasScratch = holds(launch, [&](Operation *op) {
    return isa<AllocOp>(op) && constantOf(op->getOperand(0)) > largestPrivate;
  });
  return (hasScratch || constantTrips(launch).value_or(0) < plenty) &&
         llvm::any_of(inside, [](scf::ForOp loop) {
           return constantTrips(loop).value_or(INT64_MAX) >= fewestWorthSharing;
         });
}

} // namespace

Groups formGroups(scf::ForOp launch) {
  launch->removeAttr(items::itemLoop);
  const bool runsOnce = !launch->hasAttr(attr::independent);
  if (!runsOnce)
    launch = joinNest(launch);
  SmallVector<scf::ForOp> inside = itemLoopsIn(launch);
  for (scf::ForOp &loop : inside)
    loop = joinNest(loop);
  const bool isNested = wantsWholeGroups(launch, inside);
  for (Operation *outer : isNested ? SmallVector<Operation *>(inside.begin(), inside.end())
                                   : SmallVector<Operation *>{launch})
    outer->getRegion(0).walk([](scf::ForOp loop) { loop->removeAttr(items::itemLoop); });
  if (runsOnce)
    return {launch, isNested ? nestedItems : 1};
  Builder b(launch);
  const Value count = tripCount(b, launch), size = b.integer(isNested ? 1 : flatItems);
  const auto group = [&](Value number, ValueRange sums) {
    if (isNested)
      return runIteration(b, launch, number, sums);
    const Value first = b.mul(number, size);
    auto loop = b.loop(b.integer(0), b.min(b.sub(count, first), size), sums,
                       [&](Value item, ValueRange carried) {
                         return runIteration(b, launch, b.add(first, item), carried);
                       });
    loop->setAttr(items::itemLoop, b.getUnitAttr());
    return Values(loop.getResults());
  };
  const Value groups = b.div(b.add(count, b.sub(size, b.integer(1))), size);
  return {replace(launch, b.loop(b.integer(0), groups, launch.getInitArgs(), group)),
          isNested ? nestedItems : flatItems};
}

} // namespace cotan
