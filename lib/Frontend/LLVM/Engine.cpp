#include "Frontend/LLVM/Engine.h"

#include "AutoDiff/Passes.h"
#include "Frontend/LLVM/Diagnostics.h"
#include "Frontend/LLVM/Link.h"
#include "Frontend/LLVM/Prepare.h"
#include "Frontend/LLVM/Program.h"
#include "Frontend/LLVM/Request.h"
#include "Frontend/LLVM/Shell.h"
#include "Pipelines/Inspection.h"
#include "Pipelines/Pipelines.h"
#include "Target/CPU/Describe.h"
#include "Transforms/Loops/Passes.h"
#include "Transforms/Report.h"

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

static llvm::cl::opt<bool>
    timePasses("cotan-time", llvm::cl::desc("Print the time that each pass of Cotan takes"));

static void describeRequest(func::FuncOp function, const llvm::Function &root) {
  OpBuilder b(function);
  function->setAttr(attr::request,
                    b.getStringAttr(root.getFnAttribute(attr::request).getValueAsString()));
  function->setAttr(attr::width, b.getI64IntegerAttr(static_cast<int64_t>(
                                     root.getFnAttributeAsParsedInteger(attr::width))));
  for (const StringRef flag : {attr::lenient, attr::strongZero})
    if (root.hasFnAttribute(flag))
      function->setAttr(flag, b.getUnitAttr());
  if (keepsLoops(root))
    function->setAttr(attr::keepLoops, b.getUnitAttr());
  for (const llvm::Argument &argument : root.args()) {
    const unsigned index = argument.getArgNo();
    function.setArgAttr(
        index, attr::name,
        b.getStringAttr(root.getAttributes().getParamAttr(index, attr::name).getValueAsString()));
    for (const StringRef flag : {attr::dup, attr::noNeed, attr::mixed})
      if (argument.hasAttribute(flag))
        function.setArgAttr(index, flag, b.getUnitAttr());
    if (argument.hasNoAliasAttr())
      function.setArgAttr(index, attr::noAlias, b.getUnitAttr());
  }
}

LogicalResult runInspected(ModuleOp module, void (*addPasses)(OpPassManager &)) {
  if (llvm::is_contained(printAfter, "lift"))
    module.print(llvm::errs());
  return runPasses(module, addPasses, {verifyEach, timePasses, printAfter});
}

namespace {

class Engine {
public:
  Engine(llvm::Module &host, MLIRContext &context, Scope scope)
      : models(host), preparer(host, models), context(context), diagnostics(context), scope(scope) {
  }

  void answer(llvm::Function &declaration, llvm::FunctionAnalysisManager &analyses) {
    llvm::Function &root = *rootOf(declaration);
    diagnostics.setRequest(&root);
    const OwningOpRef<ModuleOp> module = assemble(root, preparer);
    if (!module)
      return;
    if (root.hasFnAttribute(rootAttr::optimise))
      describeTarget(*module, root, analyses.getResult<llvm::TargetIRAnalysis>(root));
    if (failed(runInspected(*module, addRequestPipeline)))
      return;
    if (const Derivative derivative = link(*module, root); derivative.function)
      defineShell(declaration, root, derivative);
  }

private:
  /// All that `root` reaches. Null after an error, or if that includes another source file.
  OwningOpRef<ModuleOp> assemble(llvm::Function &root, Preparer &preparer) {
    llvm::Function *prepared = preparer.prepare(root);
    Program program(preparer, context);
    if (failed(program.add(prepared)))
      return nullptr;
    describeRequest(program.module().lookupSymbol<func::FuncOp>(prepared->getName()), *prepared);
    if (preparer.mayThrow(*prepared) && preparer.host().getFunction("__gxx_personality_v0"))
      program.module()->setAttr(attr::mayThrow, UnitAttr::get(&context));
    IndirectCalls indirect(program);
    for (FailureOr<bool> changed = true; *changed;) {
      if (failed(inlineRequests(program)) || (scope == Scope::File && callsOtherFiles(program)))
        return nullptr;
      changed = indirect.advance();
      if (failed(changed) || (scope == Scope::File && indirect.reachesOutside()))
        return nullptr;
    }
    indirect.finish();
    return program.release();
  }

  static bool callsOtherFiles(const Program &program) {
    const auto visit = [&](LLVM::CallOp call) {
      const llvm::Function *callee = program.hostFunction(call.getCallee().value_or(""));
      const bool isElsewhere =
          callee && (callee->isDeclaration() || callee->isInterposable()) &&
          !call->hasAttr(attr::system) && !call->hasAttr(attr::inactive) &&
          (libraryOf(call) == Library::Unknown || libraryOf(call) == Library::ReadOnly);
      return isElsewhere ? WalkResult::interrupt() : WalkResult::advance();
    };
    return program.module().walk(visit).wasInterrupted();
  }

  LogicalResult inlineRequests(Program &program) {
    for (;;) {
      SmallVector<std::pair<LLVM::CallOp, llvm::Function *>> calls;
      program.module().walk([&](LLVM::CallOp call) {
        if (const llvm::Function *callee = program.hostFunction(call.getCallee().value_or(""));
            callee && rootOf(*callee))
          calls.emplace_back(call, rootOf(*callee));
      });
      if (calls.empty())
        return success();
      for (const auto [call, root] : calls)
        if (const ModuleOp inner = innerDerivative(*root, call);
            !inner || failed(inlineDerivative(program, call, inner)))
          return failure();
    }
  }

  ModuleOp innerDerivative(llvm::Function &root, LLVM::CallOp call) {
    if (const auto known = inner.find(&root); known != inner.end())
      return *known->second;
    if (root.getFnAttribute(attr::request).getValueAsString() == "split") {
      report(call, "cannot differentiate a call to cotan::vjp or __enzyme_augmentfwd",
             "use cotan::reverse or __enzyme_autodiff here");
      return nullptr;
    }
    if (!inProgress.insert(&root).second) {
      report(call,
             "this request differentiates a function that makes it, so its order has no bound",
             "make the order a template parameter");
      return nullptr;
    }
    const llvm::Function *outer = diagnostics.setRequest(&root);
    const bool isReverse = root.getFnAttribute(attr::request).getValueAsString() != "forward";
    if (isReverse && !innerPreparer)
      innerPreparer.emplace(preparer.host(), models, Dissolving::LosesThreads);
    OwningOpRef<ModuleOp> module = assemble(root, isReverse ? *innerPreparer : preparer);
    if (module)
      module.get()->setAttr(attr::nested, UnitAttr::get(&context));
    if (module && failed(runInspected(*module, addDifferentiationStage)))
      module = nullptr;
    diagnostics.setRequest(outer);
    return *(inner[&root] = std::move(module));
  }

  Models models;
  Preparer preparer;
  /// The reverse of a launch cannot be differentiated again, so inner requests avoid them.
  std::optional<Preparer> innerPreparer;
  MLIRContext &context;
  Diagnostics diagnostics;
  Scope scope;
  DenseMap<llvm::Function *, OwningOpRef<ModuleOp>> inner;
  DenseSet<llvm::Function *> inProgress;
};

} // namespace

bool hasRequests(const llvm::Module &module) {
  return llvm::any_of(module, isEntryPoint) || llvm::any_of(module.globals(), isRegistration);
}

SmallVector<llvm::Function *> openRequests(llvm::Module &module) {
  return llvm::filter_to_vector(llvm::make_pointer_range(module), [](llvm::Function *function) {
    return function->isDeclaration() && rootOf(*function);
  });
}

void forgetRequests(llvm::Module &module) {
  for (llvm::Function *root :
       llvm::filter_to_vector(llvm::make_pointer_range(module), [](llvm::Function *function) {
         return function->hasFnAttribute(attr::request);
       }))
    root->eraseFromParent();
  removeRegistrations(module);
}

std::unique_ptr<MLIRContext> makeContext() {
  DialectRegistry registry;
  registerDialects(registry);
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectImport(registry);
  registerLLVMDialectTranslation(registry);
  auto context = std::make_unique<MLIRContext>(registry, MLIRContext::Threading::DISABLED);
  context->loadAllAvailableDialects();
  context->printOpOnDiagnostic(false);
  return context;
}

void answerRequests(llvm::Module &host, ArrayRef<llvm::Function *> derivatives,
                    llvm::FunctionAnalysisManager &analyses, Scope scope) {
  if (derivatives.empty())
    return;
  const std::unique_ptr<MLIRContext> context = makeContext();
  Engine engine(host, *context, scope);
  for (llvm::Function *declaration : derivatives)
    engine.answer(*declaration, analyses);
}

} // namespace cotan
