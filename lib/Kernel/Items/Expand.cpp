// Replaces each call that stands for the items of a kernel by their code.
//
//   call @item(%packet, box) {cotan.launch = "items"}   =>   for %i in box independent { body }
//
// Items are independent between barriers, as the kernel's author promises. So on the CPU they
// become the loops that OpenMP gives, which the same passes differentiate, thread and vectorise.
#include "Kernel/Passes.h"

#include "Analysis/Access.h"
#include "Analysis/Cost.h"
#include "Kernel/Items/Phases.h"
#include "Transforms/Report.h"

namespace cotan {
namespace {

using Triple = std::array<Value, 3>;

/// The operands of a call, and the parameters of its callee.
struct Box {
  func::CallOp call;
  func::FuncOp item;

  Value operand(unsigned first, unsigned dimension = 0) {
    return call.getOperand(first + dimension);
  }
  Value parameter(unsigned first, unsigned dimension) {
    return item.getArgument(first + dimension);
  }

  /// `index` counts from the start of the grid.
  void mapItem(Builder &b, IRMapping &ids, unsigned dimension, Value index, Value local) {
    ids.map(parameter(items::Global, dimension),
            dimension == 2 ? b.add(index, operand(items::Begin)) : index);
    ids.map(parameter(items::Local, dimension), local);
  }
};

/// Loops from 0 for each of `counts` that is not 1. The first gets `threads`, if that is not null.
void emitNest(Builder &b, Triple counts, bool areItems, Value threads,
              function_ref<void(Triple)> body, Triple indices = {}, unsigned dimension = 0) {
  if (dimension == 3)
    return body(indices);
  const auto next = [&](Value index, Value threadsLeft) {
    indices[dimension] = index;
    emitNest(b, counts, areItems, threadsLeft, body, indices, dimension + 1);
    return Values();
  };
  Value count = counts[dimension];
  if (constantOf(count) == 1 && dimension < 2) {
    next(b.integer(0), threads);
    return;
  }
  if (threads)
    count = LimitThreadsOp::create(b, b.getI64Type(), count, threads);
  scf::ForOp loop =
      b.loop(b.integer(0), count, {}, [&](Value i, ValueRange) { return next(i, {}); });
  if (threads) {
    loop->setAttr(attr::threads, b.getUnitAttr());
    loop->setAttr(items::launchLoop, b.getUnitAttr());
  }
  if (areItems)
    loop->setAttr(items::itemLoop, b.getUnitAttr());
  if (areItems || threads)
    loop->setAttr(attr::independent, b.getUnitAttr());
  if (areItems && dimension == 2)
    loop->setAttr(attr::role, b.getStringAttr("kernel"));
}

/// A kernel that does not use its groups runs as if the box were one.
class WholeBox final : public Group {
public:
  WholeBox(Box box, Value threads) : box(box), threads(threads) {}

  void forItems(Builder &b, Body body) override {
    Triple counts;
    for (const unsigned i : {0, 1, 2})
      counts[i] = b.sub(box.operand(items::High, i), box.operand(items::Low, i));
    emitNest(b, counts, /*areItems=*/true, threads, [&](Triple steps) {
      IRMapping ids;
      for (const unsigned i : {0, 1, 2}) {
        const Value index = b.add(steps[i], box.operand(items::Low, i));
        const Value size = box.operand(items::Size, i);
        box.mapItem(b, ids, i, index, b.createOrFold<arith::RemUIOp>(index, size));
        ids.map(box.parameter(items::Group, i), b.createOrFold<arith::DivUIOp>(index, size));
      }
      body(b.integer(0), ids);
    });
  }
  void barrier(Builder &) override { llvm_unreachable("a kernel with barriers has groups"); }
  Value localMemory(Builder &, int64_t) override { llvm_unreachable("so has one with memory"); }
  Value copies(Builder &b) override { return b.integer(1); }

private:
  Box box;
  Value threads;
};

/// One group, which starts at `low` and has `counts` items.
class PlacedGroup : public Group {
public:
  PlacedGroup(Box box, Triple low, Triple counts) : box(box), low(low), counts(counts) {}

protected:
  void run(Builder &b, Triple locals, Value place, Body body) {
    IRMapping ids;
    for (const unsigned i : {0, 1, 2})
      box.mapItem(b, ids, i, b.add(locals[i], low[i]), locals[i]);
    body(place, ids);
  }
  Value size(unsigned dimension) { return box.operand(items::Size, dimension); }

  Box box;
  Triple low, counts;
};

class CpuGroup final : public PlacedGroup {
public:
  using PlacedGroup::PlacedGroup;

  void forItems(Builder &b, Body body) override {
    emitNest(b, counts, /*areItems=*/true, {}, [&](Triple at) {
      run(b, at, b.add(b.mul(b.add(b.mul(at[0], size(1)), at[1]), size(2)), at[2]), body);
    });
  }
  void barrier(Builder &) override {}
  Value localMemory(Builder &b, int64_t bytes) override { return b.allocate(b.integer(bytes)); }
  Value copies(Builder &b) override { return b.mul(b.mul(size(0), size(1)), size(2)); }
};

class GpuGroup final : public PlacedGroup {
public:
  GpuGroup(Builder &b, Box box, Triple low, Triple counts) : PlacedGroup(box, low, counts) {
    // Dividing 64 bits is slow there.
    const Type narrow = b.getI32Type();
    Value rest = b.call(items::itemNumber, narrow, {}).getResult();
    for (const unsigned i : {2, 1, 0}) {
      const Value along = b.createOrFold<arith::TruncIOp>(narrow, size(i));
      const bool isOutermost = i == 0 || (constantOf(size(0)) == 1 && constantOf(size(i - 1)) == 1);
      locals[i] = b.createOrFold<arith::ExtUIOp>(
          b.getI64Type(), isOutermost ? rest : b.createOrFold<arith::RemUIOp>(rest, along));
      rest = isOutermost ? b.zero(narrow) : b.createOrFold<arith::DivUIOp>(rest, along);
      exists = b.both(exists, b.less(locals[i], counts[i]));
    }
  }

  void forItems(Builder &b, Body body) override {
    b.when(exists, [&] { run(b, locals, b.integer(0), body); });
  }
  void barrier(Builder &b) override { b.call(items::barrier, {}, {}); }
  Value localMemory(Builder &b, int64_t bytes) override {
    return b.call(items::localMemory, b.pointerType(), {b.integer(bytes), b.integer(0)})
        .getResult();
  }
  Value copies(Builder &b) override { return b.integer(1); }

private:
  Triple locals;
  Value exists;
};

std::optional<int64_t> offsetInPacket(Operation *op, func::FuncOp item) {
  auto load = dyn_cast<LLVM::LoadOp>(op);
  if (!load)
    return std::nullopt;
  const Address address = Address::of(load.getAddr());
  return address.base == item.getArgument(items::Packet) ? address.offset.asConstant()
                                                         : std::nullopt;
}

/// The packet never changes, and local memory is the group's, so all items can share both.
void gatherShared(func::FuncOp item) {
  SmallVector<Operation *> found;
  item.walk([&](Operation *op) {
    if (offsetInPacket(op, item) || isCallTo(op, items::localMemory))
      found.push_back(op);
  });
  for (Operation *op : found) {
    const std::optional<int64_t> offset = offsetInPacket(op, item);
    op->moveBefore(&item.front(), item.front().begin());
    Builder b(op);
    for (OpOperand &use : op->getOpOperands())
      use.set(offset ? b.offset(item.getArgument(items::Packet), *offset)
                     : b.integer(*constantOf(use.get())));
  }
}

LogicalResult emitGroup(Builder &b, Box box, Group &group, IRMapping shared) {
  constexpr int64_t mostLocalBytes = 1 << 20;
  DenseMap<int64_t, Value> byKey;
  int64_t total = 0;
  for (Operation &op : box.item.front()) {
    if (!isCallTo(&op, items::localMemory))
      continue;
    const int64_t bytes = *constantOf(op.getOperand(0)), key = *constantOf(op.getOperand(1));
    if (key == 0 || !byKey.contains(key)) {
      byKey[key] = group.localMemory(b, bytes);
      total += bytes;
    }
    shared.map(op.getResult(0), byKey[key]);
    if (total > mostLocalBytes) {
      report(&op, "this kernel has more than 1 MiB of local memory", "use an array for scratch");
      return failure();
    }
  }
  return emitPhases(b, box.item, group, shared);
}

/// A fork costs about as much as so many additions in vectors.
int64_t fewestSharedOf(func::FuncOp item) {
  constexpr double threadedWork = 250'000;
  double work = 1;
  item.getBody().walk([&](Operation *op) {
    if (offsetInPacket(op, item))
      return;
    const bool accesses = isa<LLVM::LoadOp, LLVM::StoreOp>(op);
    const double cost = accesses ? static_cast<double>(accessOf(op).size) / 2 + 1
                        : isa<LLVM::GEPOp, arith::AddIOp, arith::MulIOp, arith::ShLIOp>(op)
                            ? 0
                            : costOf(op);
    work += cost * frequencyIn(op, &item.front());
  });
  return static_cast<int64_t>(threadedWork / work) + 2;
}

LogicalResult expandOnCpu(Builder &b, Box box, bool hasGroups, IRMapping shared) {
  const int64_t fewest = fewestSharedOf(box.item);
  box.call->getParentOfType<func::FuncOp>()->setAttr(items::fewestShared,
                                                     b.getI64IntegerAttr(fewest));
  Value threads, total = b.integer(1);
  Triple groups;
  for (const unsigned i : {0, 1, 2}) {
    const Value count = b.sub(box.operand(items::High, i), box.operand(items::Low, i));
    const Value size = box.operand(items::Size, i);
    groups[i] = b.div(b.sub(b.add(count, size), b.integer(1)), size);
    total = b.mul(total, count);
  }
  if (constantOf(box.operand(items::UsesThreads)) != 0)
    threads = b.select(b.less(total, b.integer(fewest)), b.integer(1), b.integer(0));
  if (WholeBox whole(box, threads); !hasGroups)
    return emitPhases(b, box.item, whole, shared);
  LogicalResult result = success();
  const Value one = b.integer(1), all = b.mul(b.mul(groups[0], groups[1]), groups[2]);
  // One loop, so that threads and GPUs share out all the groups.
  emitNest(b, {one, one, all}, /*areItems=*/false, threads, [&](Triple steps) {
    for (const unsigned i : {2, 1}) {
      const bool isOutermost = constantOf(groups[0]) == 1 && constantOf(groups[i - 1]) == 1;
      steps[i - 1] = isOutermost ? b.integer(0) : b.div(steps[i], groups[i]);
      steps[i] = b.sub(steps[i], b.mul(steps[i - 1], groups[i]));
    }
    Triple low, counts;
    for (const unsigned i : {0, 1, 2}) {
      const Value size = box.operand(items::Size, i);
      const Value group = b.add(steps[i], b.div(box.operand(items::Low, i), size));
      shared.map(box.parameter(items::Group, i), group);
      low[i] = b.mul(group, size);
      counts[i] =
          constantOf(size) == 1 ? size : b.min(b.sub(box.operand(items::High, i), low[i]), size);
    }
    CpuGroup group(box, low, counts);
    result = emitGroup(b, box, group, shared);
  });
  return result;
}

/// There the corners count groups.
LogicalResult expandOnGpu(Builder &b, Box box, bool hasGroups, IRMapping shared) {
  Triple low, counts;
  for (const unsigned i : {0, 1, 2}) {
    shared.map(box.parameter(items::Group, i), box.operand(items::Low, i));
    low[i] = b.mul(box.operand(items::Low, i), box.operand(items::Size, i));
    counts[i] = b.sub(box.operand(items::Extent, i), low[i]);
  }
  GpuGroup group(b, box, low, counts);
  const LogicalResult result = emitGroup(b, box, group, shared);
  // The same threads may go on to another group, with the same local memory.
  if (hasGroups)
    group.barrier(b);
  return result;
}

bool usesGroup(Operation *op) {
  return isCallTo(op, items::barrier) || isCallTo(op, items::localMemory);
}

LogicalResult expand(Box box, bool isOnGpu) {
  gatherShared(box.item);
  Builder b(box.call);
  IRMapping shared;
  shared.map(box.item.getArgument(items::Packet), box.operand(items::Packet));
  for (const unsigned i : llvm::seq<unsigned>(items::Extent, box.call.getNumOperands()))
    shared.map(box.item.getArgument(i), box.operand(i));
  for (Operation &op : box.item.front())
    if (const auto offset = offsetInPacket(&op, box.item)) {
      const Value address = b.offset(box.operand(items::Packet), *offset);
      b.clone(op, shared)->setOperand(0, address);
    }
  return (isOnGpu ? expandOnGpu : expandOnCpu)(b, box, holds(box.item, usesGroup), shared);
}

} // namespace

LogicalResult expandItems(ModuleOp module) {
  SmallVector<std::pair<func::CallOp, bool>> calls;
  module.walk([&](func::CallOp call) {
    if (auto kind = call->getAttrOfType<StringAttr>(attr::launch);
        kind && (kind == items::onCpu || kind == items::onGpu))
      calls.emplace_back(call, kind == items::onGpu);
  });
  SetVector<Operation *> bodies;
  for (auto [call, isOnGpu] : calls) {
    auto item = module.lookupSymbol<func::FuncOp>(call.getCallee());
    if (failed(expand({call, item}, isOnGpu)))
      return failure();
    call.erase();
    bodies.insert(item);
  }
  for (Operation *body : bodies)
    body->erase();
  const auto visit = [](LLVM::CallOp call) {
    if (!usesGroup(call))
      return WalkResult::advance();
    report(call, "this barrier or local memory is in a function that cannot be part of its kernel",
           "do not use those in a recursion");
    return WalkResult::interrupt();
  };
  return failure(!calls.empty() && !calls[0].second && module.walk(visit).wasInterrupted());
}

} // namespace cotan
