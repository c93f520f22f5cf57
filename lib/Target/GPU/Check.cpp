// Leaves only what every kind of GPU can do, or says what is in the way.
//
//   llvm.call @abort()   =>   if cmpxchg(control.fault, 0, Aborted) { control.kernel = ... }
//
// An item goes on after a fault, since it may have barriers to keep. The host throws at its next
// wait, so nothing that the item computes afterwards is taken for a result.
#include "Target/GPU/Emit.h"

#include "Dialect/Libm.h"
#include "Dialect/Library.h"
#include "Target/GPU/Origins.h"
#include "Transforms/Report.h"

#include <cstddef>

namespace cotan {
namespace {

constexpr StringLiteral useCpu = "launch it on the CPU, or ";

bool isLegal(Type type) {
  return isa<LLVM::LLVMPointerType>(type) || type.isF16() || type.isF32() || type.isF64() ||
         (isa<IntegerType>(type) && type.getIntOrFloatBitWidth() <= 64);
}

bool isLegalAtomic(Operation *op) {
  using enum LLVM::AtomicBinOp;
  auto update = dyn_cast<LLVM::AtomicRMWOp>(op);
  const Type type = op->getOperand(isa<AccumulateOp>(op) ? 0 : 1).getType();
  return type.isIntOrFloat() && sizeOf(type) >= 4 &&
         (!update || llvm::is_contained({xchg, add, sub, _and, _or, _xor, max, min, umax, umin,
                                         fadd, fsub, fmax, fmin},
                                        update.getBinOp()));
}

bool isLegal(Operation *op) {
  if (isa<AccumulateOp, LLVM::AtomicRMWOp, LLVM::AtomicCmpXchgOp>(op))
    return isLegalAtomic(op);
  if (isa<LLVM::ExtractValueOp>(op))
    return op->getOperand(0).getDefiningOp<LLVM::AtomicCmpXchgOp>() != nullptr;
  return (isa<arith::ArithDialect, scf::SCFDialect>(op->getDialect()) && !isa<arith::RemFOp>(op)) ||
         isa<func::ReturnOp, math::AbsFOp, math::AbsIOp, math::CeilOp, math::CopySignOp,
             math::FloorOp, math::FmaOp, math::SqrtOp, LLVM::BitcastOp, LLVM::FMulAddOp,
             LLVM::FreezeOp, LLVM::GEPOp, LLVM::ICmpOp, LLVM::IntToPtrOp, LLVM::LoadOp,
             LLVM::PtrToIntOp, LLVM::StoreOp, LLVM::ZeroOp>(op);
}

/// The front end's record of what an exception would destroy.
bool isCleanup(Operation *op) {
  auto call = dyn_cast<LLVM::CallOp>(op);
  const StringRef name = call ? call.getCallee().value_or("") : "";
  return name.starts_with("cotan.arm.") || name.starts_with("cotan.disarm");
}

struct Obstacle {
  std::string cause;
  StringRef remedy;
};

std::optional<Obstacle> obstacleInCall(Operation *op) {
  if (auto call = dyn_cast<func::CallOp>(op))
    return {{"'" + sourceName(call.getCallee()) + "' is recursive, or too large to inline",
             "write it as a loop"}};
  const std::optional<StringRef> name = cast<LLVM::CallOp>(op).getCallee();
  if (!name)
    return {{"it calls through a pointer", "call each function by its name"}};
  if (llvm::is_contained({items::barrier, items::localMemory, items::itemNumber, items::groupNumber,
                          items::groupCount},
                         *name))
    return std::nullopt;
  return {{"it calls '" + sourceName(*name) + "', which has no body for GPUs",
           "call only libm and functions that this source file defines"}};
}

std::optional<Obstacle> obstacleIn(Operation *op, const Origins &origins) {
  if (isa<func::CallOp, LLVM::CallOp>(op))
    return obstacleInCall(op);
  if (auto variable = dyn_cast<AllocOp>(op)) {
    if (constantOf(variable.getBytes()))
      return std::nullopt;
    return {{"it has a private array whose size is not a constant", "give it a constant size"}};
  }
  if (auto address = dyn_cast<LLVM::AddressOfOp>(op)) {
    auto global =
        SymbolTable::lookupNearestSymbolFrom<LLVM::GlobalOp>(op, address.getGlobalNameAttr());
    if (global && global.getValue())
      return std::nullopt;
    return {{"it uses '" + sourceName(address.getGlobalName()) +
                 "', which is not a constant of at most 64 KiB of numbers",
             "pass it as an argument"}};
  }
  if (const LibmFunction *function = libmOf(op); function && !isLegal(op))
    return {{"it calls '" + function->name.str() + "', which has no body for GPUs",
             "use the functions that docs/kernels.md lists"}};
  if (isa<FreeOp>(op))
    return {{"it frees memory", "use private arrays"}};
  if (!isLegal(op))
    return {{"it has the operation '" + op->getName().getStringRef().str() + "'",
             "write that in plain arithmetic"}};
  if (!isa<LLVM::AtomicCmpXchgOp>(op) &&
      !llvm::all_of(op->getResultTypes(), [](Type type) { return isLegal(type); }))
    return {{"it computes with a type that GPUs lack, such as long double",
             "use half, float, double and integers of up to 64 bits"}};
  // What comes from the host's bytes, other than an array, is an address of the host.
  if (auto load = dyn_cast<LLVM::LoadOp>(op);
      load && origins.isUnknown(load) && !origins.isUnknown(load.getAddr()) &&
      llvm::all_of(origins.of(load.getAddr()), [&](unsigned origin) {
        return origins.all()[origin].kind == Origins::Origin::Binding;
      }))
    return {{"it uses a pointer that is inside an argument, or that it has captured",
             "pass each array as an argument of its own"}};
  return std::nullopt;
}

} // namespace

void emitFault(Builder &b, Value fault, Value index, Value extent) {
  Operation *parent = b.getBlock()->getParentOp();
  auto main = isa<func::FuncOp>(parent) ? cast<func::FuncOp>(parent)
                                        : parent->getParentOfType<func::FuncOp>();
  const Value control = main.getArgument(1);
  const Type word = b.getI32Type();
  constexpr auto relaxed = LLVM::AtomicOrdering::monotonic;
  const Value outcome =
      LLVM::AtomicCmpXchgOp::create(b, control, b.zero(word), fault, relaxed, relaxed);
  b.when(LLVM::ExtractValueOp::create(b, outcome, 1), [&] {
    b.store(b.load(word, b.offset(main.getArgument(0), offsetof(gpu::Preamble, kernel))),
            b.offset(control, offsetof(gpu::Report, kernel)));
    if (!index)
      return;
    b.store(index, b.offset(control, offsetof(gpu::Report, index)));
    b.store(extent, b.offset(control, offsetof(gpu::Report, extent)));
  });
}

LogicalResult reportFaults(ModuleOp module) {
  module.lookupSymbol("main")->walk([](Operation *op) {
    Builder b(op);
    if (isCallTo(op, items::fault))
      emitFault(b, op->getOperand(0));
    else if (isCallTo(op, items::outOfBounds))
      emitFault(b, b.integer(gpu::OutOfBounds, b.getI32Type()), op->getOperand(0),
                op->getOperand(1));
    else if (isa<LLVM::Trap>(op) || (libraryOf(op) == Library::Abort && op->use_empty()))
      emitFault(b, b.integer(gpu::Aborted, b.getI32Type()));
    else if (!isCleanup(op))
      return;
    op->erase();
  });
  return success();
}

LogicalResult checkForGpu(ModuleOp module) {
  auto main = module.lookupSymbol<func::FuncOp>("main");
  const Origins origins(main);
  // A call says more than the text or the address that it is given.
  for (const bool onlyCalls : {true, false}) {
    const auto visit = [&](Operation *op) {
      const auto obstacle =
          !onlyCalls || isa<CallOpInterface>(op) ? obstacleIn(op, origins) : std::nullopt;
      if (obstacle)
        report(op, obstacle->cause, useCpu + obstacle->remedy);
      return obstacle ? WalkResult::interrupt() : WalkResult::advance();
    };
    if (main.getBody().walk(visit).wasInterrupted())
      return failure();
  }
  for (auto symbol : llvm::make_early_inc_range(module.getOps<SymbolOpInterface>()))
    if (symbol != main && SymbolTable::symbolKnownUseEmpty(symbol.getNameAttr(), main))
      symbol.erase();
  return success();
}

int64_t localBytesOf(ModuleOp module) {
  int64_t bytes = 0;
  module.walk([&](LLVM::CallOp call) {
    if (isCallTo(call, items::localMemory))
      bytes += llvm::alignTo(*constantOf(call.getOperand(0)), localAlignment);
  });
  return bytes;
}

bool usesWideAtomics(ModuleOp module) {
  return holds(module, [](Operation *op) {
    return isa<AccumulateOp, LLVM::AtomicRMWOp, LLVM::AtomicCmpXchgOp>(op) &&
           sizeOf(op->getOperand(isa<AccumulateOp>(op) ? 0 : 1).getType()) == 8;
  });
}

} // namespace cotan
