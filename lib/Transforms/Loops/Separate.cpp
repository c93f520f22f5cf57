// Makes a sequential loop over a mesh independent, where a scan finds its arrays apart.
//
//   for %i { %f[%n[%i]] += g(%x[%n[%i]]) }   =>   if what it touches of %f and %x overlaps { the
//   loop }
//                                                 else { for %i independent { accumulate ... } }
//
// Through one pointer, the loop only reads, only adds, or is independent by its indices. So if no
// two pointers lead to the same bytes, only the order of the additions is left, and the source must
// let that change. Both sweeps can then run in vectors, and the tape can hold copies of whole
// arrays.
#include "Transforms/Loops/Passes.h"

#include "Analysis/Cost.h"
#include "Analysis/Dependence.h"
#include "Analysis/Sums.h"
#include "Transforms/Extent.h"
#include "Transforms/Loops/Motion.h"
#include "Transforms/Report.h"
#include "Transforms/Simplify.h"

namespace cotan {
namespace {

using Group = SmallVector<Access>;

/// A loop is differentiated twice for this, so it must have much arithmetic to put in vectors.
constexpr double leastWork = 150, leastWorkPerGather = 4;
constexpr size_t mostOps = 5000, mostArrays = 48;

/// `x += v`, with nothing else that uses `x`.
struct Update {
  LLVM::LoadOp load;
  LLVM::StoreOp store;
};

std::optional<Update> updateBy(Operation *op) {
  auto store = dyn_cast<LLVM::StoreOp>(op);
  if (!store || !store->hasAttr(attr::update))
    return std::nullopt;
  for (Operation *before = op->getPrevNode(); before; before = before->getPrevNode())
    if (auto load = dyn_cast<LLVM::LoadOp>(before); load && load.getAddr() == store.getAddr()) {
      const auto sum = Sum::between(load, store.getValueMutable());
      return sum && sum->mayReorder() ? std::optional(Update{load, store}) : std::nullopt;
    }
  return std::nullopt;
}

/// Adds what the sum comes to from zero.
void makeAccumulate(Update update) {
  Builder b(update.load);
  update.load.replaceAllUsesWith(b.real(-0.0, update.load.getType()));
  b.setInsertionPoint(update.store);
  auto op = AccumulateOp::create(b, update.store.getValue(), update.store.getAddr(),
                                 update.store.getAlignment().value_or(1), /*sparse=*/false,
                                 /*atomic=*/false);
  op->setDiscardableAttrs(update.store->getDiscardableAttrDictionary());
  op->removeAttr(attr::update);
  update.store.erase();
  update.load.erase();
}

class Separator {
public:
  explicit Separator(scf::ForOp loop) : loop(loop), scan(loop, Scan::Bound) {}

  bool run() {
    if (!collect() || !isWorthwhile() ||
        !llvm::all_of(arrays, [&](auto &entry) { return isFreeOfOrder(entry.second); }))
      return false;
    Builder b(loop);
    const Value overlap = emitOverlaps(b);
    if (!overlap)
      return false;
    addVersion(loop.getOperation(), overlap).front()->setAttr(attr::fallback, b.getUnitAttr());
    llvm::for_each(updates, makeAccumulate);
    for (const StringRef name : {attr::independent, attr::orderFree, attr::apart})
      loop->setAttr(name, b.getUnitAttr());
    remarkOn(loop, "is independent if its arrays do not overlap");
    return true;
  }

private:
  bool collect() {
    for (const Access &access : accessesOf(loop)) {
      if (const AllocOp alloc = allocationOf(access); alloc && loop->isAncestor(alloc)) {
        if (escapes(alloc))
          return false;
        continue;
      }
      if (!isPlainAccess(access.op) || isDefinedIn(baseOf(access.address), loop))
        return false;
      arrays[baseOf(access.address)].push_back(access);
      gathers += !AffineAddress::of(access, loop);
    }
    return arrays.size() <= mostArrays;
  }

  bool isWorthwhile() {
    size_t size = 0;
    double work = 0;
    loop->walk([&](Operation *op) {
      ++size;
      if (op->getNumRegions() == 0 && op->getNumOperands() > 0 &&
          isa<FloatType>(op->getOperand(0).getType()))
        work += costOf(op);
    });
    return gathers > 0 && size <= mostOps &&
           work >= std::max(leastWork, leastWorkPerGather * gathers);
  }

  bool isFreeOfOrder(Group &group) {
    if (findDependences(loop, group).isIndependent())
      return true;
    const size_t before = updates.size();
    for (const Access &access : group)
      if (const auto update = updateBy(access.op))
        updates.push_back(*update);
    return 2 * (updates.size() - before) == group.size();
  }

  static bool mayConflict(const Group &first, const Group &second) {
    return llvm::any_of(first, [&](const Access &a) {
      return llvm::any_of(second,
                          [&](const Access &b) { return orderMatters(a, b) && mayAlias(a, b); });
    });
  }

  /// Null if the addresses cannot be had before the loop.
  Value emitOverlaps(Builder &b) {
    const SmallVector<Group> groups(llvm::make_second_range(arrays));
    SmallVector<std::pair<size_t, size_t>> pairs;
    SetVector<size_t> scanned;
    for (const size_t i : llvm::seq(groups.size()))
      for (const size_t j : llvm::seq(i))
        if (mayConflict(groups[i], groups[j])) {
          pairs.emplace_back(i, j);
          scanned.insert_range(ArrayRef{i, j});
        }
    const auto chosen = llvm::map_to_vector(scanned, [&](size_t i) { return groups[i]; });
    for (const Group &group : chosen)
      if (!llvm::all_of(group, [&](const Access &access) { return scan.isPossible(access); }))
        return {};
    Value overlap = b.boolean(false);
    if (pairs.empty())
      return overlap;
    DenseMap<size_t, Extent> extents;
    for (const auto [index, found] : llvm::zip_equal(scanned, scan.emit(b, chosen)))
      extents[index] = found.extent;
    for (const auto &[i, j] : pairs)
      overlap = b.either(overlap, emitOverlap(b, extents[i], extents[j]));
    return overlap;
  }

  scf::ForOp loop;
  Scan scan;
  llvm::MapVector<Value, Group> arrays;
  SmallVector<Update> updates;
  int gathers = 0;
};

} // namespace

LogicalResult separateArrays(ModuleOp module) {
  if (keepsLoops(module) || !module->hasAttr(attr::vectorBits) || module->hasAttr(attr::nested))
    return success();
  const Walls walls(module);
  bool changed = false;
  module.walk<WalkOrder::PreOrder>([&](scf::ForOp loop) {
    if (loop->hasAttr(attr::independent) || isFallback(loop))
      return WalkResult::skip();
    if (!carriesOnlyFreeSums(Loop(loop)) || walls.areIn(loop) ||
        holds(loop, llvm::IsaPred<CallOpInterface>) || !Separator(loop).run())
      return WalkResult::advance();
    changed = true;
    return WalkResult::skip();
  });
  return changed ? simplify(module) : success();
}

} // namespace cotan
