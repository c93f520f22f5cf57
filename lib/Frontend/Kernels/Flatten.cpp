#include "Frontend/Kernels/Flatten.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"

namespace cotan {

using llvm::CallInst, llvm::Function;

static constexpr StringLiteral prefix = "cotan_gpu_";

SmallVector<Function *> declareGpuMath(llvm::Module &module) {
  llvm::IRBuilder<> b(module.getContext());
  SmallVector<Function *> declared;
  for (const LibmFunction &entry : allLibm())
    for (llvm::Type *real : {b.getFloatTy(), b.getDoubleTy()}) {
      const auto types = llvm::map_to_vector(entry.signature, [&](char letter) -> llvm::Type * {
        return letter == 'f' ? real : b.getIntNTy(letter == 'i' ? 32 : 64);
      });
      declared.push_back(Function::Create(
          llvm::FunctionType::get(types[0], ArrayRef(types).drop_front(), false),
          Function::ExternalLinkage, prefix + entry.name + (real->isFloatTy() ? "f" : ""), module));
    }
  return declared;
}

/// What is to be inlined for `call`; null if nothing.
static Function *bodyFor(CallInst &call, Preparer &preparer) {
  Function *callee = call.getCalledFunction();
  if (!callee || preparer.isCopy(callee))
    return callee && !callee->hasFnAttribute(attr::launch) ? callee : nullptr;
  Function *model = describeCallee(*callee).libm
                        ? preparer.host().getFunction((prefix + callee->getName()).str())
                        : nullptr;
  return model ? preparer.prepare(*model) : nullptr;
}

/// A recursion keeps its call, which is reported later.
static void inlineAll(Function &function, Preparer &preparer) {
  constexpr unsigned largest = 200'000;
  struct Pending {
    CallInst *call;
    SmallVector<Function *, 4> within;
  };
  SmallVector<Pending, 0> pending;
  for (llvm::Instruction &instruction : instructions(function))
    if (auto *call = dyn_cast<CallInst>(&instruction))
      pending.push_back({call, {}});
  for (unsigned size = function.getInstructionCount(); !pending.empty() && size < largest;) {
    auto [call, within] = pending.pop_back_val();
    Function *body = bodyFor(*call, preparer);
    if (!body || llvm::is_contained(within, body))
      continue;
    call->setCalledFunction(body);
    call->setAttributes({});
    // The models count on each rounding.
    if (isa<llvm::FPMathOperator>(call))
      call->copyFastMathFlags(llvm::FastMathFlags());
    llvm::InlineFunctionInfo info;
    if (!InlineFunction(*call, info).isSuccess())
      continue;
    size += body->getInstructionCount();
    within.push_back(body);
    for (llvm::CallBase *inner : info.InlinedCallSites)
      if (isa<CallInst>(inner))
        pending.push_back({cast<CallInst>(inner), within});
  }
}

Function *flatten(Function &copy, Preparer &preparer) {
  constexpr StringLiteral tidy = "sroa<modify-cfg>,early-cse,instcombine<no-verify-fixpoint>,"
                                 "simplifycfg,scalarizer<load-store>,instsimplify,adce";
  Function *flat = preparer.duplicate(copy);
  inlineAll(*flat, preparer);
  // Each may bring in work for the other, such as the sine of a half.
  preparer.optimiser().run(*flat, tidy);
  expandIntrinsics(*flat);
  expandMathIntrinsics(*flat);
  inlineAll(*flat, preparer);
  expandIntrinsics(*flat);
  return flat;
}

void copyConstants(ModuleOp lifted, llvm::Module &host) {
  constexpr uint64_t largest = 1 << 16;
  const llvm::DataLayout &layout = host.getDataLayout();
  llvm::Type *byte = llvm::Type::getInt8Ty(host.getContext());
  for (auto op : lifted.getOps<LLVM::GlobalOp>()) {
    llvm::GlobalVariable *global = host.getNamedGlobal(op.getName());
    if (!global || !global->isConstant() || !global->hasDefinitiveInitializer())
      continue;
    const uint64_t size = layout.getTypeAllocSize(global->getValueType());
    std::string bytes;
    while (size <= largest && bytes.size() < size) {
      llvm::Constant *read = ConstantFoldLoadFromConst(global->getInitializer(), byte,
                                                       APInt(64, bytes.size()), layout);
      if (!isa_and_present<llvm::ConstantInt, llvm::UndefValue>(read))
        break;
      const auto *number = dyn_cast<llvm::ConstantInt>(read);
      bytes.push_back(static_cast<char>(number ? number->getZExtValue() : 0));
    }
    if (bytes.size() < size)
      continue;
    op.setValueAttr(StringAttr::get(lifted.getContext(), bytes));
    op.setLinkage(LLVM::Linkage::Internal);
    op.setAlignment(16);
  }
}

} // namespace cotan
