// Makes the code of each kernel: a function for the CPU, SPIR-V and PTX.
//
// What keeps a kernel from GPUs is no error until a launch there. Its descriptor holds the message.
#include "Frontend/Kernels/Kernels.h"

#include "Dialect/Items.h"
#include "Frontend/Kernels/Flatten.h"
#include "Frontend/LLVM/Diagnostics.h"
#include "Frontend/LLVM/Engine.h"
#include "Frontend/LLVM/Link.h"
#include "Frontend/LLVM/Program.h"
#include "Frontend/LLVM/Request.h"
#include "Pipelines/GpuPipelines.h"
#include "Pipelines/Pipelines.h"
#include "Target/CPU/Describe.h"
#include "Target/GPU/Emit.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/xxhash.h"

#include <cotan/detail/kernel_abi.hpp>

namespace cotan {
namespace {

using llvm::Function;

llvm::cl::opt<std::string> saveFolder("cotan-save-kernels", llvm::cl::value_desc("folder"),
                                      llvm::cl::desc("Write the SPIR-V and PTX of each kernel"));

/// Declares one of the functions of Models/Kernels.cpp.
Function *declareMain(llvm::Module &module, StringRef name, unsigned pointers) {
  llvm::IRBuilder<> b(module.getContext());
  SmallVector<llvm::Type *> types{b.getPtrTy()};
  types.append(4, b.getInt64Ty());
  types.append(pointers, b.getPtrTy());
  return Function::Create(llvm::FunctionType::get(b.getVoidTy(), types, false),
                          Function::ExternalLinkage, name, module);
}

/// `main`, for the item and the shape of `kernel`.
Function *makeRoot(const Kernel &kernel, Function &main) {
  const auto parameters = main.getFunctionType()->params().drop_front(1 + kernel.shape.size());
  Function *root = Function::createWithDefaultAttr(
      llvm::FunctionType::get(main.getReturnType(), parameters, false), Function::InternalLinkage,
      0, "cotan.main", main.getParent());
  compileLike(*root, *kernel.item);
  root->addFnAttr(attr::request, "kernel");
  root->addFnAttr(rootAttr::place, kernel.place);
  llvm::IRBuilder<> b(llvm::BasicBlock::Create(main.getContext(), "", root));
  SmallVector<llvm::Value *> arguments{kernel.item};
  for (const int64_t number : kernel.shape)
    arguments.push_back(b.getInt64(number));
  llvm::append_range(arguments, llvm::make_pointer_range(root->args()));
  b.CreateCall(&main, arguments)->setDoesNotThrow();
  b.CreateRetVoid();
  return root;
}

/// Declares what needs a model, for as long as it lives.
class Mains {
public:
  explicit Mains(llvm::Module &module)
      : declared{declareMain(module, "cotan_cpu_main", 3),
                 declareMain(module, "cotan_gpu_main", 2)} {
    declared.append(declareGpuMath(module));
  }
  Mains(const Mains &) = delete;
  Mains &operator=(const Mains &) = delete;
  ~Mains() {
    for (Function *declaration : declared)
      declaration->eraseFromParent();
  }

  Function &forCpu() const { return *declared[0]; }
  Function &forGpus() const { return *declared[1]; }

private:
  SmallVector<Function *> declared;
};

struct CpuCode {
  llvm::Constant *block;
  int64_t fewestShared;
};

struct GpuCode {
  /// Why there is none.
  std::string obstacle;
  std::string spirv{}, spirvWithWideAtomics{}, ptx{};
  int64_t localBytes = 0;
};

void save(const Kernel &kernel, const GpuCode &code) {
  const std::string stem = saveFolder + "/" + kernel.descriptor->getName().str();
  for (const auto &[suffix, bytes] : {std::pair{".spv", &code.spirv},
                                      {".wide.spv", &code.spirvWithWideAtomics},
                                      {".ptx", &code.ptx}}) {
    if (llvm::Error error = llvm::writeToOutput(stem + suffix, [&](llvm::raw_ostream &out) {
          out << *bytes;
          return llvm::Error::success();
        }))
      return reportAt(*kernel.item, toString(std::move(error)),
                      "name a folder that can be written");
  }
}

class Definer {
public:
  explicit Definer(llvm::Module &module)
      : module(module), mains(module), models(module), preparer(module, models),
        context(makeContext()), diagnostics(*context) {}

  void define(const Kernel &kernel, llvm::FunctionAnalysisManager &analyses, bool optimise) {
    Function *root = makeRoot(kernel, mains.forCpu());
    diagnostics.setRequest(root);
    if (const CpuCode code = compileForCpu(*root, analyses, optimise); code.block)
      describe(kernel, code, codeForGpus(kernel));
  }

  /// `obstacle` is one that is known already.
  void defineLoop(const Kernel &kernel, StringRef obstacle) {
    describe(kernel, {llvm::ConstantPointerNull::get(kernel.item->getType()), 0},
             obstacle.empty() ? codeForGpus(kernel) : GpuCode{.obstacle = obstacle.str()});
  }

private:
  GpuCode codeForGpus(const Kernel &kernel) {
    Function *root = makeRoot(kernel, mains.forGpus());
    diagnostics.setRequest(root);
    GpuCode code;
    diagnostics.divert(&code.obstacle);
    compileForGpus(kernel, *root, code);
    diagnostics.divert(nullptr);
    if (!code.obstacle.empty())
      emitRemark(UnknownLoc::get(context.get()))
          << kernel.name << " runs only on the CPU: " << StringRef(code.obstacle).split('\n').first;
    else if (!saveFolder.empty())
      save(kernel, code);
    return code;
  }

  void describe(const Kernel &kernel, CpuCode cpu, const GpuCode &code) {
    llvm::IRBuilder<> b(module.getContext());
    const StringRef line = StringRef(kernel.place).rsplit(':').first;
    SmallVector<llvm::Constant *> fields{
        b.getInt64(cotan_kernel_version),
        cpu.block,
        b.getInt64(cpu.fewestShared),
        text(line.empty() ? kernel.name : kernel.name + " (" + line.str() + ")"),
        b.getInt64(kernel.arrays),
        b.getInt64(kernel.packetBytes),
        b.getInt64(code.localBytes)};
    for (const std::string *bytes : {&code.spirv, &code.spirvWithWideAtomics, &code.ptx})
      fields.append({text(bytes->empty() ? code.obstacle : *bytes), b.getInt64(bytes->size())});
    fields.push_back(b.getInt64(llvm::xxh3_64bits(code.spirv + code.ptx) + kernel.arrays));
    kernel.descriptor->setInitializer(llvm::ConstantStruct::get(
        cast<llvm::StructType>(kernel.descriptor->getValueType()), fields));
    kernel.descriptor->setConstant(true);
  }

  llvm::Constant *text(StringRef bytes) {
    llvm::Constant *&global = texts[bytes];
    if (!global)
      global = llvm::IRBuilder<>(module.getContext())
                   .CreateGlobalString(bytes, "cotan.code", 0, &module);
    return global;
  }

  /// With `copy` under `name`. Null after an error.
  OwningOpRef<ModuleOp> lift(Function &copy, const Twine &name) {
    Program program(preparer, *context);
    if (failed(program.add(&copy)))
      return nullptr;
    auto main = program.module().lookupSymbol<func::FuncOp>(copy.getName());
    main.setName(name.str());
    main->setAttr(attr::entry, UnitAttr::get(context.get()));
    return program.release();
  }

  CpuCode compileForCpu(Function &root, llvm::FunctionAnalysisManager &analyses, bool optimise) {
    const std::string name = (root.getName() + ".block").str();
    OwningOpRef<ModuleOp> lifted = lift(*preparer.prepare(root), name);
    if (!lifted)
      return {};
    // Only a derivative decides at run time where its loops run.
    lifted.get()->removeAttr(items::usesArrays);
    const int64_t fewestShared =
        lifted->lookupSymbol(name)->getAttrOfType<IntegerAttr>(items::fewestShared).getInt();
    if (optimise)
      describeTarget(*lifted, root, analyses.getResult<llvm::TargetIRAnalysis>(root));
    analyses.clear(root, root.getName());
    if (failed(runInspected(*lifted, addLoopPipeline)))
      return {};
    return {link(*lifted, root).function, fewestShared};
  }

  void compileForGpus(const Kernel &kernel, Function &root, GpuCode &code) {
    Function *copy = preparer.prepare(root);
    for (llvm::Instruction &instruction : instructions(copy))
      if (auto *call = dyn_cast<llvm::CallInst>(&instruction);
          call && call->getCalledFunction() == preparer.prepare(*kernel.item)) {
        Function *flat = flatten(*call->getCalledFunction(), preparer);
        flat->addFnAttr(attr::launch, items::onGpu);
        call->setCalledFunction(flat);
      }
    OwningOpRef<ModuleOp> lifted = lift(*copy, "main");
    if (!lifted)
      return;
    OpBuilder b(context.get());
    lifted.get()->setAttr(items::arrays, b.getI64IntegerAttr(kernel.arrays));
    lifted.get()->setAttr(items::packetBytes, b.getI64IntegerAttr(kernel.packetBytes));
    copyConstants(*lifted, module);
    if (failed(runInspected(*lifted, addGpuStage)))
      return;
    code.localBytes = localBytesOf(*lifted);
    code.spirv = emitSpirv(*lifted, /*hasWideAtomics=*/false);
    code.spirvWithWideAtomics =
        usesWideAtomics(*lifted) ? emitSpirv(*lifted, /*hasWideAtomics=*/true) : code.spirv;
    code.ptx = emitPtx(*lifted);
  }

  llvm::Module &module;
  Mains mains;
  Models models;
  Preparer preparer;
  std::unique_ptr<MLIRContext> context;
  Diagnostics diagnostics;
  llvm::StringMap<llvm::Constant *> texts;
};

/// Gives `item` a descriptor in place of the global that points to it.
Kernel declareLoop(Function &item) {
  SmallVector<int64_t, 3> numbers;
  for (const StringRef text :
       llvm::split(item.getFnAttribute(items::loopShape).getValueAsString(), ','))
    text.getAsInteger(10, numbers.emplace_back());
  llvm::GlobalVariable *descriptor = makeDescriptor(*item.getParent());
  auto *standIn = cast<llvm::GlobalVariable>(item.user_back());
  standIn->replaceAllUsesWith(descriptor);
  standIn->eraseFromParent();
  item.addFnAttr(attr::launch, items::onCpu);
  return {descriptor,
          &item,
          item.getFnAttribute(items::loopName).getValueAsString().str(),
          "",
          {1, 1, 1, numbers[2]},
          numbers[0],
          numbers[1]};
}

} // namespace

void defineKernels(llvm::Module &module, ArrayRef<Kernel> kernels,
                   llvm::FunctionAnalysisManager &analyses, bool optimise) {
  std::optional<Definer> definer;
  for (const Kernel &kernel : kernels)
    if (!kernel.descriptor->use_empty())
      (definer ? *definer : definer.emplace(module)).define(kernel, analyses, optimise);
  definer.reset();
  defineLoops(module);
}

void defineLoops(llvm::Module &module) {
  std::vector<Kernel> loops;
  for (Function &function : module)
    if (function.hasFnAttribute(items::loopShape) && !function.use_empty())
      loops.push_back(declareLoop(function));
  if (loops.empty())
    return;
  for (const StringRef name : {items::barrier, items::localMemory})
    if (Function *function = module.getFunction(name))
      function->setConvergent();
  {
    Definer definer(module);
    for (const Kernel &loop : loops)
      definer.defineLoop(loop, loop.item->getFnAttribute(items::loopObstacle).getValueAsString());
  }
  for (const Kernel &loop : loops)
    loop.item->eraseFromParent();
}

} // namespace cotan
