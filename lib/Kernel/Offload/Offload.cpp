// Replaces each loop that stands for a launch by a call that runs it on a GPU.
//
//   %s = for %i {launch} { B(%p) }   =>   %partials = cotan_mirror_launch(@item, packet of %p)
//                                         %s = %partials ? their sum : for %i { B(%p) }
//
// The iterations are independent, and the runtime gives the GPU each block of memory that the loop
// names. A derivative keeps the loop, for arrays on the CPU, and a tensor program does not.
#include "Kernel/Offload/Passes.h"

#include "Analysis/Access.h"
#include "Analysis/Sums.h"
#include "Dialect/Library.h"
#include "Kernel/Offload/Outline.h"
#include "Transforms/Report.h"

namespace cotan {
namespace {

constexpr StringLiteral innerName = "cotan.items", descriptorSuffix = ".descriptor";

/// As in "the adjoint of a kernel (flow.cpp:12)".
std::string describe(scf::ForOp loop, bool isProgram) {
  std::string place;
  loop.getLoc()->walk([&](Location loc) {
    auto file = dyn_cast<FileLineColLoc>(loc);
    if (!file || file.getLine() == 0 || file.getFilename().strref().contains("include/cotan/"))
      return WalkResult::advance();
    place = (" (" + file.getFilename().strref() + ":" + Twine(file.getLine()) + ")").str();
    return WalkResult::interrupt();
  });
  return (isProgram ? "a kernel" : "the derivative of a kernel") + place;
}

/// Checkpointing copies loops to find what they touch.
bool doesAnything(scf::ForOp loop) {
  return loop.getNumResults() > 0 || holds(loop, [](Operation *op) {
           auto call = dyn_cast<LLVM::CallOp>(op);
           return op->getNumRegions() == 0 && !isMemoryEffectFree(op) && !isa<LLVM::LoadOp>(op) &&
                  !(call && call.getCallee().value_or("").starts_with("cotan_loop_"));
         });
}

/// Why a launch of a derivative stays on the host, whatever its device; empty if it does not.
StringRef needOfHost(scf::ForOp loop, const Calls &calls) {
  bool keepsFrames = false;
  calls.walk(loop.getOperation(), [&](Operation *op) {
    keepsFrames |=
        op->hasAttr(attr::thunk) && (op->hasAttr(attr::adjoint) || op->getNumResults() > 0);
  });
  if (keepsFrames)
    return "the tape of a custom rule is on the host";
  return loop->hasAttr(attr::independent) && carriesOnlyFreeSums(Loop(loop))
             ? ""
             : "its items must keep an order";
}

class Offloader {
public:
  Offloader(ModuleOp module, Calls &calls)
      : module(module), calls(calls), isProgram(module->hasAttr(items::forGpus)),
        inner(ModuleOp::create(module.getLoc(), innerName)) {
    for (auto function : module.getOps<func::FuncOp>())
      if (function->hasAttr(attr::entry) && prefix.empty())
        prefix = function.getName();
  }

  void visit(scf::ForOp loop) {
    Builder b(loop);
    const Value none = b.zero(b.pointerType());
    const auto start = [&] { return launch(b, loop); };
    const auto stay = [&] { return Values{none, b.integer(0)}; };
    auto launched = b.branch(isProgram ? b.boolean(true) : emitIsMirroring(b),
                             {b.pointerType(), b.getI64Type()}, start, stay);
    launched->setAttr(attr::coherent, b.getUnitAttr());
    auto choice = b.branch(
        isProgram ? b.boolean(true) : b.differ(launched.getResult(0), none), loop.getResultTypes(),
        [&] { return gather(b, loop, launched.getResult(0), launched.getResult(1)); },
        [&] { return Values(loop.getInitArgs()); });
    choice->setAttr(attr::coherent, b.getUnitAttr());
    loop->replaceAllUsesWith(choice);
    if (isProgram)
      return loop.erase();
    loop->moveBefore(choice.elseYield());
    choice.elseYield()->setOperands(loop.getResults());
  }

  void finish() {
    if (isProgram)
      emitRemark(module.getLoc()) << "device: " << launches << " launches of " << made.size()
                                  << " kernels";
    if (!made.empty())
      module.push_back(inner.release());
  }

private:
  /// Gives the partial results and the number of groups.
  Values launch(Builder &b, scf::ForOp loop) {
    ++launches;
    const Outlined outlined = outlineLaunch(b, loop, calls);
    const bool runs = outlined.obstacle.empty();
    if (!runs)
      remarkOn(loop, "runs only on the CPU: " + StringRef(outlined.obstacle).split('\n').first);
    // One that cannot run needs only the arrays that tell the device.
    const Packet shape{{}, std::min(std::ssize(outlined.pointers), cotan_most_arrays)};
    const int64_t bytes = shape.offsetOfNumber(runs ? std::ssize(outlined.numbers) : 0);
    const Value packet = b.allocate(b.integer(bytes), 16);
    for (const int64_t i : llvm::seq(shape.arrays))
      b.store(outlined.pointers[i] ? mirrored(b, outlined.pointers[i]) : b.zero(b.pointerType()),
              b.offset(packet, 8 * i));
    for (const int64_t i : llvm::seq(runs ? std::ssize(outlined.numbers) : 0))
      b.store(packed(b, outlined.numbers[i]), b.offset(packet, shape.offsetOfNumber(i)));
    const std::string numbers =
        (Twine(shape.arrays) + "," + Twine(bytes) + "," + Twine(outlined.groupItems)).str();
    const Value descriptor = LLVM::AddressOfOp::create(
        b, b.pointerType(), declare(outlined, numbers, describe(loop, isProgram)));
    return {b.call("cotan_mirror_launch", b.pointerType(),
                   {descriptor, packet, outlined.groups, b.integer(outlined.groupItems),
                    b.integer(outlined.written), b.integer(8 * int64_t{loop.getNumResults()}),
                    b.integer(outlined.heapUse)})
                .getResult(),
            outlined.groups};
  }

  /// Sees to it that the runtime knows the block of `pointer`.
  Value mirrored(Builder &b, Value pointer) {
    if (auto address = pointer.getDefiningOp<LLVM::AddressOfOp>())
      b.call("cotan_mirror_constant", {},
             {pointer,
              b.integer(sizeOf(
                  calls.symbols().lookup<LLVM::GlobalOp>(address.getGlobalName()).getType()))});
    if (auto alloc = pointer.getDefiningOp<AllocOp>(); alloc && constantOf(alloc.getBytes()))
      alloc->setAttr(attr::coherent, b.getUnitAttr());
    return pointer;
  }

  static Values gather(Builder &b, scf::ForOp loop, Value partials, Value groups) {
    const auto read = [&](Value group, unsigned index) {
      const Value row = b.mul(group, b.integer(8 * int64_t{loop.getNumResults()}));
      return loadPacked(b, loop.getResult(index).getType(),
                        b.offset(b.offset(partials, row), 8 * int64_t{index}));
    };
    const auto indices = llvm::seq(loop.getNumResults());
    if (!loop->hasAttr(attr::independent) || indices.empty())
      return Values(llvm::map_range(indices, [&](unsigned i) { return read(b.integer(0), i); }));
    auto sum = b.loop(b.integer(0), groups, loop.getInitArgs(), [&](Value group, ValueRange sums) {
      return Values(
          llvm::map_range(indices, [&](unsigned i) { return b.sum(sums[i], read(group, i)); }));
    });
    sum->setAttr(attr::fallback, b.getUnitAttr());
    return Values(sum.getResults());
  }

  /// Takes the item over, and returns the name of its descriptor.
  std::string declare(const Outlined &outlined, const std::string &numbers, StringRef name) {
    func::FuncOp item = outlined.item;
    const auto isSame = [&](const auto &other) {
      return other.second == numbers + outlined.obstacle &&
             OperationEquivalence::isRegionEquivalentTo(&item.getBody(), &other.first->getRegion(0),
                                                        OperationEquivalence::IgnoreLocations);
    };
    if (const auto *same = llvm::find_if(made, isSame); same != made.end()) {
      item.erase();
      return (func::FuncOp(same->first).getName() + descriptorSuffix).str();
    }
    item.setName(prefix + ".item" + std::to_string(made.size()));
    Builder b(item.getLoc(), module.getBody());
    item->setAttr("passthrough",
                  b.getArrayAttr({b.getStrArrayAttr({items::loopShape, numbers}),
                                  b.getStrArrayAttr({items::loopName, name}),
                                  b.getStrArrayAttr({items::loopObstacle, outlined.obstacle})}));
    made.emplace_back(item, numbers + outlined.obstacle);
    inner->push_back(item);
    for (Operation *symbol : outlined.symbols)
      if (copied.insert(symbol).second)
        inner->push_back(symbol->clone());
    const std::string descriptor = (item.getName() + descriptorSuffix).str();
    LLVM::LLVMFuncOp::create(b, item.getName(),
                             LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(b.getContext()),
                                                         item.getArgumentTypes()));
    auto global = LLVM::GlobalOp::create(b, b.pointerType(), /*isConstant=*/false,
                                         LLVM::Linkage::Internal, descriptor, Attribute());
    b.createBlock(&global.getInitializerRegion());
    LLVM::ReturnOp::create(b, Value(LLVM::AddressOfOp::create(b, b.pointerType(), item.getName())));
    return descriptor;
  }

  ModuleOp module;
  Calls &calls;
  bool isProgram;
  std::string prefix;
  OwningOpRef<ModuleOp> inner;
  SmallVector<std::pair<func::FuncOp, std::string>> made;
  DenseSet<Operation *> copied;
  int64_t launches = 0;
};

} // namespace

LogicalResult offloadLoops(ModuleOp module) {
  if (!module->hasAttr(items::usesArrays) && !module->hasAttr(items::forGpus))
    return success();
  Calls calls(module);
  SmallVector<scf::ForOp> loops;
  module.walk<WalkOrder::PreOrder>([&](scf::ForOp loop) {
    if (!loop->hasAttr(items::launchLoop))
      return WalkResult::advance();
    if (const StringRef need = module->hasAttr(items::forGpus) ? "" : needOfHost(loop, calls);
        !need.empty())
      remarkOn(loop, "runs on the CPU even for arrays on a GPU, since " + need);
    else if (doesAnything(loop))
      loops.push_back(loop);
    return WalkResult::skip();
  });
  Offloader offloader(module, calls);
  for (const scf::ForOp loop : loops)
    offloader.visit(loop);
  offloader.finish();
  return success();
}

LogicalResult lowerItems(ModuleOp module, function_ref<LogicalResult(ModuleOp)> lower) {
  const OwningOpRef<ModuleOp> inner = module.lookupSymbol<ModuleOp>(innerName);
  if (!inner)
    return success();
  inner.get()->remove();
  if (failed(lower(*inner)))
    return failure();
  SymbolTable symbols(module);
  for (auto symbol : llvm::to_vector(inner.get().getOps<SymbolOpInterface>())) {
    Operation *known = symbols.lookup(symbol.getNameAttr());
    if (known && (!isa<LLVM::LLVMFuncOp>(known) || symbol->getRegion(0).empty()))
      continue;
    if (known)
      symbols.erase(known);
    symbol->moveBefore(module.getBody(), module.getBody()->end());
  }
  return success();
}

} // namespace cotan
