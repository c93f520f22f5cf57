// PTX, through LLVM's own back end. It needs nothing of CUDA's toolkit, and the driver compiles it
// for the GPU at hand.
#include "Target/GPU/Emit.h"

#include "Target/CPU/Passes.h"

#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

namespace cotan {
namespace {

namespace id = llvm::Intrinsic;

llvm::Value *replacementFor(llvm::CallInst &call) {
  constexpr unsigned sharedSpace = 3;
  llvm::IRBuilder<> b(&call);
  const StringRef name = call.getCalledOperand()->getName();
  if (name == items::barrier)
    return b.CreateIntrinsic(id::nvvm_barrier_cta_sync_aligned_all, {}, b.getInt32(0));
  if (name == items::localMemory) {
    llvm::Type *type = llvm::ArrayType::get(
        b.getInt8Ty(), cast<llvm::ConstantInt>(call.getArgOperand(0))->getZExtValue());
    auto *memory =
        new llvm::GlobalVariable(*call.getModule(), type, /*isConstant=*/false,
                                 llvm::GlobalValue::InternalLinkage, llvm::UndefValue::get(type),
                                 "local", nullptr, llvm::GlobalValue::NotThreadLocal, sharedSpace);
    memory->setAlignment(llvm::Align(localAlignment));
    return b.CreateAddrSpaceCast(memory, b.getPtrTy());
  }
  const id::ID which = name == items::itemNumber    ? id::nvvm_read_ptx_sreg_tid_x
                       : name == items::groupNumber ? id::nvvm_read_ptx_sreg_ctaid_x
                       : name == items::groupCount  ? id::nvvm_read_ptx_sreg_nctaid_x
                                                    : id::ID(id::not_intrinsic);
  return which == id::not_intrinsic ? nullptr : b.CreateIntrinsic(which, {});
}

void makeKernel(llvm::Function &main, int64_t argumentBytes) {
  llvm::LLVMContext &context = main.getContext();
  const llvm::SyncScope::ID device = context.getOrInsertSyncScopeID("device");
  for (llvm::Instruction &instruction : llvm::make_early_inc_range(instructions(main))) {
    if (isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction))
      setAtomicSyncScopeID(&instruction, device);
    auto *call = dyn_cast<llvm::CallInst>(&instruction);
    if (llvm::Value *replacement = call ? replacementFor(*call) : nullptr) {
      call->replaceAllUsesWith(replacement);
      call->eraseFromParent();
    }
  }
  main.setName(gpu::ptxEntryName);
  main.setLinkage(llvm::GlobalValue::ExternalLinkage);
  main.setCallingConv(llvm::CallingConv::PTX_Kernel);
  main.setConvergent();
  main.addFnAttr("nvvm.maxntid", std::to_string(cotan_most_group_items));
  llvm::AttrBuilder arguments(context);
  arguments.addByValAttr(llvm::ArrayType::get(llvm::Type::getInt8Ty(context), argumentBytes));
  main.addParamAttrs(0, arguments.addAlignmentAttr(16));
}

void optimise(llvm::Module &module, llvm::TargetMachine &machine) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  llvm::ModulePassManager passes;
  // The driver's compiler unrolls and schedules.
  cantFail(builder.parsePassPipeline(
      passes, "function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,"
              "loop-mssa(loop-rotate,licm),gvn,simplifycfg,adce)"));
  passes.run(module, modules);
}

} // namespace

std::string emitPtx(ModuleOp module) {
  const int64_t packet = module->getAttrOfType<IntegerAttr>(items::packetBytes).getInt();
  OwningOpRef<ModuleOp> copy = module.clone();
  if (failed(lowerCotan(*copy)) || failed(lowerToLLVM(*copy)))
    return {};
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> made = translateModuleToLLVMIR(*copy, context);
  if (!made)
    return {};
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  const llvm::Triple triple("nvptx64-nvidia-cuda");
  std::string problem;
  const std::unique_ptr<llvm::TargetMachine> machine(
      llvm::TargetRegistry::lookupTarget(triple, problem)
          ->createTargetMachine(triple, "sm_70", "+ptx70", {}, std::nullopt));
  made->setTargetTriple(triple);
  made->setDataLayout(machine->createDataLayout());
  makeKernel(*made->getFunction("main"), packet + int64_t{sizeof(gpu::Preamble)});
  optimise(*made, *machine);
  SmallString<0> text;
  llvm::raw_svector_ostream out(text);
  llvm::legacy::PassManager passes;
  machine->addPassesToEmitFile(passes, out, nullptr, llvm::CodeGenFileType::AssemblyFile);
  passes.run(*made);
  return text.str().str();
}

} // namespace cotan
