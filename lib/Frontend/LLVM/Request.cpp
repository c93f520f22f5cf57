#include "Frontend/LLVM/Request.h"

#include "Dialect/Cotan.h"
#include "Frontend/LLVM/Diagnostics.h"
#include "Frontend/LLVM/Engine.h"
#include "Transforms/Loops/Passes.h"

#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace cotan {

static cl::opt<bool> keepLoops("cotan-keep-loops",
                               cl::desc("Neither hoist from loops nor merge them before "
                                        "differentiating"));

bool keepsLoops(const Function &root) { return keepLoops || root.hasFnAttribute(attr::keepLoops); }

/// The most wrappers that are looked through to find the function to differentiate.
static constexpr int deepestWrapper = 8;

bool isEntryPoint(const Function &function) {
  return function.isDeclaration() &&
         (function.getName().contains("__enzyme_") ||
          is_contained({"__cotan_forward", "__cotan_reverse", "__cotan_augment"},
                       function.getName()));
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

void inlineWrappers(llvm::function_ref<SmallVector<CallBase *>()> findCalls,
                    llvm::function_ref<bool(CallBase &)> isInWrapper) {
  bool changed = true;
  for (int depth = 0; changed && depth < deepestWrapper; ++depth) {
    llvm::SetVector<Function *> wrappers;
    for (CallBase *call : findCalls())
      if (isInWrapper(*call))
        wrappers.insert(call->getFunction());
    changed = false;
    for (Function *wrapper : wrappers)
      changed |= inlineIntoCallers(*wrapper);
  }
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

void declareRequests(Module &module, StringRef moduleId, bool optimise) {
  inlineWrappers([&] { return requestCalls(module); }, isInWrapper);
  for (const auto [index, call] : enumerate(requestCalls(module))) {
    // A linker that finds no definition prints this name.
    Request request{
        call, Request::Forward,
        ("cotan_link_with_cotan_cxx_to_finish_derivative." + moduleId + "." + Twine(index)).str(),
        optimise};
    if (isHeaderRequest(*call) ? parseHeaderRequest(request) : parseEnzymeRequest(request)) {
      call->setCalledFunction(request.wrapper);
      // The root names these itself. If nothing else does, they need not be compiled.
      for (Use &argument : call->args())
        if (isa<Function>(resolve(argument)))
          argument.set(Constant::getNullValue(argument->getType()));
      continue;
    }
    for (Function *function : {request.wrapper, request.root})
      if (function)
        function->eraseFromParent();
  }
  defineMarkers(module);
}

Function *rootOf(const Function &derivative) {
  if (!derivative.getName().starts_with("cotan_link_"))
    return nullptr;
  return derivative.getParent()->getFunction((derivative.getName() + ".root").str());
}

void compileLike(Function &function, const Function &model) {
  for (const StringRef name : {"target-cpu", "target-features", "tune-cpu", "frame-pointer",
                               "prefer-vector-width", "denormal-fp-math", "probe-stack"})
    if (model.hasFnAttribute(name))
      function.addFnAttr(model.getFnAttribute(name));
  using Kind = llvm::Attribute;
  for (const auto kind :
       {Kind::UWTable, Kind::SanitizeAddress, Kind::SanitizeThread, Kind::SanitizeMemory})
    if (model.hasFnAttribute(kind))
      function.addFnAttr(model.getFnAttribute(kind));
}

static Function *createBeside(const CallBase &call, llvm::FunctionType *type, const Twine &name) {
  auto *caller = const_cast<Function *>(call.getFunction());
  Function *function = Function::createWithDefaultAttr(type, GlobalValue::InternalLinkage, 0, name,
                                                       caller->getParent());
  compileLike(*function, *caller);
  BasicBlock::Create(call.getContext(), "", function);
  return function;
}

BasicBlock *Request::createWrapper() {
  const auto types = map_to_vector(call->args(), [](const Use &use) { return use->getType(); });
  wrapper = createBeside(*call, llvm::FunctionType::get(call->getType(), types, false),
                         call->getFunction()->getName() + ".request");
  for (const unsigned index : seq(call->arg_size()))
    wrapper->addParamAttrs(index, AttrBuilder(call->getContext(), call->getParamAttributes(index)));
  return &wrapper->getEntryBlock();
}

BasicBlock *Request::createRoot() {
  const auto types =
      map_to_vector(parameters, [](const Parameter &p) { return p.primal->getType(); });
  root = createBeside(
      *call, llvm::FunctionType::get(llvm::Type::getVoidTy(call->getContext()), types, false),
      name + ".root");
  root->setLinkage(GlobalValue::ExternalLinkage);
  root->setVisibility(GlobalValue::HiddenVisibility);
  root->addFnAttr(attr::request, mode == Forward   ? "forward"
                                 : mode == Reverse ? "reverse"
                                                   : "split");
  root->addFnAttr(attr::width, std::to_string(width));
  root->addFnAttr(rootAttr::place, placeOf(*call));
  for (const auto [holds, flag] : {std::pair{isLenient, attr::lenient},
                                   {hasStrongZero, attr::strongZero},
                                   {keepLoops.getValue(), attr::keepLoops},
                                   {optimise, rootAttr::optimise}})
    if (holds)
      root->addFnAttr(flag);
  for (auto [argument, parameter] : zip_equal(root->args(), parameters)) {
    AttrBuilder attributes(call->getContext());
    attributes.addAttribute(attr::name, parameter.name);
    if (parameter.isPrivate)
      attributes.addAttribute(llvm::Attribute::NoAlias);
    for (const auto [holds, flag] : {std::pair{parameter.isDup(), attr::dup},
                                     {parameter.isUnneeded, attr::noNeed},
                                     {parameter.mayBeConstant, attr::mixed}})
      if (holds)
        attributes.addAttribute(flag);
    argument.addAttrs(attributes);
  }
  return &root->getEntryBlock();
}

llvm::Value *Request::callDerivative(IRBuilder<> &b) const {
  SmallVector<llvm::Value *> arguments;
  for (const Parameter &parameter : parameters) {
    arguments.push_back(parameter.primal);
    append_range(arguments, parameter.shadows);
  }
  const auto types = map_to_vector(arguments, [](llvm::Value *value) { return value->getType(); });
  Function *derivative = Function::Create(
      llvm::FunctionType::get(mode == Split ? b.getPtrTy() : b.getVoidTy(), types, false),
      GlobalValue::ExternalLinkage, name, wrapper->getParent());
  derivative->setVisibility(GlobalValue::HiddenVisibility);
  return b.CreateCall(derivative, arguments);
}

} // namespace cotan
