#include "Frontend/LLVM/Lift.h"

#include "Frontend/LLVM/Canonicalise.h"
#include "Frontend/LLVM/Diagnostics.h"
#include "Frontend/LLVM/TypeHints.h"

#include "mlir/Target/LLVMIR/Import.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"

namespace cotan {
namespace {

/// Whether an initialiser holds `address`, or a function stores it anywhere but in a variable.
bool isKeptInMemory(const llvm::Value *address) {
  return llvm::any_of(address->users(), [&](const llvm::User *user) {
    if (const auto *global = dyn_cast<llvm::GlobalVariable>(user))
      return !global->getName().starts_with("llvm.");
    if (const auto *store = dyn_cast<llvm::StoreInst>(user))
      return store->getValueOperand() == address &&
             !isa<llvm::AllocaInst>(store->getPointerOperand());
    return isa<llvm::Constant, llvm::GetElementPtrInst>(user) && !isa<llvm::GlobalValue>(user) &&
           isKeptInMemory(user);
  });
}

/// Copies functions to a module of their own, declaring what they use as it comes up.
class Extractor final : llvm::ValueMaterializer {
public:
  Extractor(llvm::Module &host, Preparer &preparer)
      : module(std::make_unique<llvm::Module>("request", host.getContext())), preparer(preparer) {
    module->setDataLayout(host.getDataLayout());
    module->setTargetTriple(host.getTargetTriple());
  }

  void copy(llvm::Function &from) {
    auto *to = cast<llvm::Function>(MapValue(&from, mapping, flags, nullptr, this));
    to->setSubprogram(from.getSubprogram());
    for (auto [old, fresh] : llvm::zip_equal(from.args(), to->args()))
      mapping[&old] = &fresh;
    for (llvm::BasicBlock &block : from)
      mapping[&block] = CloneBasicBlock(&block, mapping, "", to);
    for (llvm::Instruction &instruction : instructions(to)) {
      instruction.dropDbgRecords();
      RemapInstruction(&instruction, mapping, flags, nullptr, this);
    }
  }

  std::unique_ptr<llvm::Module> module;
  llvm::StringMap<Callee> callees;
  SmallVector<llvm::GlobalVariable *> globals;

private:
  static constexpr llvm::RemapFlags flags = llvm::RF_NoModuleLevelChanges;

  llvm::Value *materialize(llvm::Value *value) override {
    auto *symbol = dyn_cast<llvm::GlobalValue>(value);
    if (!symbol)
      return nullptr;
    if (!symbol->hasName())
      symbol->setName("cotan.unnamed");
    if (auto *type = dyn_cast<llvm::FunctionType>(symbol->getValueType())) {
      auto *declaration =
          llvm::Function::Create(type, llvm::Function::ExternalLinkage, symbol->getName(), *module);
      if (auto *function = dyn_cast<llvm::Function>(symbol)) {
        declaration->setCallingConv(function->getCallingConv());
        if (!preparer.isCopy(function))
          callees[function->getName()] = preparer.describe(*function);
      }
      return declaration;
    }
    // Only the size of a global matters, and its type might not survive the import.
    auto *global = dyn_cast<llvm::GlobalVariable>(symbol);
    llvm::Type *type = symbol->getValueType();
    const uint64_t bytes =
        type->isSized() ? module->getDataLayout().getTypeAllocSize(type).getFixedValue() : 0;
    if (global)
      globals.push_back(global);
    return new llvm::GlobalVariable(
        *module, llvm::ArrayType::get(llvm::Type::getInt8Ty(module->getContext()), bytes),
        global && global->isConstant(), llvm::GlobalValue::ExternalLinkage, nullptr,
        symbol->getName(), nullptr, symbol->getThreadLocalMode());
  }

  Preparer &preparer;
  llvm::ValueToValueMapTy mapping;
};

/// Keeps the file, line and function of each frame, and drops the rest of the debug information.
Location plainLocation(Location loc) {
  if (auto call = dyn_cast<CallSiteLoc>(loc))
    return CallSiteLoc::get(plainLocation(call.getCallee()), plainLocation(call.getCaller()));
  auto place = loc->findInstanceOf<FileLineColLoc>();
  if (!place)
    return UnknownLoc::get(loc.getContext());
  auto fused = dyn_cast<FusedLoc>(loc);
  Attribute scope = fused ? fused.getMetadata() : nullptr;
  LLVM::DIFileAttr file;
  StringAttr name;
  while (scope)
    llvm::TypeSwitch<Attribute>(std::exchange(scope, nullptr))
        .Case<LLVM::DILexicalBlockAttr, LLVM::DILexicalBlockFileAttr>([&](auto block) {
          file = file ? file : block.getFile();
          scope = block.getScope();
        })
        .Case([&](LLVM::DISubprogramAttr function) {
          file = file ? file : function.getFile();
          name = function.getName() ? function.getName() : function.getLinkageName();
        });
  if (file)
    place = FileLineColLoc::get(loc.getContext(), sourcePath(file.getDirectory(), file.getName()),
                                place.getLine(), place.getColumn());
  return name ? Location(NameLoc::get(name, place)) : place;
}

void simplifyLocations(ModuleOp module) {
  DenseMap<Location, Location> known;
  const auto plain = [&](Location loc) {
    const auto [entry, isNew] = known.try_emplace(loc, loc);
    return isNew ? entry->second = plainLocation(loc) : entry->second;
  };
  module.walk([&](Operation *op) { op->setLoc(plain(op->getLoc())); });
  module.walk([&](Block *block) {
    for (BlockArgument argument : block->getArguments())
      argument.setLoc(plain(argument.getLoc()));
  });
}

void describeGlobal(LLVM::GlobalOp op, const llvm::GlobalVariable &global) {
  OpBuilder b(op);
  if (!global.hasLocalLinkage())
    op->setAttr(attr::visible, b.getUnitAttr());
  if (isKeptInMemory(&global))
    op->setAttr(attr::aliased, b.getUnitAttr());
  const auto layout =
      layoutOf(global.getValueType(), global.getDataLayout(), /*firstMemberWillDo=*/true);
  if (layout && llvm::any_of(layout->runs,
                             [](Layout::Run run) { return run.scalar == Layout::Scalar::Pointer; }))
    op->setAttr(attr::layout, b.getStringAttr(layout->str()));
}

} // namespace

OwningOpRef<ModuleOp> lift(llvm::Function &root, Preparer &preparer, MLIRContext &context) {
  Extractor extractor(*root.getParent(), preparer);
  for (llvm::Function *function : preparer.reachableFrom(root))
    extractor.copy(*function);
  for (llvm::Function &function : *extractor.module)
    if (!function.isDeclaration())
      canonicalise(function, preparer.optimiser());
  for (llvm::Function &function : *extractor.module)
    if (function.isDeclaration())
      extractor.callees.try_emplace(function.getName(), describeCallee(function));

  OwningOpRef<ModuleOp> module = translateLLVMIRToModule(
      std::move(extractor.module), &context, /*emitExpensiveWarnings=*/false,
      /*dropDICompositeTypeElements=*/true, /*loadAllDialects=*/false);
  if (!module)
    return nullptr;
  simplifyLocations(*module);
  SymbolTable symbols(*module);
  for (const llvm::GlobalVariable *global : extractor.globals)
    describeGlobal(symbols.lookup<LLVM::GlobalOp>(global->getName()), *global);
  raiseOps(*module, extractor.callees);
  for (auto function : module->getOps<func::FuncOp>())
    if (failed(raiseControlFlow(function)))
      return nullptr;
  return module;
}

} // namespace cotan
