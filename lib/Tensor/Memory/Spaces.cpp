// Moves temporaries from memory to the stack, a row at a time where that makes them small enough.
//
//   forall [%i, %j] { store %t[%i, %j] }        forall [%i] { %t = buffer stack
//   forall [%i] { sum of %t[%i, ...] }     =>                 forall [%j] { store %t[%j] }
//                                                             sum of %t[...] }
//
// Neighbouring nests may share their leading dimensions if every buffer that one of them writes is
// touched, by all of them, only in the row that those dimensions name.
#include "Tensor/Passes.h"

#include "Tensor/Indices/Work.h"

namespace cotan {
namespace {

using nest::BufferOp, nest::ForallOp;

/// How many leading dimensions of a nest each buffer's accesses follow.
struct Rows {
  llvm::MapVector<Value, size_t> depths;
  DenseSet<Value> written;

  void add(ForallOp nest) {
    nest.walk([&](Operation *op) {
      for (const Value buffer : op->getOperands()) {
        if (!isa<MemRefType>(buffer.getType()) || isDefinedIn(buffer, nest))
          continue;
        const auto subscript = Subscript::of(op);
        size_t &depth = depths.try_emplace(buffer, SIZE_MAX).first->second;
        depth = subscript ? std::min(depth, nest.getShape().size()) : 0;
        while (depth > 0 && !subscript->follows(nest, depth))
          --depth;
        if (!isa<nest::LoadOp>(op))
          written.insert(buffer);
      }
    });
  }
};

/// A reduction down the columns of its input wants the last dimension for its vectors.
size_t mostSharedBy(ForallOp nest) {
  const size_t rank = nest.getShape().size();
  const bool wantsLast =
      rank > 0 && holds(nest, [&](Operation *op) {
        const auto subscript = Subscript::of(op);
        return subscript && op->getParentOp() != nest && Loop(op->getParentOp()) &&
               !subscript->indices.empty() &&
               subscript->indices.back() == nest.getBody()->getArgument(rank - 1);
      });
  return nest->hasAttr(attr::blocked) ||
                 holds(nest, [&](Operation *op) { return op != nest && isa<ForallOp>(op); })
             ? 0
             : rank - wantsLast;
}

struct Group {
  SmallVector<ForallOp> nests;
  Rows rows;
  size_t depth = SIZE_MAX;

  /// Takes `nest` in, if it reads or writes what the group does and enough rows are left.
  bool join(ForallOp nest) {
    constexpr int64_t fewestRows = 16;
    Rows own, all = rows;
    own.add(nest);
    all.add(nest);
    const ArrayRef<int64_t> shape = nest.getShape();
    size_t shared = std::min(depth, mostSharedBy(nest));
    if (!nests.empty()) {
      shared = std::min<size_t>(shared,
                                llvm::mismatch(shape, nests[0].getShape()).first - shape.begin());
      for (const Value buffer : all.written)
        shared = std::min(shared, all.depths.lookup(buffer));
      const bool sharesData = llvm::any_of(own.depths, [&](auto entry) {
        return rows.depths.contains(entry.first) && entry.second >= shared;
      });
      if (!sharesData || countOf(shape.take_front(shared)) < fewestRows)
        return false;
    }
    nests.push_back(nest);
    rows = std::move(all);
    depth = shared;
    return true;
  }

  /// Whether the nests can move down past `op`.
  bool canPass(Operation *op) const {
    auto load = dyn_cast<nest::LoadOp>(op);
    return load ? !rows.written.contains(load.getBuffer())
                : isa<BufferOp>(op) || isMemoryEffectFree(op);
  }
};

ForallOp merge(const Group &group) {
  ForallOp last = group.nests.back();
  Builder b(last);
  auto merged = emitForall(b, last.getShape().take_front(group.depth), [&](ValueRange indices) {
    for (ForallOp nest : group.nests) {
      Block *body = nest.getBody();
      for (auto [argument, index] : llvm::zip(body->getArguments(), indices))
        argument.replaceAllUsesWith(index);
      body->eraseArguments(0, group.depth);
      nest.setShape(nest.getShape().drop_front(group.depth));
      nest->moveBefore(b.getBlock(), b.getBlock()->end());
    }
  });
  for (ForallOp nest : group.nests)
    if (const Attribute threads = nest->removeAttr(attr::threads))
      merged->setAttr(attr::threads, threads);
  return merged;
}

/// Keeps one row of each buffer that only `merged` uses.
void shrinkBuffers(ForallOp merged, const Group &group, int64_t stackBytes) {
  int64_t shrunk = 0;
  for (const Value buffer : llvm::make_first_range(group.rows.depths)) {
    auto op = buffer.getDefiningOp<BufferOp>();
    if (!op || op->getBlock() != merged->getBlock() || !group.rows.written.contains(buffer) ||
        !llvm::all_of(op->getUsers(), [&](Operation *user) { return merged->isAncestor(user); }))
      continue;
    const auto row =
        MemRefType::get(shapeOf(buffer).drop_front(group.depth), getElementTypeOrSelf(buffer));
    if (bytesOf(row) > stackBytes)
      continue;
    stackBytes -= bytesOf(row);
    ++shrunk;
    for (Operation *user : op->getUsers())
      user->eraseOperands(Subscript::of(user)->indices.getBeginOperandIndex(), group.depth);
    op.getResult().setType(row);
    op->moveBefore(&merged.getBody()->front());
  }
  emitRemark(merged.getLoc()) << "memory spaces: " << group.nests.size() << " kernels run together "
                              << "over " << countOf(merged.getShape()) << " rows, and " << shrunk
                              << " of their tensors stay on the stack";
}

void mergeRows(Block &block, int64_t stackBytes) {
  Group group;
  const auto finish = [&] {
    if (group.nests.size() > 1)
      shrinkBuffers(merge(group), group, stackBytes);
    group = {};
  };
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
    if (auto nest = dyn_cast<ForallOp>(op)) {
      if (group.join(nest))
        continue;
      finish();
      group.join(nest);
    } else if (!group.canPass(op)) {
      finish();
      for (Region &region : op->getRegions())
        for (Block &nested : region)
          mergeRows(nested, stackBytes);
    }
  }
  finish();
}

} // namespace

LogicalResult chooseMemorySpaces(ModuleOp module, int64_t stackBytes) {
  // LLVM keeps the smallest buffers in registers, if they are on the stack.
  constexpr int64_t smallBytes = 256;
  for (auto function : module.getOps<func::FuncOp>())
    mergeRows(function.front(), stackBytes);
  module.walk([&](BufferOp buffer) {
    auto nest = buffer->getParentOfType<ForallOp>();
    buffer.setStack(bytesOf(buffer.getType()) <=
                    (nest ? std::max(stackBytes, smallBytes) : smallBytes));
    for (; nest && !buffer.getStack(); nest = nest->getParentOfType<ForallOp>())
      nest->setAttr(attr::serial, UnitAttr::get(module.getContext()));
  });
  return success();
}

} // namespace cotan
