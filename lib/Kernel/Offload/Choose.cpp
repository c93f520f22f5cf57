// Decides which parts of a tensor program are launches, so that its buffers can stay on a GPU.
//
//   for {independent} { A }; load; add; store   =>   for {launch} { A }
//                                                    for 0 to 1 {launch} { load; add; store }
//
// A parallel loop is one launch. So is each run of other code that uses memory, on a single group.
// The host keeps only the loops and branches around large launches, and what no GPU can do.
#include "Kernel/Offload/Passes.h"

#include "Analysis/Access.h"
#include "Analysis/Calls.h"
#include "Analysis/Sums.h"
#include "Dialect/Libm.h"
#include "Kernel/Offload/Packet.h"

#include "mlir/Transforms/RegionUtils.h"

namespace cotan {
namespace {

/// Every driver can bind this many, beside the results and the heap.
constexpr size_t mostArrays = 12;

bool isPointer(Type type) { return isa<LLVM::LLVMPointerType>(type); }

bool isParallel(Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op);
  return loop && op->hasAttr(attr::independent) && constantOf(loop.getStep()) == 1 &&
         carriesOnlyFreeSums(Loop(op));
}

bool keepsTape(StringRef function) {
  return function.starts_with("cotan_loop_") || function.starts_with("cotan_request_");
}

/// Why `op` itself needs the host; empty if it does not.
std::string needOfHost(Operation *op) {
  if (auto what = op->getAttrOfType<StringAttr>(items::hostLoop))
    return what.str();
  if (auto call = dyn_cast<LLVM::CallOp>(op); call && !keepsTape(*call.getCallee()))
    return "the call to " + call.getCallee()->str();
  if (const LibmFunction *function = libmOf(op); function && !function->isOnGpus())
    return "the function " + function->name.str();
  const auto isWide = [](Type type) { return type.isIntOrFloat() && sizeOf(type) > 8; };
  return llvm::any_of(op->getResultTypes(), isWide) ? "arithmetic on more than 64 bits" : "";
}

SetVector<Value> arraysOf(Operation *op) {
  SetVector<Value> used(llvm::from_range, op->getOperands()), arrays;
  getUsedValuesDefinedAbove(op->getRegions(), used);
  for (const Value value : used)
    if (isPointer(value.getType()))
      arrays.insert(baseOf(value));
  return arrays;
}

void mark(Operation *launch) {
  launch->walk([](scf::ForOp loop) {
    if (isParallel(loop))
      loop->setAttr(items::itemLoop, UnitAttr::get(loop.getContext()));
  });
  launch->setAttr(items::launchLoop, UnitAttr::get(launch->getContext()));
}

/// Ops of one block that are to be one launch. Those between them are pure, and do not use them.
class Run {
public:
  bool uses(Operation *op) const {
    return holds(op, [&](Operation *nested) {
      return llvm::any_of(nested->getOperands(),
                          [&](Value each) { return ops.contains(each.getDefiningOp()); });
    });
  }

  void add(Operation *op) {
    SetVector<Value> more = arraysOf(op);
    more.set_union(arrays);
    if (more.size() > mostArrays)
      finish();
    arrays.set_union(arraysOf(op));
    ops.insert(op);
  }

  void finish() {
    if (llvm::any_of(ops, [](Operation *op) { return !isMemoryEffectFree(op); }))
      wrap();
    ops.clear();
    arrays.clear();
  }

private:
  bool isOutside(OpOperand &use) const {
    Operation *user = ops.front()->getBlock()->findAncestorOpInBlock(*use.getOwner());
    return !ops.contains(user);
  }

  void wrap() {
    Operation *next = ops.back()->getNextNode();
    // No pointer comes back from a GPU, so the host works those out again.
    for (Operation *op : llvm::reverse(ops))
      if (llvm::any_of(op->getResultTypes(), isPointer)) {
        next = Builder(next).clone(*op);
        op->replaceUsesWithIf(next->getResults(), [&](OpOperand &use) { return isOutside(use); });
      }
    Values results;
    for (Operation *op : ops)
      for (const Value result : op->getResults())
        if (llvm::any_of(result.getUses(), [&](OpOperand &use) { return isOutside(use); }))
          results.push_back(result);
    Builder b(next);
    b.setLoc(ops.back()->getLoc());
    const Values zeros(llvm::map_range(results, [&](Value v) { return b.zero(v.getType()); }));
    auto once = b.loop(b.integer(0), b.integer(1), zeros, [&](Value, ValueRange) {
      for (Operation *op : ops)
        op->moveBefore(b.getBlock(), b.getInsertionPoint());
      return results;
    });
    for (auto [inside, outside] : llvm::zip_equal(results, once.getResults()))
      inside.replaceUsesWithIf(outside,
                               [&](OpOperand &use) { return !once->isAncestor(use.getOwner()); });
    mark(once);
  }

  SetVector<Operation *> ops;
  SetVector<Value> arrays;
};

class Chooser {
public:
  explicit Chooser(ModuleOp module) : calls(module) {}

  void visit(func::FuncOp function) {
    if (function && visited.insert(function).second)
      visit(function.front());
  }

private:
  void visit(Block &block) {
    Run run;
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block.without_terminator()))) {
      const std::string need = needOfHostIn(op);
      if (isMemoryEffectFree(op) && need.empty() && op->getNumRegions() == 0) {
        if (run.uses(op))
          run.add(op);
      } else if (isa<AllocOp>(op) && !run.uses(op)) {
        continue;
      } else if (need.empty() && !isParallel(op) && fitsOneGroup(op)) {
        run.add(op);
      } else {
        run.finish();
        visitApart(op, need);
      }
    }
    run.finish();
  }

  void visitApart(Operation *op, const std::string &need) {
    if (need.empty() && isParallel(op))
      return mark(op);
    const auto isWorthVisiting = [&](Operation *inner) {
      return isa<func::CallOp>(inner) || (isParallel(inner) && needOfHostIn(inner).empty());
    };
    if (!need.empty() && (isParallel(op) || !holds(op, isWorthVisiting))) {
      emitRemark(op->getLoc()) << "device: " << need << " runs on the host";
      return;
    }
    for (Region &region : op->getRegions())
      for (Block &inner : region)
        visit(inner);
    visit(calls.calleeOf(op));
  }

  std::string needOfHostIn(Operation *root) const {
    std::string need;
    calls.walk(root, [&](Operation *op) {
      if (need.empty())
        need = needOfHost(op);
    });
    return need;
  }

  /// The host cannot follow a pointer that a GPU has stored, nor the other way round.
  bool fitsOneGroup(Operation *root) const {
    bool fits = llvm::none_of(root->getResultTypes(), isPointer) &&
                !isa<AllocOp, func::CallOp>(root) && arraysOf(root).size() <= mostArrays;
    calls.walk(root, [&](Operation *op) {
      auto call = dyn_cast<LLVM::CallOp>(op);
      const auto isPointerAccess = [&] {
        return isa<LLVM::LoadOp, LLVM::StoreOp>(op) &&
               isPointer((isa<LLVM::LoadOp>(op) ? op->getResult(0) : op->getOperand(0)).getType());
      };
      fits &= !op->hasAttr(attr::threads) && !call && !isPointerAccess();
    });
    return fits;
  }

  Calls calls;
  DenseSet<Operation *> visited;
};

} // namespace

LogicalResult chooseLaunches(ModuleOp module) {
  if (module->hasAttr(items::forGpus))
    Chooser(module).visit(module.lookupSymbol<func::FuncOp>("cotan_main"));
  return success();
}

} // namespace cotan
