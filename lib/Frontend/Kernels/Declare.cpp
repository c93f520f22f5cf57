// Replaces the calls to __cotan_kernel that <cotan/kernel.hpp> makes.
#include "Frontend/Kernels/Kernels.h"

#include "Dialect/Items.h"
#include "Frontend/LLVM/Diagnostics.h"
#include "Frontend/LLVM/Request.h"
#include "Transforms/Report.h"

#include <cotan/detail/kernel_abi.hpp>

#include "llvm/IR/DebugInfoMetadata.h"

#include <map>

namespace cotan {
namespace {

using llvm::CallBase, llvm::Function;

enum Operand : uint8_t { Descriptor, Items, Item, Target, Shape, Arrays = 8, PacketBytes, Count };

SmallVector<CallBase *> launchesIn(llvm::Module &module) {
  SmallVector<CallBase *> calls;
  if (Function *marker = module.getFunction("__cotan_kernel"))
    for (llvm::User *user : marker->users())
      if (auto *call = dyn_cast<CallBase>(user))
        calls.push_back(call);
  // Uses are listed from the last to the first.
  std::ranges::reverse(calls);
  return calls;
}

/// The item with its function bound, which may be null.
Function *bind(Function &item, llvm::Value *target, const Function &launcher) {
  const auto parameters = item.getFunctionType()->params().drop_front();
  Function *bound = Function::createWithDefaultAttr(
      llvm::FunctionType::get(item.getReturnType(), parameters, false), Function::InternalLinkage,
      0, "cotan.item", item.getParent());
  compileLike(*bound, launcher);
  bound->addFnAttr(attr::launch, items::onCpu);
  llvm::IRBuilder<> b(llvm::BasicBlock::Create(item.getContext(), "", bound));
  SmallVector<llvm::Value *> arguments{target};
  llvm::append_range(arguments, llvm::make_pointer_range(bound->args()));
  b.CreateCall(&item, arguments);
  b.CreateRetVoid();
  return bound;
}

/// As in "scale<float>", without the result and the parameters.
std::string nameOf(const llvm::Value *target) {
  const auto *function = dyn_cast<Function>(target);
  if (!function)
    return "the lambda";
  const llvm::DISubprogram *source = function->getSubprogram();
  return "'" + (source ? source->getName().str() : sourceName(function->getName())) + "'";
}

void replaceVariable(llvm::Value *variable, llvm::Constant *value) {
  for (llvm::User *user : llvm::make_early_inc_range(variable->users()))
    if (auto *load = dyn_cast<llvm::LoadInst>(user)) {
      load->replaceAllUsesWith(value);
      load->eraseFromParent();
    }
}

class Declarer {
public:
  void visit(CallBase &call) {
    const auto operand = [&](unsigned index) { return resolve(call.getArgOperand(index)); };
    if (call.arg_size() != Count || !isa<Function>(operand(Item)))
      return reportAt(call, "this launch is not one that this release of <cotan/kernel.hpp> makes",
                      "use the header that comes with this compiler");
    auto *target = dyn_cast<Function>(operand(Target));
    if (!target && !isa<llvm::ConstantPointerNull>(operand(Target)))
      return reportAt(call, "which kernel this launches is not known when it is compiled",
                      "name the function in each launch, or pass it on as a template argument");
    if (target && target->isDeclaration())
      return reportAt(call, "the kernel '" + sourceName(target->getName()) + "' has no body here",
                      "define it in this source file, or in a header");
    std::vector<llvm::Value *> key;
    for (const unsigned index : llvm::seq<unsigned>(Item, Count))
      key.push_back(operand(index));
    const auto [entry, isNew] = known.try_emplace(key, kernels.size());
    if (isNew)
      kernels.push_back(declare(call));
    replaceVariable(call.getArgOperand(Descriptor), kernels[entry->second].descriptor);
    replaceVariable(call.getArgOperand(Items), kernels[entry->second].item);
    call.eraseFromParent();
  }

  std::vector<Kernel> kernels;

private:
  static Kernel declare(CallBase &call) {
    const auto operand = [&](unsigned index) { return resolve(call.getArgOperand(index)); };
    const auto number = [&](unsigned index) {
      return cast<llvm::ConstantInt>(operand(index))->getSExtValue();
    };
    return {makeDescriptor(*call.getModule()),
            bind(*cast<Function>(operand(Item)), operand(Target), *call.getFunction()),
            nameOf(operand(Target)),
            placeOf(call),
            {number(Shape), number(Shape + 1), number(Shape + 2), number(Shape + 3)},
            number(Arrays),
            number(PacketBytes)};
  }

  std::map<std::vector<llvm::Value *>, size_t> known;
};

} // namespace

llvm::GlobalVariable *makeDescriptor(llvm::Module &module) {
  llvm::Type *word = llvm::Type::getInt64Ty(module.getContext());
  llvm::Type *pointer = llvm::PointerType::get(module.getContext(), 0);
  auto *type = llvm::StructType::get(word, pointer, word, pointer, word, word, word, pointer, word,
                                     pointer, word, pointer, word, word);
  static_assert(sizeof(cotan_kernel) == 14 * sizeof(int64_t));
  return new llvm::GlobalVariable(module, type, /*isConstant=*/false,
                                  llvm::GlobalValue::InternalLinkage,
                                  llvm::Constant::getNullValue(type), "cotan.kernel");
}

std::vector<Kernel> declareKernels(llvm::Module &module) {
  inlineWrappers([&] { return launchesIn(module); },
                 [](CallBase &call) {
                   return call.getFunction()->hasFnAttribute(llvm::Attribute::AlwaysInline) ||
                          (call.arg_size() == Count &&
                           isa<llvm::Argument>(resolve(call.getArgOperand(Target))));
                 });
  Declarer declarer;
  for (CallBase *call : launchesIn(module))
    declarer.visit(*call);
  return declarer.kernels;
}

} // namespace cotan
