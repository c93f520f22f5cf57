#include "Frontend/Objects/Compile.h"

#include "Frontend/Kernels/Kernels.h"
#include "Frontend/LLVM/Engine.h"
#include "Frontend/Objects/Record.h"
#include "Frontend/Objects/Statics.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace cotan {

static std::string bitcodeOf(const Module &module) {
  // Without the symbol table that WriteBitcodeToFile adds, which nothing would read.
  SmallVector<char, 0> bytes;
  BitcodeWriter writer(bytes);
  writer.writeModule(module);
  writer.writeStrtab();
  return {bytes.begin(), bytes.end()};
}

static std::string hashOf(StringRef bitcode) {
  return utohexstr(xxh3_64bits(bitcode), /*LowerCase=*/true, /*Width=*/16);
}

/// Adds data that stays through `ld -r` and goes in the final link.
static void addExcluded(Module &module, Constant *data, StringRef section) {
  auto *global = new GlobalVariable(module, data->getType(), /*isConstant=*/true,
                                    GlobalValue::PrivateLinkage, data, "cotan.excluded");
  global->setSection(section);
  global->setAlignment(Align(1));
  global->setMetadata(LLVMContext::MD_exclude, MDNode::get(module.getContext(), {}));
  global->setNoSanitizeMetadata();
  appendToCompilerUsed(module, global);
}

/// Whether another file is expected to define `object`. A shared library would import any other.
static bool isForLinker(const GlobalObject &object) {
  const StringRef name = object.getName();
  const auto *function = dyn_cast<Function>(&object);
  return object.isDeclaration() && !object.use_empty() && !name.starts_with("llvm.") &&
         !name.contains("cotan_") && !name.contains("enzyme_") &&
         !(function && function->hasFnAttribute("dontcall-error"));
}

/// A function that is only differentiated is not called by the object file, so nothing else would
/// make the linker take it from its archive.
static void referToDeclarations(Module &module) {
  auto *pointer = PointerType::getUnqual(module.getContext());
  SmallVector<Constant *> needed;
  for (GlobalObject &object : module.global_objects())
    if (isForLinker(object) && !object.isThreadLocal() && object.getType() == pointer)
      needed.push_back(&object);
  addExcluded(module, ConstantArray::get(ArrayType::get(pointer, needed.size()), needed),
              ".cotan.needs");
}

/// Returns the names of the derivatives that stay open.
static std::vector<std::string> answerInFile(Module &module, FunctionAnalysisManager &analyses,
                                             Scope scope) {
  const SmallVector<Function *> derivatives = openRequests(module);
  answerRequests(module, derivatives, analyses, scope);
  std::vector<std::string> open;
  for (Function *derivative : derivatives)
    if (derivative->isDeclaration())
      open.push_back(derivative->getName().str());
    else
      derivative->setLinkage(GlobalValue::InternalLinkage);
  if (scope == Scope::File)
    referToDeclarations(module);
  forgetRequests(module);
  return open;
}

std::vector<std::string> optionsFor(const Module &module, OptimizationLevel level) {
  const unsigned size = level.getSizeLevel();
  return {"--target=" + module.getTargetTriple().str(),
          size == 0 ? "-O" + std::to_string(level.getSpeedupLevel()) : (size == 1 ? "-Os" : "-Oz"),
          module.getPIELevel() != PIELevel::Default  ? "-fPIE"
          : module.getPICLevel() != PICLevel::NotPIC ? "-fPIC"
                                                     : "-fno-pic"};
}

void compileModule(Module &module, FunctionAnalysisManager &analyses, bool optimise,
                   ArrayRef<std::string> options) {
  // The output of -emit-llvm comes this way a second time.
  if (any_of(module.globals(),
             [](const GlobalVariable &global) { return global.getSection() == recordSection; }))
    return;
  const bool requests = hasRequests(module);
  if (requests)
    declareRequests(module, hashOf(bitcodeOf(module)), optimise);
  const std::vector<Kernel> kernels = declareKernels(module);
  // Only ELF has sections that the linker drops.
  if (!module.getTargetTriple().isOSBinFormatELF()) {
    if (requests)
      answerInFile(module, analyses, Scope::Program);
    return defineKernels(module, kernels, analyses, optimise);
  }
  markStatics(module);
  Record record;
  record.bitcode = bitcodeOf(module);
  record.id = hashOf(record.bitcode);
  record.options = options;
  if (requests)
    record.open = answerInFile(module, analyses, Scope::File);
  defineKernels(module, kernels, analyses, optimise);
  exportStatics(module, record.id);
  addExcluded(module,
              ConstantDataArray::getString(module.getContext(), writeRecord(record),
                                           /*AddNull=*/false),
              recordSection);
}

} // namespace cotan
