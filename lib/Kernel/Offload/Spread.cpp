// Turns the code of a whole group into that of each of its items.
//
//   %x = load; store; for %i {items} { B }   =>   %x = load; barrier; if first { store }; barrier
//                                                 for %i = own, own + size, ... { B }
//
// Outside the loops over items, all items compute and read the same, and the first alone writes.
// Barriers keep each write apart from the other items' accesses before and after it, so the group
// sees memory as one thread would.
#include "Kernel/Offload/Passes.h"

#include "Analysis/Access.h"
#include "Kernel/Offload/Packet.h"

namespace cotan {
namespace {

class Spreader {
public:
  explicit Spreader(func::FuncOp item)
      : item(item), own(item.getArgument(items::Local + 2)),
        size(item->getAttrOfType<IntegerAttr>(attr::groupItems).getInt()) {
    if (size > 1)
      visit(item.front());
  }

private:
  /// What has been done to memory since the last barrier.
  enum Traffic : uint8_t { None = 0, AllRead = 1, FirstWrote = 2, AllWrote = 4, CellsRead = 8 };

  Value localMemory(int64_t bytes) {
    Builder b(&item.front().front());
    return b.call(items::localMemory, b.pointerType(), {b.integer(bytes), b.integer(0)})
        .getResult();
  }

  void waitFor(Builder &b, unsigned kinds) {
    if ((traffic & kinds) == 0)
      return;
    b.call(items::barrier, {}, {});
    traffic = None;
  }

  Traffic trafficOf(Operation *root) {
    Traffic most = None;
    root->walk([&](Operation *op) {
      auto load = dyn_cast<LLVM::LoadOp>(op);
      if (op->getNumRegions() > 0 || isMemoryEffectFree(op) ||
          (load && baseOf(load.getAddr()) == item.getArgument(items::Packet)))
        return;
      most = std::max(most, load && !load.getVolatile_() ? AllRead : FirstWrote);
    });
    return most;
  }

  void visit(Block &block) {
    constexpr unsigned any = AllRead | FirstWrote | AllWrote;
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block.without_terminator()))) {
      Builder b(op);
      if (isa<AllocOp>(op)) {
        op->getResult(0).replaceAllUsesWith(localMemory(*constantOf(op->getOperand(0))));
        op->erase();
      } else if (isItemLoop(op)) {
        waitFor(b, any);
        share(cast<scf::ForOp>(op));
      } else if (holds(op, isItemLoop)) {
        waitFor(b, any);
        for (Region &region : op->getRegions())
          for (Block &inner : region)
            visit(inner);
      } else if (const Traffic kind = trafficOf(op); kind == AllRead) {
        waitFor(b, FirstWrote | AllWrote);
        traffic |= AllRead;
      } else if (kind == FirstWrote) {
        waitFor(b, AllRead | AllWrote);
        leaveToFirst(op);
      }
    }
    if (Builder b(block.getTerminator()); block.getParentOp() != item)
      waitFor(b, any | (Loop(block.getParentOp()) ? CellsRead : None));
  }

  static void put(Builder &b, Value value, Value cell) {
    b.store(value.getType().isInteger(1) ? arith::ExtUIOp::create(b, b.getI32Type(), value) : value,
            cell);
  }
  static Value get(Builder &b, Type type, Value cell) {
    return type.isInteger(1) ? b.differ(b.load(b.getI32Type(), cell), b.zero(b.getI32Type()))
                             : b.load(type, cell);
  }

  Value isItem(Builder &b, int64_t number) {
    return b.compare(arith::CmpIPredicate::eq, own, b.integer(number));
  }

  void leaveToFirst(Operation *op) {
    Builder b(op);
    SmallVector<std::pair<Value, Value>> cells;
    for (const Value result : op->getResults())
      if (!result.use_empty())
        cells.emplace_back(result, localMemory(8));
    Operation *copy = nullptr;
    b.when(isItem(b, 0), [&] {
      copy = b.clone(*op);
      for (const auto &[result, cell] : cells)
        put(b, copy->getResult(cast<OpResult>(result).getResultNumber()), cell);
    });
    traffic |= FirstWrote;
    if (!cells.empty()) {
      waitFor(b, FirstWrote);
      traffic |= CellsRead;
    }
    for (auto [result, cell] : cells)
      result.replaceAllUsesWith(get(b, result.getType(), cell));
    op->erase();
  }

  void share(scf::ForOp loop) {
    Builder b(loop);
    const Value count = b.sub(loop.getUpperBound(), loop.getLowerBound());
    const auto iteration = [&](Value step, ValueRange sums) {
      Values arguments{b.add(loop.getLowerBound(), step)};
      llvm::append_range(arguments, sums);
      return b.splice(loop.getBody(), arguments);
    };
    const Values zeros(llvm::map_range(loop.getResultTypes(), [&](Type t) { return b.zero(t); }));
    Values sums;
    if (mostIterationsOf(loop).value_or(INT64_MAX) <= size) {
      sums =
          b.when(b.less(own, count), loop.getResultTypes(), [&] { return iteration(own, zeros); });
    } else {
      const Value turns = arith::ShRSIOp::create(b, b.sub(b.add(count, b.integer(size - 1)), own),
                                                 b.integer(llvm::Log2_64(size)));
      sums = b.loop(b.integer(0), turns, zeros, [&](Value turn, ValueRange carried) {
                return iteration(b.add(b.mul(turn, b.integer(size)), own), carried);
              }).getResults();
    }
    traffic |= AllWrote;
    for (size_t first = 0; first < sums.size(); first += rows)
      addUp(b, MutableArrayRef(sums).drop_front(first).take_front(rows));
    for (auto [result, init, sum] : llvm::zip_equal(loop.getResults(), loop.getInitArgs(), sums))
      result.replaceAllUsesWith(b.sum(init, sum));
    loop.erase();
  }

  /// Replaces each item's own sums by those of the group.
  void addUp(Builder &b, MutableArrayRef<Value> sums) {
    if (!table)
      table = localMemory(8 * size * rows);
    const auto entry = [&](int64_t row, Value column) {
      return b.offset(b.offset(table, 8 * size * row), b.mul(column, b.integer(8)));
    };
    const auto indices = llvm::seq(std::ssize(sums));
    for (const int64_t row : indices)
      put(b, sums[row], entry(row, own));
    b.call(items::barrier, {}, {});
    const Value cells = localMemory(8 * rows);
    for (const int64_t row : indices)
      b.when(isItem(b, row), [&] {
        const Type type = sums[row].getType();
        auto total =
            b.loop(b.integer(0), b.integer(size), b.zero(type), [&](Value i, ValueRange sum) {
              return Values{b.sum(sum[0], get(b, type, entry(row, i)))};
            });
        put(b, total.getResult(0), b.offset(cells, 8 * row));
      });
    b.call(items::barrier, {}, {});
    traffic = CellsRead;
    for (const int64_t row : indices)
      sums[row] = get(b, sums[row].getType(), b.offset(cells, 8 * row));
  }

  static constexpr int64_t rows = 4;

  func::FuncOp item;
  Value own;
  int64_t size;
  unsigned traffic = None;
  /// A row for each sum that is being added up, and a column for each item.
  Value table;
};

} // namespace

LogicalResult spreadOverGroups(ModuleOp module) {
  for (auto item : llvm::to_vector(module.getOps<func::FuncOp>()))
    Spreader{item};
  return success();
}

} // namespace cotan
