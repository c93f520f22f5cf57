#include "Program/Compile.h"

#include "Arrays/Failure.h"
#include "Dialect/Items.h"
#include "Dialect/Raising.h"
#include "Frontend/StableHLO/Read.h"
#include "Pipelines/Inspection.h"
#include "Pipelines/Pipelines.h"
#include "Pipelines/TensorPipelines.h"
#include "Program/CodeGenerator.h"
#include "Program/CompileJob.h"
#include "Program/Messages.h"
#include "Tensor/Derive/Passes.h"
#include "Tensor/Raise/Account.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"

#include <cotan/budget.h>

namespace cotan {
namespace {

using namespace mlir;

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

} // namespace

int64_t tapeBytes() { return static_cast<int64_t>(std::min<size_t>(tape_budget(), INT64_MAX)); }

llvm::Expected<Artifact> compile(Source source, const Options &options) {
  return runCompileJob(source.name, [&] { return compileHere(source, options); });
}

} // namespace cotan
