// Puts what the engine has made of each inner module into the program.
//
//   llvm.call @t.pullback(...)                 request_begin()
//   module @t { func @main.derivative }   =>   call @t.main.derivative(...)
//                                              request_end()
//
// The request ends with the call, so that a loop around it uses the same tape again.
#include "Tensor/Passes.h"

#include "Dialect/Builder.h"
#include "runtime/abi.h"

namespace cotan {

/// Returns the derivative.
static func::FuncOp moveOut(ModuleOp inner, ModuleOp module) {
  func::FuncOp entry;
  for (auto symbol : llvm::to_vector(inner.getOps<SymbolOpInterface>())) {
    auto function = dyn_cast<func::FuncOp>(*symbol);
    if (!function && !isa<LLVM::GlobalOp>(*symbol))
      continue;
    const auto name =
        StringAttr::get(module.getContext(), *inner.getName() + "." + symbol.getName());
    (void)SymbolTable::replaceAllSymbolUses(symbol, name, inner);
    symbol.setName(name);
    if (function && function->hasAttr(attr::entry))
      entry = function;
  }
  for (auto symbol : llvm::to_vector(inner.getOps<SymbolOpInterface>()))
    if (!module.lookupSymbol(symbol.getName()))
      symbol->moveBefore(inner);
  entry.setPrivate();
  entry.setNoInline(true);
  return entry;
}

LogicalResult linkTransposes(ModuleOp module) {
  llvm::StringMap<func::FuncOp> entries;
  for (auto inner : llvm::to_vector(module.getOps<ModuleOp>())) {
    entries[(*inner.getName() + ".pullback").str()] = moveOut(inner, module);
    inner.erase();
  }
  module.walk([&](LLVM::CallOp call) {
    const func::FuncOp entry = entries.lookup(call.getCallee().value_or(""));
    if (!entry)
      return;
    Builder b(call);
    b.call("cotan_request_begin", {},
           {b.integer(cotan_abi_version), b.zero(b.pointerType()), b.integer(0)});
    func::CallOp::create(b, entry, call.getOperands());
    b.call("cotan_request_end", {}, {});
    call.erase();
  });
  for (auto declared : llvm::to_vector(module.getOps<LLVM::LLVMFuncOp>()))
    if (entries.contains(declared.getName()))
      declared.erase();
  return success();
}

} // namespace cotan
