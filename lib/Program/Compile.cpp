#include "Program/Compile.h"

#include "Arrays/Failure.h"
#include "Dialect/Items.h"
#include "Dialect/Raising.h"
#include "Frontend/StableHLO/Read.h"
#include "Pipelines/Inspection.h"
#include "Pipelines/Pipelines.h"
#include "Pipelines/TensorPipelines.h"
#include "Program/CodeGenerator.h"
#include "Program/Messages.h"
#include "Tensor/Derive/Passes.h"
#include "Tensor/Raise/Account.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"

#include <cotan/budget.h>

#include <pthread.h>

#include <csetjmp>
#include <mutex>

namespace cotan {
namespace {

using namespace mlir;

/// Passes recurse along chains of ops. Only the pages that they reach take memory.
constexpr size_t stackBytes = size_t{512} << 20;

LogicalResult flatten(func::FuncOp main, TypeRange types, std::vector<ArrayType> &arrays) {
  for (const Type type : types) {
    if (const auto tuple = dyn_cast<TupleType>(type)) {
      if (failed(flatten(main, tuple.getTypes(), arrays)))
        return failure();
      continue;
    }
    const auto tensor = dyn_cast<RankedTensorType>(type);
    std::string name;
    llvm::raw_string_ostream(name) << (tensor ? tensor.getElementType() : type);
    if (!tensor && name == "!stablehlo.token")
      continue;
    const Dtype *dtype = findDtype(StringRef(name).substr(name.starts_with("si") ? 1 : 0));
    if (!tensor || !dtype)
      return main.emitError() << "'main' cannot take or return " << type;
    arrays.push_back({dtype, tensor.getShape().vec()});
    if (!arrays.back().checkedBytes())
      return main.emitError() << type << " has no size that fits in memory";
  }
  return success();
}

FailureOr<Signature> signatureOf(ModuleOp module) {
  auto main = module.lookupSymbol<func::FuncOp>("main");
  if (!main)
    return module.emitError("the program has no function called 'main'");
  Signature signature;
  if (failed(flatten(main, main.getArgumentTypes(), signature.inputs)) ||
      failed(flatten(main, main.getResultTypes(), signature.outputs)))
    return failure();
  return signature;
}

llvm::Expected<Artifact> compileHere(Source source, const Options &options) {
  llvm::Expected<CodeGenerator> generator = CodeGenerator::create(options.cpu);
  if (!generator)
    return generator.takeError();
  DialectRegistry registry;
  registerDialects(registry);
  registerTensorDialects(registry);
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  Messages messages(context, source.name);

  const OwningOpRef<ModuleOp> module = readStableHLO(source.text, source.name, context);
  if (!module)
    return messages.takeError("give StableHLO as text, such as JAX's `lower(...).as_text()`");
  FailureOr<Signature> signature = signatureOf(*module);
  if (failed(signature))
    return messages.takeError("export a function 'main' of tensors with static shapes");
  for (const Derivative &derivative : options.derivatives) {
    const size_t primals = signature->inputs.size();
    if (failed(requestDerivative(*module, derivative)))
      return messages.takeError(ourFault);
    signature = signatureOf(*module);
    if (failed(signature))
      return messages.takeError(ourFault);
    signature->seeds = signature->inputs.size() - primals;
  }
  if (options.isForGpus())
    module.get()->setAttr(items::forGpus, UnitAttr::get(&context));
  else
    generator->describe(*module);
  module.get()->setAttr(attr::tapeBytes, mlir::Builder(&context).getI64IntegerAttr(tapeBytes()));
  if (options.strictFp)
    module.get()->setAttr(attr::strictFp, UnitAttr::get(&context));

  const Debugging &debugging = options.debugging;
  if (debugging.noRaise)
    module.get()->setAttr(attr::noRaise, UnitAttr::get(&context));
  if (debugging.profile)
    module.get()->setAttr(attr::profile, UnitAttr::get(&context));
  LoopAccount loops(*module);
  if (llvm::is_contained(debugging.printAfter, "read"))
    module.get().print(llvm::errs());
  if (failed(runPasses(*module, addTensorPipeline,
                       {debugging.verify, debugging.time, debugging.printAfter})))
    return messages.takeError(ourFault);
  loops.close();
  const auto workspace = module.get()->getAttrOfType<IntegerAttr>(attr::workspaceBytes);
  llvm::Expected<std::string> object = generator->generate(*module, debugging);
  if (!object)
    return joinErrors(messages.takeError(ourFault), object.takeError());
  return Artifact{std::move(*signature), workspace ? workspace.getInt() : 0, messages.takeRemarks(),
                  std::move(*object)};
}

struct Job {
  Source source;
  const Options &options;
  std::optional<llvm::Expected<Artifact>> result;
  std::jmp_buf escape;
};

thread_local Job *threadJob = nullptr;

/// LLVM would end the process, which is the user's. This only leaks what the job has allocated.
void abandonJob(void *, const char *reason, bool) {
  if (!threadJob) {
    llvm::errs() << "cotan: error: " << reason << "\n";
    return;
  }
  threadJob->result.emplace(errorAt(threadJob->source.name, reason, ourFault));
  std::longjmp(threadJob->escape, 1);
}

void abandonForMemory(void *, const char *, bool) {
  if (!threadJob) {
    llvm::errs() << "cotan: error: out of memory\n";
    std::abort();
  }
  threadJob->result.emplace(errorAt(threadJob->source.name, "there is not enough memory to compile",
                                    "pass large arrays as arguments, and not as constants"));
  std::longjmp(threadJob->escape, 1);
}

void *runJob(void *job) {
  threadJob = static_cast<Job *>(job);
  if (setjmp(threadJob->escape) == 0)
    threadJob->result.emplace(compileHere(threadJob->source, threadJob->options));
  return nullptr;
}

} // namespace

int64_t tapeBytes() { return static_cast<int64_t>(std::min<size_t>(tape_budget(), INT64_MAX)); }

llvm::Expected<Artifact> compile(Source source, const Options &options) {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::install_fatal_error_handler(abandonJob);
    llvm::install_bad_alloc_error_handler(abandonForMemory);
  });
  Job job{source, options, std::nullopt, {}};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stackBytes);
  pthread_t thread;
  const int status = pthread_create(&thread, &attributes, runJob, &job);
  pthread_attr_destroy(&attributes);
  if (status != 0)
    return errorOf("cannot start a thread to compile on: " + Twine(std::strerror(status)),
                   "raise the limits on threads and on virtual memory (ulimit -u and -v)");
  pthread_join(thread, nullptr);
  return std::move(*job.result);
}

} // namespace cotan
