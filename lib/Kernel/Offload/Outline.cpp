#include "Kernel/Offload/Outline.h"

#include "Analysis/Access.h"
#include "Kernel/Offload/Groups.h"
#include "Transforms/Report.h"

#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/RegionUtils.h"

namespace cotan {
namespace {

/// Returns a function that is still called, or null.
func::FuncOp inlineCalls(Operation *root, const Calls &calls) {
  constexpr int deepest = 24, mostCalls = 4096;
  for (int depth = 0, count = 0;; ++depth) {
    SmallVector<func::CallOp> sites;
    root->walk([&](func::CallOp call) { sites.push_back(call); });
    count += static_cast<int>(sites.size());
    if (sites.empty() || depth == deepest || count > mostCalls)
      return sites.empty() ? nullptr : calls.calleeOf(sites[0]);
    for (func::CallOp call : sites) {
      Block &body = calls.calleeOf(call).front();
      IRMapping mapping;
      mapping.map(body.getArguments(), call.getOperands());
      Builder b(call);
      for (Operation &op : body.without_terminator())
        b.clone(op, mapping);
      for (auto [result, value] :
           llvm::zip_equal(call.getResults(), body.getTerminator()->getOperands()))
        result.replaceAllUsesWith(mapping.lookup(value));
      call.erase();
    }
  }
}

void replaceByZeros(Operation *op) {
  Builder b(op);
  for (Value result : op->getResults())
    result.replaceAllUsesWith(b.zero(result.getType()));
  op->erase();
}

/// A request that uses a GPU keeps its whole tape, so the hooks of checkpointing are never called.
void dropHooks(scf::ForOp loop) {
  loop.walk([](LLVM::CallOp call) {
    if (call.getCallee().value_or("").starts_with("cotan_loop_"))
      replaceByZeros(call);
  });
  loop.getBody()->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isOpTriviallyDead(op))
      op->erase();
  });
}

bool isOnlyRead(Value pointer) {
  return llvm::all_of(pointer.getUses(), [](OpOperand &use) {
    Operation *user = use.getOwner();
    if (isa<LLVM::GEPOp, arith::SelectOp>(user))
      return isOnlyRead(user->getResult(0));
    return isa<LLVM::LoadOp, LLVM::ICmpOp, LLVM::PtrToIntOp>(user) ||
           (isa<CopyOp>(user) && use.getOperandNumber() == 1);
  });
}

/// Puts on the heap what does not fit in a group's or an item's memory. Returns how that is used.
int64_t placeMemory(scf::ForOp groups, int64_t groupItems) {
  constexpr int64_t largestPrivate = 1024;
  int64_t use = cotan_heap_none, localBytes = 16 << 10;
  groups.walk([&](LLVM::LoadOp load) {
    if (load.getType() == load.getAddr().getType())
      use = cotan_heap_read;
  });
  SmallVector<AllocOp> allocs;
  groups.walk([&](AllocOp alloc) { allocs.push_back(alloc); });
  for (AllocOp alloc : allocs) {
    zeroApart(alloc);
    const std::optional<int64_t> bytes = constantOf(alloc.getBytes());
    Operation *const items = itemLoopAround(alloc);
    bool isKept = alloc.getTape();
    for (Operation *op = alloc; op != groups->getParentOp(); op = op->getParentOp())
      isKept &= !op->hasAttr(attr::scoped);
    if (bytes && !alloc.getTape()) {
      const bool isLocal = !items && groupItems > 1;
      if (*bytes <= (isLocal ? localBytes : largestPrivate)) {
        localBytes -= isLocal ? *bytes : 0;
        continue;
      }
      // Once is enough for all iterations of the loops between.
      alloc->moveBefore(&Loop(items ? items : groups).body().front());
      alloc.getBytesMutable().assign(Builder(alloc).integer(*bytes));
    }
    alloc.setTape(true);
    use = std::max(use, isKept ? cotan_heap_kept : cotan_heap_scratch);
  }
  return use;
}

class Outliner {
public:
  Outliner(Calls &calls, scf::ForOp groups, Outlined &made)
      : calls(calls), groups(groups), made(made) {
    if (groups.getNumResults() > 0)
      made.pointers.emplace_back();
    SetVector<Value> used;
    getUsedValuesDefinedAbove(groups.getRegion(), used);
    for (const Value value : used)
      capture(value);
    if (made.heapUse != cotan_heap_none)
      made.pointers.emplace_back();
  }

  void emitItem() {
    OpBuilder outside(groups.getContext());
    SmallVector<Type> types(items::Size + 3, outside.getI64Type());
    types[items::Packet] = LLVM::LLVMPointerType::get(groups.getContext());
    made.item = func::FuncOp::create(groups.getLoc(), "item", outside.getFunctionType(types, {}));
    Builder b(groups.getLoc(), made.item.addEntryBlock());
    made.item->setAttr(items::arrays, b.getI64IntegerAttr(std::ssize(made.pointers)));
    made.item->setAttr(attr::groupItems, b.getI64IntegerAttr(made.groupItems));
    made.item->setAttr(attr::heapUse, b.getI64IntegerAttr(made.heapUse));
    const Packet packet = Packet::of(made.item);
    IRMapping mapping = unpack(b, packet);
    const Value group =
        b.add(made.item.getArgument(items::Group + 2),
              b.load(b.getI64Type(), b.offset(packet.address, packet.offsetOfFirstGroup())));
    mapping.map(groups.getInductionVar(), group);
    for (const Value sum : groups.getRegionIterArgs())
      mapping.map(sum, b.zero(sum.getType()));
    for (Operation &op : groups.getBody()->without_terminator())
      b.clone(op, mapping);
    const int64_t count = groups.getNumResults();
    for (const auto [index, sum] : llvm::enumerate(Loop(groups).yields()))
      b.store(packed(b, mapping.lookup(sum)),
              b.offset(b.offset(packet.block(b, 0), b.mul(group, b.integer(8 * count))),
                       8 * static_cast<int64_t>(index)));
    func::ReturnOp::create(b);
    for (const auto [index, pointer] : llvm::enumerate(made.pointers))
      if (pointer && !isOnlyRead(mapping.lookup(pointer)) && index < cotan_most_arrays)
        made.written |= int64_t{1} << index;
    made.item.walk([&](Operation *op) { noteSymbol(op); });
  }

private:
  /// A large table of a tensor program is an array.
  bool isCopied(LLVM::AddressOfOp address) {
    constexpr int64_t largest = 1024;
    auto global = calls.symbols().lookup<LLVM::GlobalOp>(address.getGlobalName());
    return !global || !global.getValue() || sizeOf(global.getType()) <= largest;
  }

  void capture(Value value) {
    if (!seen.insert(value).second)
      return;
    Operation *op = value.getDefiningOp();
    auto address = dyn_cast_if_present<LLVM::AddressOfOp>(op);
    if (address
            ? isCopied(address)
            : isa_and_present<LLVM::GEPOp, LLVM::ZeroOp>(op) || matchPattern(value, m_Constant())) {
      for (const Value operand : op->getOperands())
        capture(operand);
      repeated.push_back(op);
    } else if (isa<LLVM::LLVMPointerType>(value.getType())) {
      made.pointers.push_back(value);
    } else {
      made.numbers.push_back(value);
      if (!value.getType().isIntOrFloat() || sizeOf(value.getType()) > 8)
        made.obstacle = "it computes with a type that GPUs lack, such as long double\n  remedy: "
                        "use half, float, double and integers of up to 64 bits";
    }
  }

  IRMapping unpack(Builder &b, const Packet &packet) {
    IRMapping mapping;
    for (const int64_t i : llvm::seq(packet.arrays))
      if (made.pointers[i])
        mapping.map(made.pointers[i], b.offset(packet.block(b, i),
                                               packet.place(b, i, offsetof(cotan_place, offset))));
    for (const int64_t i : llvm::seq(std::ssize(made.numbers)))
      mapping.map(made.numbers[i], loadPacked(b, made.numbers[i].getType(),
                                              b.offset(packet.address, packet.offsetOfNumber(i))));
    for (Operation *op : repeated)
      b.clone(*op, mapping);
    return mapping;
  }

  void noteSymbol(Operation *op) {
    for (const NamedAttribute attribute : op->getAttrs())
      if (auto name = dyn_cast<FlatSymbolRefAttr>(attribute.getValue()))
        made.symbols.insert(calls.symbols().lookup(name.getAttr()));
  }

  Calls &calls;
  scf::ForOp groups;
  Outlined &made;
  DenseSet<Value> seen;
  /// Cheaper to do again than to pass.
  SmallVector<Operation *> repeated;
};

} // namespace

Value packed(Builder &b, Value number) {
  return isa<IntegerType>(number.getType()) && sizeOf(number.getType()) < 8
             ? arith::ExtUIOp::create(b, b.getI64Type(), number)
             : number;
}

Value loadPacked(Builder &b, Type type, Value address) {
  if (!isa<IntegerType>(type) || sizeOf(type) >= 8)
    return b.load(type, address);
  return arith::TruncIOp::create(b, type, b.load(b.getI64Type(), address));
}

void zeroApart(AllocOp alloc) {
  constexpr int64_t word = 4, mostStores = 16;
  if (!alloc.getZeroed())
    return;
  alloc.setZeroed(false);
  Builder b(alloc);
  const Value words = b.div(b.add(alloc.getBytes(), b.integer(word - 1)), b.integer(word));
  alloc.getBytesMutable().assign(b.mul(words, b.integer(word)));
  alloc.setAlignment(std::max<int64_t>(static_cast<int64_t>(alloc.getAlignment()), word));
  b.setInsertionPointAfter(alloc);
  if (constantOf(words).value_or(INT64_MAX) <= mostStores) {
    FillOp::create(b, alloc, b.zero(b.getI8Type()), alloc.getBytes(), /*inert=*/true, nullptr);
    return;
  }
  auto loop = b.loop(b.integer(0), words, {}, [&](Value i, ValueRange) {
    b.store(b.zero(b.getI32Type()), b.offset(alloc, b.mul(i, b.integer(word))));
    return Values();
  });
  if (!itemLoopAround(alloc))
    loop->setAttr(items::itemLoop, b.getUnitAttr());
}

Outlined outlineLaunch(Builder &b, scf::ForOp launch, Calls &calls) {
  auto copy = cast<scf::ForOp>(b.clone(*launch));
  Outlined made{};
  if (func::FuncOp left = inlineCalls(copy, calls)) {
    made.obstacle = "'" + sourceName(left.getName()) +
                    "' is recursive, or too large to inline\n  remedy: write it as a loop";
    copy.walk([](func::CallOp call) { replaceByZeros(call); });
  }
  dropHooks(copy);
  auto [groups, groupItems] = formGroups(copy);
  made.groups = groups.getUpperBound();
  made.groupItems = groupItems;
  made.heapUse = placeMemory(groups, groupItems);
  Outliner(calls, groups, made).emitItem();
  groups.erase();
  if (std::ssize(made.pointers) > cotan_most_arrays ||
      Packet::of(made.item).offsetOfNumber(std::ssize(made.numbers)) > cotan_most_packet_bytes)
    made.obstacle = "with its shadows and tapes it has more than 30 arrays, or 3840 bytes of "
                    "arguments\n  remedy: split the kernel, or use a narrower batch";
  return made;
}

} // namespace cotan
