#include "Frontend/LLVM/Link.h"

#include "Frontend/LLVM/Cleanups.h"
#include "Frontend/LLVM/Mpi.h"
#include "Frontend/LLVM/Request.h"

#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Verifier.h"

namespace cotan {

/// ThreadSanitizer ignores atomic operations on floats, so each gets one on integers that it sees.
static void exposeAtomics(llvm::Function &function) {
  for (llvm::Instruction &instruction : instructions(function))
    if (auto *atomic = dyn_cast<llvm::AtomicRMWInst>(&instruction);
        atomic && atomic->isFloatingPointOperation()) {
      llvm::IRBuilder<> b(atomic);
      b.CreateAtomicRMW(llvm::AtomicRMWInst::Or, atomic->getPointerOperand(),
                        b.getIntN(atomic->getType()->getPrimitiveSizeInBits(), 0),
                        atomic->getAlign(), llvm::AtomicOrdering::Monotonic);
    }
}

Derivative link(ModuleOp module, llvm::Function &root) {
  llvm::Module &host = *root.getParent();
  const std::unique_ptr<llvm::Module> made = translateModuleToLLVMIR(module, host.getContext());
  if (!made)
    return {};
  made->setDataLayout(host.getDataLayout());
  std::string problems;
  if (llvm::raw_string_ostream out(problems); verifyModule(*made, &out)) {
    module.emitError("generated invalid code: ") << problems;
    return {};
  }
  bindToMpi(*made, host);
  Derivative derivative;
  SmallVector<llvm::GlobalValue *> moved;
  for (llvm::GlobalValue &symbol : made->global_values()) {
    if (symbol.isDeclaration() && symbol.use_empty())
      continue;
    derivative.usesRuntime |= symbol.isDeclaration() && symbol.getName().starts_with("cotan_");
    // The functions of custom rules may call the runtime too.
    derivative.usesRuntime |= symbol.isDeclaration() && symbol.getName().contains("augment");
    derivative.listsShadows |= symbol.getName() == "cotan_shadows_add";
    if (llvm::GlobalValue *existing =
            symbol.isDeclaration() ? host.getNamedValue(symbol.getName()) : nullptr)
      symbol.replaceAllUsesWith(existing);
    else
      moved.push_back(&symbol);
  }
  // Declarations first, so that no definition takes a name that one of them needs.
  std::ranges::partition(moved, &llvm::GlobalValue::isDeclaration);
  for (llvm::GlobalValue *symbol : moved) {
    auto *function = dyn_cast<llvm::Function>(symbol);
    if (function &&
        (function->getName().ends_with(".derivative") || function->getName().ends_with(".block")))
      derivative.function = function;
    if (function && function->getName().ends_with(".pullback"))
      derivative.pullback = function;
    symbol->removeFromParent();
    if (function)
      host.getFunctionList().push_back(function);
    else
      host.insertGlobalVariable(cast<llvm::GlobalVariable>(symbol));
    if (symbol->isDeclaration())
      continue;
    symbol->setLinkage(llvm::GlobalValue::InternalLinkage);
    if (!function)
      continue;
    compileLike(*function, root);
    if (function->hasFnAttribute(llvm::Attribute::SanitizeThread))
      exposeAtomics(*function);
    if (function->getName().contains(".part"))
      function->addFnAttr(llvm::Attribute::NoInline);
  }
  for (llvm::GlobalValue *symbol : moved)
    if (auto *function = dyn_cast<llvm::Function>(symbol))
      lowerCleanups(*function);
  return derivative;
}

} // namespace cotan
