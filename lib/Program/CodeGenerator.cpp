#include "Program/CodeGenerator.h"

#include "Arrays/Failure.h"
#include "Frontend/Kernels/Kernels.h"
#include "Program/Artifact.h"
#include "Program/Options.h"
#include "Target/CPU/Describe.h"

#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Verifier.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Support/Timer.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/Transforms/Utils/Cloning.h"

namespace cotan {
namespace {

using llvm::StringRef;

constexpr llvm::StringLiteral pipeline =
    "globaldce,function(sroa,early-cse,simplifycfg),cgscc(inline),globaldce,"
    "function(sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop-mssa(loop-rotate,licm<allowspeculation>),loop(indvars,loop-deletion,loop-unroll-full),"
    "sroa,gvn,instcombine<no-verify-fixpoint>,loop-mssa(licm<allowspeculation>),adce,"
    "div-rem-pairs,simplifycfg),constmerge";

std::string hostFeatures() {
  std::vector<std::string> features;
  for (const auto &[name, isPresent] : llvm::sys::getHostCPUFeatures())
    features.push_back((isPresent ? "+" : "-") + name.str());
  llvm::sort(features);
  return llvm::join(features, ",");
}

/// Other features of x86 are for the system, and virtual machines hide many of them.
bool computes(StringRef feature) {
  constexpr llvm::StringLiteral families[] = {"sse", "ssse",  "avx",    "fma",   "f16c",
                                              "bmi", "lzcnt", "popcnt", "movbe", "gfni",
                                              "xop", "tbm",   "egpr",   "ndd"};
  return llvm::any_of(families, [&](StringRef family) { return feature.starts_with(family); });
}

bool hasLoop(const llvm::Function &function) {
  llvm::SmallVector<std::pair<const llvm::BasicBlock *, const llvm::BasicBlock *>> edges;
  if (!function.isDeclaration())
    FindFunctionBackedges(function, edges);
  return !edges.empty();
}

/// Whether it was cut out of a block that was too long.
bool isPart(const llvm::Function &function) { return function.getName().contains(".part"); }

/// A kernel that runs once gains nothing from inlining, and LLVM is slow on one huge function.
void keepKernelsApart(llvm::Function &caller) {
  const llvm::DominatorTree dominators(caller);
  const llvm::LoopInfo loops(dominators);
  for (llvm::Instruction &instruction : instructions(caller))
    if (auto *call = llvm::dyn_cast<llvm::CallInst>(&instruction);
        call && !loops.getLoopFor(call->getParent()) && call->getCalledFunction() &&
        hasLoop(*call->getCalledFunction()))
      call->setIsNoInline();
}

std::string emit(llvm::TargetMachine &machine, llvm::Module &module, llvm::CodeGenFileType type) {
  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream out(bytes);
  llvm::legacy::PassManager passes;
  machine.addPassesToEmitFile(passes, out, nullptr, type);
  passes.run(module);
  return bytes.str().str();
}

} // namespace

CodeGenerator::CodeGenerator(std::unique_ptr<llvm::TargetMachine> machine)
    : machine(std::move(machine)) {}
CodeGenerator::CodeGenerator(CodeGenerator &&) noexcept = default;
CodeGenerator::~CodeGenerator() = default;

llvm::Expected<CodeGenerator> CodeGenerator::create(StringRef cpu) {
  [[maybe_unused]] static const bool isInitialised = !llvm::InitializeNativeTarget() &&
                                                     !llvm::InitializeNativeTargetAsmPrinter() &&
                                                     !llvm::InitializeNativeTargetAsmParser();
  const llvm::Triple triple(llvm::sys::getProcessTriple());
  std::string problem;
  const llvm::Target *target = llvm::TargetRegistry::lookupTarget(triple, problem);
  if (!target)
    return errorOf(problem, "build Cotan with an LLVM that supports this machine");
  static const std::string nativeFeatures = hostFeatures();
  const bool isNative = cpu == "native";
  using Subtarget = std::unique_ptr<llvm::MCSubtargetInfo>;
  if (!isNative &&
      (!Subtarget(target->createMCSubtargetInfo(triple, "", ""))->isCPUStringValid(cpu) ||
       (triple.isX86_64() &&
        !Subtarget(target->createMCSubtargetInfo(triple, cpu, ""))->checkFeatures("+64bit"))))
    return errorOf("there is no 64-bit CPU called '" + cpu + "'",
                   "give 'native', or a name that Clang's -march takes, such as x86-64-v3");
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Standard;
  return CodeGenerator(std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, isNative ? llvm::sys::getHostCPUName() : cpu, isNative ? nativeFeatures : "", options,
      llvm::Reloc::PIC_, llvm::CodeModel::Small, llvm::CodeGenOptLevel::Default)));
}

std::string CodeGenerator::identity() const {
  return (machine->getTargetTriple().str() + " " + machine->getTargetCPU() + " " +
          machine->getTargetFeatureString())
      .str();
}

bool CodeGenerator::uses(StringRef feature) const {
  return llvm::any_of(machine->getMCSubtargetInfo()->getEnabledProcessorFeatures(),
                      [&](const llvm::SubtargetFeatureKV &own) { return feature == own.Key; });
}

std::vector<std::string> CodeGenerator::missingFeatures() const {
  std::vector<std::string> missing;
  // Only the native CPU has a list of features, which is this machine's.
  if (machine->getTargetFeatureString().empty())
    for (const auto &[name, isPresent] : llvm::sys::getHostCPUFeatures())
      if (!isPresent && uses(name) && (!machine->getTargetTriple().isX86() || computes(name)))
        missing.push_back(name.str());
  llvm::sort(missing);
  return missing;
}

void CodeGenerator::aim(llvm::Module &module) const {
  module.setTargetTriple(machine->getTargetTriple());
  module.setDataLayout(machine->createDataLayout());
  module.setPICLevel(llvm::PICLevel::BigPIC);
  for (llvm::GlobalValue &symbol : module.global_values())
    if (!symbol.isDeclaration() && symbol.getName() != entryName)
      symbol.setLinkage(llvm::GlobalValue::InternalLinkage);
  for (llvm::Function &function : module) {
    function.setDoesNotThrow();
    if (function.isDeclaration())
      continue;
    function.addFnAttr("prefer-vector-width", "512");
    function.addFnAttr("probe-stack", "inline-asm");
    if (isPart(function))
      function.addFnAttr(llvm::Attribute::NoInline);
  }
}

void CodeGenerator::describe(mlir::ModuleOp module) const {
  llvm::LLVMContext context;
  llvm::Module sample("sample", context);
  llvm::Function *function =
      llvm::Function::Create(llvm::FunctionType::get(llvm::Type::getVoidTy(context), false),
                             llvm::GlobalValue::ExternalLinkage, entryName, sample);
  llvm::BasicBlock::Create(context, "", function);
  aim(sample);
  std::vector<std::string> features;
  for (const auto &feature : machine->getMCSubtargetInfo()->getEnabledProcessorFeatures())
    features.push_back(std::string("+") + feature.Key);
  function->addFnAttr("target-features", llvm::join(features, ","));
  describeTarget(module, *function, machine->getTargetTransformInfo(*function));
}

void CodeGenerator::optimise(llvm::Module &module) const {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(machine.get());
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  llvm::ModulePassManager passes;
  cantFail(builder.parsePassPipeline(passes, pipeline));
  passes.run(module, modules);
}

llvm::Expected<std::string> CodeGenerator::generate(mlir::ModuleOp module,
                                                    const Debugging &debugging) const {
  const auto stage = [&](StringRef name) {
    return [name, &debugging, start = llvm::TimeRecord::getCurrentTime().getWallTime()] {
      if (debugging.time)
        llvm::errs() << llvm::format("%10.4f  ",
                                     llvm::TimeRecord::getCurrentTime().getWallTime() - start)
                     << name << "\n";
    };
  };
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> made = mlir::translateModuleToLLVMIR(module, context);
  llvm::Function *entry = made ? made->getFunction(entryName) : nullptr;
  std::string problems;
  if (llvm::raw_string_ostream out(problems); !entry || verifyModule(*made, &out))
    return errorOf("generated invalid code: " + problems, ourFault);
  const auto optimised = stage("LLVM's optimiser");
  made->setTargetTriple(machine->getTargetTriple());
  made->setDataLayout(machine->createDataLayout());
  defineLoops(*made);
  aim(*made);
  for (llvm::Function &function : *made)
    if (&function == entry || isPart(function))
      keepKernelsApart(function);
  optimise(*made);
  optimised();
  if (debugging.llvm)
    made->print(llvm::errs(), nullptr);
  if (debugging.assembly)
    llvm::errs() << emit(*machine, *CloneModule(*made), llvm::CodeGenFileType::AssemblyFile);
  const auto emitted = stage("LLVM's code generator");
  std::string object = emit(*machine, *made, llvm::CodeGenFileType::ObjectFile);
  emitted();
  return object;
}

} // namespace cotan
