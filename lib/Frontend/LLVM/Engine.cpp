#include "Frontend/LLVM/Engine.h"

#include "Frontend/LLVM/Diagnostics.h"
#include "Frontend/LLVM/Lift.h"
#include "Frontend/LLVM/Link.h"
#include "Frontend/LLVM/Prepare.h"
#include "Frontend/LLVM/Request.h"
#include "Pipelines/Pipelines.h"

#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMIRToLLVMTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Support/CommandLine.h"

namespace cotan {

static llvm::cl::opt<bool> verifyEach("cotan-verify",
                                      llvm::cl::desc("Verify the IR after each pass of Cotan"));
static llvm::cl::list<std::string>
    printAfter("cotan-print-after", llvm::cl::CommaSeparated,
               llvm::cl::desc("Print the IR after these passes of Cotan, or after lift"));

static void describeTarget(ModuleOp module, llvm::Function &caller,
                           llvm::FunctionAnalysisManager &analyses) {
  OpBuilder b(module);
  const auto bits = analyses.getResult<llvm::TargetIRAnalysis>(caller).getRegisterBitWidth(
      llvm::TargetTransformInfo::RGK_FixedWidthVector);
  module->setAttr(attr::vectorBits,
                  b.getI64IntegerAttr(static_cast<int64_t>(bits.getFixedValue())));
  const llvm::Triple &triple = caller.getParent()->getTargetTriple();
  if (triple.getArch() != llvm::Triple::x86_64 || !triple.isOSGlibc())
    return;
  const std::string features =
      caller.getFnAttribute("target-features").getValueAsString().str() + ",";
  StringRef isa = "sse";
  for (const auto [feature, name] :
       {std::pair{"+avx,", "avx"}, {"+avx2,", "avx2"}, {"+avx512vl,", "avx512"}})
    if (StringRef(features).contains(feature))
      isa = name;
  module->setAttr(attr::isa, b.getStringAttr(isa));
}

static void describeRequest(func::FuncOp function, const Request &request,
                            const llvm::Function &prepared) {
  OpBuilder b(function);
  function->setAttr(attr::request, b.getStringAttr(request.isReverse ? "reverse" : "forward"));
  function->setAttr(attr::width, b.getI64IntegerAttr(request.width));
  if (request.isLenient)
    function->setAttr(attr::lenient, b.getUnitAttr());
  for (const auto [index, parameter] : llvm::enumerate(request.parameters)) {
    function.setArgAttr(index, attr::name, b.getStringAttr(parameter.name));
    for (const auto [holds, name] : {std::pair{parameter.isDup(), attr::dup},
                                     {parameter.isUnneeded, attr::noNeed},
                                     {prepared.getArg(index)->hasNoAliasAttr(), attr::noAlias}})
      if (holds)
        function.setArgAttr(index, name, b.getUnitAttr());
  }
}

static LogicalResult runPasses(ModuleOp module) {
  if (llvm::is_contained(printAfter, "lift"))
    module.print(llvm::errs());
  PassManager passes(module.getContext());
  passes.enableVerifier(verifyEach);
  if (!printAfter.empty())
    passes.enableIRPrinting(
        [](Pass *, Operation *) { return false; },
        [](Pass *pass, Operation *) { return llvm::is_contained(printAfter, pass->getArgument()); },
        /*printModuleScope=*/false, /*printAfterOnlyOnChange=*/false);
  addRequestPipeline(passes);
  return passes.run(module);
}

bool hasRequests(const llvm::Module &module) {
  return llvm::any_of(module,
                      [](const llvm::Function &function) { return isEntryPoint(function); });
}

void answerRequests(llvm::Module &host, llvm::FunctionAnalysisManager &analyses, bool optimise) {
  DialectRegistry registry;
  registerDialects(registry);
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectImport(registry);
  registerLLVMDialectTranslation(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.loadAllAvailableDialects();
  context.printOpOnDiagnostic(false);
  Diagnostics diagnostics(context);

  SmallVector<Request, 0> requests = findRequests(host);
  {
    // Everything is prepared before any request is answered, so that none sees another's answer.
    Preparer preparer(host);
    const auto prepared = llvm::map_to_vector(
        requests, [&](Request &request) { return preparer.prepareRequest(*request.root); });
    for (auto [request, root] : llvm::zip_equal(requests, prepared)) {
      diagnostics.setRequest(request.call);
      OwningOpRef<ModuleOp> module = lift(*root, preparer, context);
      if (!module)
        continue;
      describeRequest(module->lookupSymbol<func::FuncOp>(root->getName()), request, *root);
      if (optimise)
        describeTarget(*module, *request.call->getFunction(), analyses);
      if (failed(runPasses(*module)))
        continue;
      if (const Derivative derivative = link(*module, *request.call->getFunction());
          derivative.function)
        request.answerWith(*derivative.function, derivative.usesRuntime);
    }
  }
  for (const Request &request : requests)
    request.root->eraseFromParent();
}

} // namespace cotan
