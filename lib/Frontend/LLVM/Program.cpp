#include "Frontend/LLVM/Program.h"

#include "Dialect/Items.h"
#include "Frontend/LLVM/Lift.h"
#include "Kernel/Passes.h"

#include "mlir/Target/LLVMIR/TypeFromLLVM.h"
#include "llvm/IR/InstIterator.h"

namespace cotan {

Program::Program(Preparer &preparer, MLIRContext &context)
    : preparer(preparer), owned(ModuleOp::create(UnknownLoc::get(&context))) {}

LogicalResult Program::add(ArrayRef<llvm::Function *> copies) {
  SmallVector<llvm::Function *> fresh;
  for (llvm::Function *copy : copies)
    if (lifted.insert(copy).second)
      fresh.push_back(copy);
  for (size_t i = 0; i < fresh.size(); ++i)
    for (llvm::Instruction &instruction : instructions(fresh[i]))
      if (auto *call = dyn_cast<llvm::CallInst>(&instruction);
          call && preparer.isCopy(call->getCalledFunction()) &&
          lifted.insert(call->getCalledFunction()).second)
        fresh.push_back(call->getCalledFunction());
  if (fresh.empty())
    return success();
  OwningOpRef<ModuleOp> more = lift(fresh, preparer, *owned->getContext());
  if (!more || failed(expandItems(*more)))
    return failure();
  if (llvm::any_of(fresh, [&](llvm::Function *copy) { return preparer.usesArrays(*copy); }))
    more.get()->setAttr(items::usesArrays, UnitAttr::get(owned->getContext()));
  if (module().getBody()->empty())
    owned = std::move(more);
  else
    merge(*more);
  return success();
}

void Program::merge(ModuleOp other) {
  if (const Attribute mark = other->getAttr(items::usesArrays))
    module()->setAttr(items::usesArrays, mark);
  const SymbolTable symbols(module());
  for (auto symbol : llvm::make_early_inc_range(other.getOps<SymbolOpInterface>()))
    if (!symbols.lookup(symbol.getNameAttr()))
      symbol->moveBefore(module().getBody(), module().getBody()->end());
}

void Program::declare(const llvm::Function &function) {
  if (module().lookupSymbol(function.getName()))
    return;
  Builder b(module().getLoc(), module().getBody());
  LLVM::LLVMFuncOp::create(
      b, function.getName(),
      LLVM::TypeFromLLVMIRTranslator(*b.getContext()).translateType(function.getFunctionType()));
}

} // namespace cotan
