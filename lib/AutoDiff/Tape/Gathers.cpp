//   for %i { save (load %x[%node[%i, 0]]); ... }   =>   %copy = copy of %x, from least to most
//   index
//                                                       for %i { load %copy[%node[%i, 0]]; ... }
//
// On a mesh, each node is read by several elements, so a copy of the nodes is several times smaller
// than a tape of the reads. The copy is intact, and holds what the loads would have seen, since the
// loop writes nothing that they read before they read it.
//
// Only a scan of the indices tells whether they are dense. If they are not, a loop of its own
// gathers the elements in the order of their loads. So the copy is never larger than the array or
// the reads.
#include "AutoDiff/Tape/Gathers.h"

#include "Analysis/Slice.h"
#include "AutoDiff/Tape/Snapshot.h"
#include "AutoDiff/Tape/Storage.h"
#include "Dialect/Items.h"
#include "Transforms/Extent.h"
#include "Transforms/Report.h"

namespace cotan {
namespace {

/// The loads from one array.
using Group = SmallVector<Access>;

constexpr size_t fewestLoads = 3, mostGroups = 16;
/// In bytes of each iteration's tape. Less would not pay for the scan.
constexpr double leastGain = 64;

SmallVector<Group> findGroups(scf::ForOp loop) {
  llvm::MapVector<std::pair<Value, Type>, Group> byArray;
  for (auto load : loop.getBody()->getOps<LLVM::LoadOp>()) {
    const Access access = accessOf(load);
    if (isa<FloatType>(load.getType()) && !load->hasAttr(attr::intact) && !load.getVolatile_() &&
        load.getOrdering() == LLVM::AtomicOrdering::not_atomic &&
        llvm::isPowerOf2_64(access.size) && !isDefinedIn(baseOf(access.address), loop) &&
        !AffineAddress::of(access, loop))
      byArray[{baseOf(access.address), load.getType()}].push_back(access);
  }
  byArray.remove_if([](const auto &entry) { return entry.second.size() < fewestLoads; });
  if (byArray.empty() || byArray.size() > mostGroups)
    return {};
  const SmallVector<Access> all = accessesOf(loop);
  const Scan scan(loop, Scan::Exact);
  return llvm::filter_to_vector(llvm::make_second_range(byArray), [&](const Group &group) {
    return llvm::all_of(group, [&](const Access &load) {
      return seesInitialMemory(load, loop, all) && scan.isPossible(load);
    });
  });
}

void setIntact(const Group &group, bool isIntact) {
  for (const Access &load : group)
    if (isIntact)
      load.op->setAttr(attr::intact, UnitAttr::get(load.op->getContext()));
    else
      load.op->removeAttr(attr::intact);
}

/// Leaves those that are worth a copy, with their loads marked intact.
void keepGainful(SmallVector<Group> &groups, function_ref<double()> savedBytes) {
  const double before = savedBytes();
  for (const Group &group : groups)
    setIntact(group, true);
  double after = savedBytes();
  const bool isWorthwhile = before - after >= leastGain;
  llvm::erase_if(groups, [&](const Group &group) {
    setIntact(group, false);
    if (!isWorthwhile)
      return true;
    const double without = savedBytes();
    const bool helps = without - after > static_cast<double>(group.front().size);
    setIntact(group, helps);
    after = helps ? after : without;
    return !helps;
  });
}

class Copier {
public:
  Copier(scf::ForOp loop, ArrayRef<Group> groups)
      : b(loop), loop(loop), groups(groups), places(tapePlaces(loop)) {
    const auto found = Scan(loop, Scan::Exact).emit(b, groups);
    for (const auto [group, result] : llvm::zip_equal(groups, found)) {
      const Value extent = b.max(b.sub(result.extent.high, result.extent.low), b.integer(0));
      const Value reads = b.mul(tripCount(b, loop), b.integer(rowBytes(group)));
      copies.push_back(
          {b.sub(result.extent.low, b.addressAsInteger(baseOf(group[0].address))), extent, reads});
      isDense = b.both(isDense, b.less(extent, reads));
    }
    for (Copy &copy : copies) {
      copy.memory = b.allocate(b.select(isDense, copy.extent, copy.reads));
      copy.memory.setTape(true);
      copy.memory->setAttr(attr::direct, b.getUnitAttr());
    }
  }

  void run() {
    b.branch(isDense, {}, [&] { return copyWhole(); }, [&] { return gather(); });
    for (auto [group, copy] : llvm::zip_equal(groups, copies)) {
      const Value shift = b.select(isDense, b.sub(b.integer(0), copy.start), b.integer(0));
      const Value origin = b.offset(copy.memory, shift);
      for (const auto [position, load] : llvm::enumerate(group)) {
        Builder inside(load.op);
        const Value offset = inside.select(isDense, Address::of(load.address).offset.emit(inside),
                                           slotOf(inside, group, position));
        auto op = cast<LLVM::LoadOp>(load.op);
        op.getAddrMutable().assign(inside.offset(origin, offset));
        op.setAlignment(llvm::MinAlign(op.getAlignment().value_or(1), load.size));
        op->setAttr(attr::reads, places);
      }
    }
  }

private:
  /// In bytes. `start` counts from the array's base.
  struct Copy {
    Value start, extent, reads;
    AllocOp memory = nullptr;
  };

  static int64_t rowBytes(const Group &group) { return std::ssize(group) * group[0].size; }

  Value slotOf(Builder &at, const Group &group, size_t position) {
    const Value row = at.sub(loop.getInductionVar(), loop.getLowerBound());
    return at.add(at.mul(row, at.integer(rowBytes(group))),
                  at.integer(static_cast<int64_t>(position) * group[0].size));
  }

  Values copyWhole() {
    for (auto [group, copy] : llvm::zip_equal(groups, copies))
      copyToTape(b, copy.memory, group, copy.start, copy.extent, places);
    return {};
  }

  /// The stores are put into the loop so that a slice can be taken from them.
  Values gather() {
    SmallVector<Operation *> stores;
    for (auto [group, copy] : llvm::zip_equal(groups, copies))
      for (const auto [position, load] : llvm::enumerate(group)) {
        Builder inside(load.op->getNextNode());
        stores.push_back(inside.store(load.op->getResult(0),
                                      inside.offset(copy.memory, slotOf(inside, group, position)),
                                      places));
        load.op->removeAttr(attr::intact);
      }
    Slice slice(loop->getBlock(), [&](Value value) { return !isDefinedIn(value, loop); });
    for (Operation *store : stores)
      slice.add(store);
    IRMapping mapping;
    slice.clone(b, mapping);
    mapping.lookup(loop.getOperation())->walk([&](Operation *op) {
      if (op->getNumRegions() > 0)
        op->setDiscardableAttrs({b.getNamedAttr(attr::fallback, b.getUnitAttr())});
    });
    for (Operation *store : stores)
      store->erase();
    for (const Group &group : groups)
      setIntact(group, true);
    return {};
  }

  Builder b;
  scf::ForOp loop;
  ArrayRef<Group> groups;
  ArrayAttr places;
  Value isDense;
  SmallVector<Copy> copies;
};

} // namespace

void copyGatheredArrays(scf::ForOp loop, ArrayRef<Value> needed, const HeldBytes &held) {
  // A GPU's arrays would have to come to the host for the scan.
  if (needed.empty() || isFallback(loop) ||
      loop->getParentOfType<ModuleOp>()->hasAttr(items::usesArrays))
    return;
  SmallVector<Group> groups = findGroups(loop);
  if (groups.empty())
    return;
  keepGainful(groups, [&] {
    double bytes = 0;
    for (const Value value : chooseSaved(*loop.getBody(), needed, held, /*storageIsFree=*/false))
      bytes += bytesToSave(value, held);
    return bytes;
  });
  if (groups.empty())
    return;
  Copier(loop, groups).run();
  remarkOn(loop, "copies " + Twine(groups.size()) + " array(s) that it gathers from to the tape");
}

} // namespace cotan
