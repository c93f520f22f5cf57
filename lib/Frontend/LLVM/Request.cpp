#include "Frontend/LLVM/Request.h"

#include "Frontend/LLVM/Diagnostics.h"
#include "runtime/abi.h"

#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace cotan {

/// The most wrappers that are looked through to find the function to differentiate.
static constexpr int deepestWrapper = 8;

bool isEntryPoint(const Function &function) {
  return function.isDeclaration() &&
         (function.getName().contains("__enzyme_") || function.getName().starts_with("__cotan_"));
}

static bool isHeaderRequest(const CallBase &call) {
  return call.getCalledOperand()->getName().starts_with("__cotan_");
}

llvm::Value *resolve(llvm::Value *value) {
  value = value->stripPointerCastsAndAliases();
  auto *load = dyn_cast<LoadInst>(value);
  if (!load)
    return value;
  llvm::Value *address = resolve(load->getPointerOperand());
  if (auto *global = dyn_cast<GlobalVariable>(address);
      global && global->isConstant() && global->hasDefinitiveInitializer() &&
      global->getValueType() == load->getType() && load->getType()->isPointerTy())
    return global->getInitializer();
  StoreInst *only = nullptr;
  const auto isHarmless = [&](User *user) {
    auto *store = dyn_cast<StoreInst>(user);
    if (store && store->getValueOperand() != address)
      return std::exchange(only, store) == nullptr;
    return isa<LoadInst, LifetimeIntrinsic>(user);
  };
  if (!isa<AllocaInst>(address) || !all_of(address->users(), isHarmless) || !only ||
      only->getValueOperand()->getType() != load->getType() ||
      !DominatorTree(*load->getFunction()).dominates(only, load))
    return value;
  return resolve(only->getValueOperand());
}

static SmallVector<CallBase *> callsTo(Function &function) {
  SmallVector<CallBase *> calls;
  for (Use &use : function.uses())
    if (auto *call = dyn_cast<CallBase>(use.getUser()); call && call->isCallee(&use))
      calls.push_back(call);
  return calls;
}

static SmallVector<CallBase *> requestCalls(Module &module) {
  SmallVector<CallBase *> calls;
  for (Function &function : module)
    for (Instruction &instruction : instructions(function))
      if (auto *call = dyn_cast<CallBase>(&instruction))
        if (auto *callee = dyn_cast<Function>(call->getCalledOperand());
            callee && isEntryPoint(*callee))
          calls.push_back(call);
  return calls;
}

/// Whether the function that holds `call` gets from its caller what the request must know.
static bool isInWrapper(CallBase &call) {
  if (call.getFunction()->hasFnAttribute(llvm::Attribute::AlwaysInline))
    return true;
  // For the header's requests, the callable's address will do.
  const unsigned callee = call.hasStructRetAttr() ? 1 : 0;
  return !isHeaderRequest(call) && callee < call.arg_size() &&
         isa<Argument>(resolve(call.getArgOperand(callee)));
}

static bool inlineIntoCallers(Function &wrapper) {
  SmallVector<AllocaInst *> variables;
  for (Instruction &instruction : wrapper.getEntryBlock())
    if (auto *variable = dyn_cast<AllocaInst>(&instruction);
        variable && isAllocaPromotable(variable))
      variables.push_back(variable);
  DominatorTree dominators(wrapper);
  PromoteMemToReg(variables, dominators);
  bool changed = false;
  for (CallBase *call : callsTo(wrapper)) {
    InlineFunctionInfo info;
    changed |= call->getFunction() != &wrapper && call->getCalledFunction() == &wrapper &&
               InlineFunction(*call, info).isSuccess();
  }
  if (wrapper.use_empty() && wrapper.isDiscardableIfUnused())
    wrapper.eraseFromParent();
  return changed;
}

static void inlineWrappers(Module &module) {
  bool changed = true;
  for (int depth = 0; changed && depth < deepestWrapper; ++depth) {
    SetVector<Function *> wrappers;
    for (CallBase *call : requestCalls(module))
      if (isInWrapper(*call))
        wrappers.insert(call->getFunction());
    changed = false;
    for (Function *wrapper : wrappers)
      changed |= inlineIntoCallers(*wrapper);
  }
}

static bool parse(Request &request) {
  const StringRef name = request.call->getCalledOperand()->getName();
  request.isReverse = name == "__cotan_reverse" || name.contains("__enzyme_autodiff");
  if (isHeaderRequest(*request.call))
    return parseHeaderRequest(request);
  return parseEnzymeRequest(request);
}

/// Markers are often declared and never defined, and their values mean nothing.
static void defineMarkers(Module &module) {
  for (GlobalVariable &global : module.globals())
    if (global.isDeclaration() && global.getName().contains("enzyme_") &&
        global.getValueType()->isIntegerTy()) {
      global.setInitializer(Constant::getNullValue(global.getValueType()));
      global.setLinkage(GlobalValue::InternalLinkage);
    }
}

/// Ignoring a registered rule or an inactive function would give a different derivative.
static bool rejectRegistrations(Module &module, const CallBase &call) {
  for (const GlobalVariable &global : module.globals())
    if (global.getName().contains("__enzyme_")) {
      reportAt(call,
               "the global '" + global.getName() +
                   "' is a part of Enzyme's interface that is not supported",
               "remove it, so that the function is differentiated as it is written");
      return true;
    }
  return false;
}

SmallVector<Request, 0> findRequests(Module &module) {
  inlineWrappers(module);
  const SmallVector<CallBase *> calls = requestCalls(module);
  SmallVector<Request, 0> requests;
  if (calls.empty() || rejectRegistrations(module, *calls.front()))
    return requests;
  for (CallBase *call : calls) {
    Request request{call, false};
    if (parse(request))
      requests.push_back(std::move(request));
    else if (request.wrapper)
      request.wrapper->eraseFromParent();
  }
  defineMarkers(module);
  return requests;
}

static Function *createBeside(const CallBase &call, llvm::FunctionType *type, const Twine &suffix) {
  auto *caller = const_cast<Function *>(call.getFunction());
  Function *function = Function::createWithDefaultAttr(
      type, GlobalValue::InternalLinkage, 0, caller->getName() + suffix, caller->getParent());
  for (const StringRef name : {"target-cpu", "target-features", "tune-cpu"})
    if (caller->hasFnAttribute(name))
      function->addFnAttr(caller->getFnAttribute(name));
  BasicBlock::Create(call.getContext(), "", function);
  return function;
}

BasicBlock *Request::createWrapper() {
  const auto types = map_to_vector(call->args(), [](const Use &use) { return use->getType(); });
  wrapper = createBeside(*call, llvm::FunctionType::get(call->getType(), types, false), ".request");
  for (const unsigned index : seq(call->arg_size()))
    wrapper->addParamAttrs(index, AttrBuilder(call->getContext(), call->getParamAttributes(index)));
  return &wrapper->getEntryBlock();
}

BasicBlock *Request::createRoot() {
  const auto types =
      map_to_vector(parameters, [](const Parameter &p) { return p.primal->getType(); });
  root = createBeside(
      *call, llvm::FunctionType::get(llvm::Type::getVoidTy(call->getContext()), types, false),
      ".root");
  for (auto [argument, parameter] : zip_equal(root->args(), parameters))
    if (parameter.isPrivate)
      argument.addAttr(llvm::Attribute::NoAlias);
  return &root->getEntryBlock();
}

/// Closes the request if `call` throws.
static void endOnUnwind(CallInst *call, FunctionCallee end) {
  Function &function = *call->getFunction();
  IRBuilder<> b(BasicBlock::Create(call->getContext(), "", &function));
  function.setPersonalityFn(
      cast<Constant>(function.getParent()
                         ->getOrInsertFunction("__gcc_personality_v0",
                                               llvm::FunctionType::get(b.getInt32Ty(), true))
                         .getCallee()));
  LandingPadInst *pad = b.CreateLandingPad(StructType::get(b.getPtrTy(), b.getInt32Ty()), 0);
  pad->setCleanup(true);
  b.CreateCall(end);
  b.CreateResume(pad);
  changeToInvokeAndSplitBasicBlock(call, pad->getParent());
}

void Request::answerWith(Function &derivative, bool usesRuntime) {
  IRBuilder<> b(position);
  SmallVector<llvm::Value *> arguments, shadows;
  for (const Parameter &parameter : parameters) {
    arguments.push_back(parameter.primal);
    append_range(arguments, parameter.shadows);
    append_range(shadows, parameter.shadows);
  }
  CallInst *run = b.CreateCall(&derivative, arguments);
  if (usesRuntime) {
    Module &module = *wrapper->getParent();
    const FunctionCallee end = module.getOrInsertFunction("cotan_request_end", b.getVoidTy());
    b.CreateCall(end);
    b.SetInsertPoint(run);
    llvm::Value *list = b.CreateAlloca(llvm::ArrayType::get(b.getPtrTy(), shadows.size()));
    for (const auto [index, shadow] : enumerate(shadows))
      b.CreateStore(shadow, b.CreateConstGEP1_64(b.getPtrTy(), list, index));
    b.CreateCall(module.getOrInsertFunction("cotan_request_begin", b.getVoidTy(), b.getInt64Ty(),
                                            b.getPtrTy(), b.getInt64Ty()),
                 {b.getInt64(cotan_abi_version), list, b.getInt64(shadows.size())});
    if (isa<InvokeInst>(call) || !call->getFunction()->doesNotThrow())
      endOnUnwind(run, end);
  }
  call->setCalledFunction(wrapper);
}

} // namespace cotan
