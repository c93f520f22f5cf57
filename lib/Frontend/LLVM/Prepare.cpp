#include "Frontend/LLVM/Prepare.h"

#include "Dialect/Items.h"
#include "Frontend/LLVM/Cleanups.h"
#include "Frontend/LLVM/Containers.h"
#include "Frontend/LLVM/DeadEnds.h"
#include "Frontend/LLVM/Obstacles.h"

#include "Frontend/LLVM/Launches.h"
#include "Frontend/LLVM/Request.h"
#include "Frontend/LLVM/Simd.h"
#include "Frontend/LLVM/TypeHints.h"

#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/Analysis/TargetLibraryInfo.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BuildLibCalls.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

namespace cotan {

using llvm::CallBase, llvm::CallInst, llvm::Function, llvm::Instruction;

static constexpr StringLiteral promoteVariables = "lower-expect,sroa<modify-cfg>";
static constexpr StringLiteral forwardValues = "sroa<modify-cfg>,early-cse<memssa>";
static constexpr StringLiteral combine = "simplifycfg,instcombine<no-verify-fixpoint>,simplifycfg";
// Redundancy elimination that inserts phis would make iterations depend on each other.
static constexpr StringLiteral shapeLoops =
    "loop-mssa(loop-instsimplify,licm<no-allowspeculation>,loop-rotate,licm<allowspeculation>),"
    "simplifycfg,"
    "instcombine<no-verify-fixpoint>,loop(indvars,loop-deletion,loop-unroll-full),sroa<modify-cfg>,"
    "gvn<no-pre;no-load-pre>,instcombine<no-verify-fixpoint>,dse,loop-mssa(licm<allowspeculation>),"
    "adce,simplifycfg";

/// In instructions. Inlining is what lets loops fuse and vectorise across calls, so it is eager.
static constexpr unsigned largestInlined = 1500, largestCaller = 20000, tinyCallee = 12,
                          accessorSize = 5, largestDestructor = 200, smallCallee = 100;
static constexpr unsigned deepestLarge = 6, mostCopiedCalls = 6;
static constexpr int mostInliningRounds = 16;

static SmallVector<CallBase *> callsIn(Function &function) {
  SmallVector<CallBase *> calls;
  for (Instruction &instruction : instructions(function))
    if (auto *call = dyn_cast<CallBase>(&instruction))
      calls.push_back(call);
  return calls;
}

/// Null if the call is indirect, or disagrees with the function about its type.
static Function *calleeOf(const CallBase &call) {
  auto *callee = dyn_cast<Function>(call.getCalledOperand()->stripPointerCastsAndAliases());
  return callee && callee->getFunctionType() == call.getFunctionType() ? callee : nullptr;
}

Preparer::Preparer(llvm::Module &module, const Models &models, Dissolving tolerated)
    : module(module), models(models), tolerated(tolerated), registrations(module) {
  const llvm::TargetLibraryInfoImpl library(module.getTargetTriple());
  for (Function &function : module)
    if (function.isDeclaration())
      inferNonMandatoryLibFuncAttrs(function, llvm::TargetLibraryInfo(library, &function));
}

Preparer::~Preparer() {
  for (const auto [copy, state] : states)
    copy->dropAllReferences();
  for (const auto [copy, state] : states)
    copy->eraseFromParent();
  for (Function *function : deadEnds) {
    function->removeFnAttr(llvm::Attribute::Memory);
    for (const auto kind :
         {llvm::Attribute::NoReturn, llvm::Attribute::Cold, llvm::Attribute::NoInline})
      function->addFnAttr(kind);
  }
}

Callee Preparer::describe(const Function &function) const {
  if (isCopy(&function))
    return {.isCopy = true, .launch = function.getFnAttribute(attr::launch).getValueAsString()};
  const auto known = opaque.find(&function);
  return known == opaque.end() ? describeCallee(function) : known->second;
}

/// Makes the function copy what it takes by value, so that a call passes a plain pointer.
static void copyByValueArguments(Function &function) {
  llvm::IRBuilder<> b(&function.getEntryBlock().front());
  for (llvm::Argument &argument : function.args()) {
    llvm::Type *type = argument.getParamByValType();
    if (!type)
      continue;
    llvm::AllocaInst *own = b.CreateAlloca(type);
    own->setAlignment(std::max(own->getAlign(), argument.getParamAlign().valueOrOne()));
    argument.replaceAllUsesWith(own);
    CallInst *copy = b.CreateMemCpy(own, own->getAlign(), &argument, {},
                                    function.getDataLayout().getTypeAllocSize(type));
    if (const auto layout = layoutOf(type, function.getDataLayout()))
      setLayoutHint(*copy, *layout);
    argument.removeAttr(llvm::Attribute::ByVal);
    argument.removeAttr(llvm::Attribute::Alignment);
  }
}

/// The header of kernels asks, so that what cannot be differentiated is never reached.
static bool settleDifferentiation(Function &copy) {
  bool changed = false;
  for (CallBase *call : callsIn(copy))
    if (isa<CallInst>(call) && call->getCalledOperand()->getName() == "cotan_is_differentiated") {
      replaceAndRecursivelySimplify(call, llvm::ConstantInt::getTrue(call->getType()));
      changed = true;
    }
  if (changed)
    removeUnreachableBlocks(copy);
  return changed;
}

bool Preparer::usesArrays(const Function &copy) const {
  return growth.contains(&copy) && llvm::any_of(growth.at(&copy).sources, [&](const auto &source) {
           return settled.contains(source.first);
         });
}

static bool usesGroup(Function &copy) {
  return llvm::any_of(callsIn(copy), [](CallBase *call) {
    return llvm::is_contained({items::barrier, items::localMemory},
                              call->getCalledOperand()->getName());
  });
}

bool Preparer::normalise(Function &copy) {
  if (settleDifferentiation(copy))
    settled.insert(&copy);
  copy.setLinkage(Function::InternalLinkage);
  copy.setComdat(nullptr);
  for (const auto kind : {llvm::Attribute::OptimizeNone, llvm::Attribute::NoInline,
                          llvm::Attribute::OptimizeForSize, llvm::Attribute::MinSize})
    copy.removeFnAttr(kind);
  for (Instruction &instruction : instructions(copy))
    instruction.dropDbgRecords();
  removeUnwinding(copy, [&](llvm::InvokeInst &invoke) {
    return isRegion(copy) || catchesOnlyLackOfMemory(copy) || isQuiet(invoke);
  });
  copyByValueArguments(copy);
  expandTargetOperations(copy);
  expandLibraryCalls(copy);
  applyTypeHints(copy);
  markContainerPointers(copy);
  markSimdLoops(copy);
  if (isRegion(copy) && !raiseWorksharing(copy))
    return false;
  passes.run(copy, promoteVariables);
  raiseForks(copy, [&](Function &outlined) { return dissolve(outlined); });
  raiseTasks(copy);
  raiseThreads(copy);
  raiseSynchronisation(copy);
  separateColdCode(copy);
  return true;
}

/// Null if the region must be launched.
Function *Preparer::dissolve(Function &outlined) {
  if (const auto [entry, isNew] = regions.try_emplace(&outlined); !isNew)
    return entry->second;
  Function *region = copyRegion(outlined, [&](Function &callee) {
    return !registrations.isInactive(callee) && !registrations.standInFor(callee) &&
           obstacleIn(callee).empty();
  });
  return regions[&outlined] = prepare(*region) ? region : nullptr;
}

bool Preparer::isThreadBound(const Instruction &instruction) const {
  const auto *call = dyn_cast<CallBase>(&instruction);
  if (!call)
    return ordersThreads(instruction);
  const Function *callee = calleeOf(*call);
  return callee &&
         (callee->getIntrinsicID() == llvm::Intrinsic::threadlocal_address ||
          callee->hasFnAttribute(attr::launch) || threadBound.contains(callee) ||
          llvm::is_contained({Library::ThreadBound, Library::Sync}, describe(*callee).library));
}

bool Preparer::isQuiet(const CallBase &call) const {
  const Function *callee = calleeOf(call);
  return call.doesNotThrow() || call.isInlineAsm() ||
         (callee && (quiet.contains(callee) || quiet.contains(copies.lookup(callee)) ||
                     describe(*callee).isQuiet()));
}

/// Whether `call` would mean nothing outside the copies.
static bool isInternal(const CallBase *call, const Preparer &preparer) {
  const StringRef name = call->getCalledOperand()->getName();
  return preparer.isCopy(call->getCalledFunction()) || name.starts_with("cotan.") ||
         (name.starts_with("cotan_") && findLibmSymbol(name));
}

/// A variable whose address a landing pad passes on could never live in registers.
void Preparer::inlineDestructors(Function &copy) {
  const auto returning = returningBlocks(copy);
  const auto calls = llvm::filter_to_vector(callsIn(copy), [&](CallBase *call) {
    return !returning.contains(call->getParent()) && call->doesNotThrow() && calleeOf(*call);
  });
  for (CallBase *call : calls) {
    Function *callee = prepare(*calleeOf(*call));
    if (!callee || growth[callee].size > largestDestructor ||
        llvm::any_of(callsIn(*callee), [&](CallBase *inner) { return isInternal(inner, *this); }))
      continue;
    call->setCalledFunction(callee);
    call->setAttributes({});
    llvm::InlineFunctionInfo info;
    InlineFunction(*call, info);
  }
}

/// Leaves only what leads to a return, with no landing pads.
void Preparer::separateColdCode(Function &copy) {
  const auto hasPads = [&] {
    return removeUnwinding(copy, [&](llvm::InvokeInst &invoke) { return isQuiet(invoke); });
  };
  const auto callsThatReturn = [&](bool doReturn) {
    const auto returning = returningBlocks(copy);
    return llvm::filter_to_vector(callsIn(copy), [&](CallBase *call) {
      return returning.contains(call->getParent()) == doReturn;
    });
  };
  for (CallBase *call : callsThatReturn(true))
    if (isa<llvm::InvokeInst>(call) && calleeOf(*call))
      prepare(*calleeOf(*call));
  SmallVector<Function *> cold;
  if (hasPads()) {
    // What a cleanup is given must be what holds when the exception is thrown, so nothing may be
    // inlined under it later.
    inlineDestructors(copy);
    unsigned size = copy.getInstructionCount();
    for (CallBase *call : callsThatReturn(true))
      resolveCall(*call, size);
    hasPads();
    passes.run(copy, promoteVariables);
    if (llvm::none_of(callsThatReturn(false),
                      [&](CallBase *call) { return isInternal(call, *this); }))
      cold = armCleanups(copy);
  }
  if (llvm::none_of(callsThatReturn(false),
                    [&](CallBase *call) { return isInternal(call, *this); }))
    cold.append(outlineDeadEnds(copy));
  removeUnwinding(copy, [](llvm::InvokeInst &) { return true; });
  for (Function *function : cold) {
    deadEnds.push_back(function);
    opaque[function].library = Library::Abort;
    if (llvm::all_of(callsIn(*function), [&](CallBase *call) { return isQuiet(*call); }))
      quiet.insert(function);
  }
}

Function *Preparer::makeCopy(Function &original) {
  llvm::ValueToValueMapTy mapping;
  Function *copy = copies[&original] = CloneFunction(&original, mapping);
  copy->setName(original.getName() + ".cotan");
  states[copy] = State::InProgress;
  growth[copy].written = growth[copy].sources[copy] = copy->getInstructionCount();
  const bool isUsable = normalise(*copy);
  if (isUsable)
    optimise(*copy);
  states[copy] = State::Prepared;
  growth[copy].size = copy->getInstructionCount();
  growth[copy].calls = llvm::count_if(
      callsIn(*copy), [&](CallBase *call) { return isCopy(call->getCalledFunction()); });
  growth[copy].hasIndirectCalls =
      llvm::any_of(callsIn(*copy), [](CallBase *call) { return call->isIndirectCall(); });
  if (llvm::all_of(callsIn(*copy),
                   [&](CallBase *call) { return calleeOf(*call) == copy || isQuiet(*call); }))
    quiet.insert(copy);
  const auto isBound = [&](const Instruction &instruction) { return isThreadBound(instruction); };
  if (llvm::any_of(instructions(copy), isBound))
    threadBound.insert(copy);
  if (isUsable && (!isRegion(*copy) || privatise(*copy, isBound) <= tolerated))
    return copy;
  return copies[&original] = nullptr;
}

/// Its body still shows whether it writes memory.
void Preparer::describeInactive(Function &original) {
  Function *copy =
      original.isDeclaration() || !obstacleIn(original).empty() ? nullptr : makeCopy(original);
  const auto isHarmless = [](Instruction &instruction) {
    const llvm::Value *address = getLoadStorePointerOperand(&instruction);
    return !instruction.mayWriteToMemory() || instruction.isLifetimeStartOrEnd() ||
           (address && isa<llvm::AllocaInst>(getUnderlyingObject(address)));
  };
  const bool onlyReads =
      copy ? llvm::all_of(instructions(copy), isHarmless) : original.onlyReadsMemory();
  opaque[&original] = {.library = onlyReads ? Library::ReadOnly : Library::Unknown,
                       .isInactive = true};
  copies[&original] = nullptr;
}

Function *Preparer::prepare(Function &original) {
  if (const auto known = copies.find(&original); known != copies.end())
    return known->second;
  copies[&original] = nullptr;
  if (registrations.isInactive(original)) {
    describeInactive(original);
    return nullptr;
  }
  const bool isRecognised =
      describe(original).isRecognised() || rootOf(original) || isCopy(&original);
  Function *substitute = registrations.standInFor(original);
  if (!substitute && describe(original).library != Library::Inert)
    substitute = models.bodyFor(original);
  if (substitute) {
    Function *copy = prepare(*substitute);
    return copies[&original] = copy;
  }
  if (original.isDeclaration() || isRecognised || opaque.contains(&original))
    return nullptr;
  if (const StringRef obstacle = obstacleIn(original); !obstacle.empty() || !canReturn(original)) {
    opaque[&original].obstacle = obstacle;
    opaque[&original].library = canReturn(original) ? Library::Unknown : Library::Abort;
    return nullptr;
  }
  return makeCopy(original);
}

Function *Preparer::prepareCallTo(Function &target, ArrayRef<std::optional<int64_t>> constants) {
  std::string name = (target.getName() + ".call").str();
  for (const auto [index, constant] : llvm::enumerate(constants))
    if (constant)
      name += ("." + Twine(index) + "." + Twine(*constant)).str();
  if (Function *copy = prepare(target);
      copy && llvm::count(constants, std::nullopt) == std::ssize(constants))
    return copy;
  Function *caller = module.getFunction(name);
  if (!caller) {
    caller = Function::Create(target.getFunctionType(), Function::InternalLinkage, name, module);
    llvm::IRBuilder<> b(llvm::BasicBlock::Create(module.getContext(), "", caller));
    SmallVector<llvm::Value *> arguments(llvm::make_pointer_range(caller->args()));
    for (auto [argument, constant] : llvm::zip(arguments, constants))
      if (constant)
        argument = llvm::ConstantInt::getSigned(argument->getType(), *constant);
    CallInst *call = b.CreateCall(&target, arguments);
    call->setAttributes(target.getAttributes().removeFnAttributes(module.getContext()));
    call->getType()->isVoidTy() ? b.CreateRetVoid() : b.CreateRet(call);
  }
  return prepare(*caller);
}

Function *Preparer::duplicate(Function &copy) {
  llvm::ValueToValueMapTy mapping;
  Function *other = CloneFunction(&copy, mapping);
  states[other] = State::Prepared;
  return other;
}

void Preparer::cleanUp(Function &copy) {
  passes.run(copy, forwardValues);
  raiseBitLogic(copy);
  passes.run(copy, combine);
}

void Preparer::optimise(Function &copy) {
  resolveCalls(copy);
  // Cleaning up after inlining can show where an indirect call goes, and so can unrolling.
  int rounds = 0;
  do {
    do
      cleanUp(copy);
    while (resolveCalls(copy) && ++rounds < mostInliningRounds);
    passes.run(copy, shapeLoops);
  } while (resolveCalls(copy) && ++rounds < mostInliningRounds);
}

bool Preparer::shouldInline(const Function &caller, unsigned callerSize, Function &callee,
                            const Function &original) const {
  if (states.lookup(&callee) == State::InProgress || callee.hasFnAttribute(attr::launch))
    return false;
  // Pointer analysis merges all calls of a function, which for an accessor means all its arrays.
  const Growth &inner = growth.at(&callee);
  const unsigned size = inner.size;
  if (isRegion(callee) || size <= accessorSize || callee.isVarArg() ||
      registrations.standInFor(original) || usesGroup(callee))
    return true;
  // A recursion through a pointer shows one more level after each round.
  if (growth.at(&caller).unfolded.contains(&callee))
    return false;
  // At -O0 every function is noinline, and optnone too. In a parallel loop, a call costs atomics.
  if (original.hasFnAttribute(llvm::Attribute::NoInline) && !original.hasOptNone() &&
      !isRegion(caller))
    return false;
  if (size <= tinyCallee)
    return true;
  if (callerSize + size > largestCaller)
    return false;
  if (original.hasFnAttribute(llvm::Attribute::AlwaysInline))
    return true;
  // Each level optimises again all that it holds, so a long chain of calls must be cut somewhere.
  if (caller.hasFnAttribute(attr::request) || caller.hasFnAttribute(attr::launch) ||
      (original.hasOneUse() && inner.largeDepth < deepestLarge))
    return true;
  // Where functions each call the same others, inlining would double the code at every level, and
  // the calls that are left in it. Growth from unrolling is no sign of that.
  const uint64_t distinct = llvm::sum_of(llvm::make_second_range(inner.sources));
  if (inner.written > distinct && inner.calls > mostCopiedCalls)
    return false;
  return size <= largestInlined &&
         (size <= smallCallee || std::min<uint64_t>(size, inner.written) <= distinct);
}

/// A root passes its pointers straight on, so what `restrict` promises holds for all of it.
static void inheritRestrict(CallBase &call, const Function &callee) {
  for (auto [actual, parameter] : llvm::zip(call.args(), callee.args()))
    if (auto *argument = dyn_cast<llvm::Argument>(actual);
        argument && argument->hasOneUse() && parameter.hasNoAliasAttr())
      argument->addAttr(llvm::Attribute::NoAlias);
}

/// Turns a call to ruleEntry into one to a function that runs the primal, and is known to have the
/// rule. False while the operands are not yet constants.
bool Preparer::markRule(CallBase &call) {
  constexpr unsigned fixed = 5;
  StringRef kinds;
  auto *primal = dyn_cast<Function>(call.getArgOperand(fixed - 1));
  if (!primal || !getConstantStringInfo(call.getArgOperand(0), kinds) ||
      !llvm::all_of(llvm::seq(fixed),
                    [&](unsigned index) { return isa<llvm::Constant>(call.getArgOperand(index)); }))
    return false;
  llvm::IRBuilder<> b(module.getContext());
  Function *plain = Function::Create(
      llvm::FunctionType::get(b.getVoidTy(), SmallVector<llvm::Type *>(kinds.size(), b.getPtrTy()),
                              false),
      Function::InternalLinkage, primal->getName() + ".rule", module);
  b.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", plain));
  llvm::Value *handles = b.CreateAlloca(b.getPtrTy(), b.getInt64(kinds.size()));
  for (llvm::Argument &handle : plain->args())
    b.CreateStore(&handle, b.CreateConstGEP1_64(b.getPtrTy(), handles, handle.getArgNo()));
  b.CreateCall(primal, handles);
  b.CreateRetVoid();
  const auto thunk = [&](unsigned index) { return call.getArgOperand(index)->getName().str(); };
  opaque[plain].rule =
      CustomRule{targetOfThunk(*primal), kinds.str(), thunk(1), thunk(2), thunk(3)};
  b.SetInsertPoint(&call);
  b.CreateCall(plain, SmallVector<llvm::Value *>(llvm::drop_begin(call.args(), fixed)));
  call.eraseFromParent();
  return true;
}

/// Makes `call` go to the copy of its callee, and may inline that. Returns whether anything
/// changed.
bool Preparer::resolveCall(CallBase &call, unsigned &callerSize) {
  Function *original = calleeOf(call), &caller = *call.getFunction();
  if (original && original->getName() == ruleEntry && isa<CallInst>(call))
    return markRule(call);
  Function *callee = original && !original->isIntrinsic() ? prepare(*original) : nullptr;
  if (!callee)
    return false;
  call.setCalledFunction(callee);
  call.setAttributes({});
  if (callee->hasFnAttribute(attr::launch))
    call.setDoesNotThrow();
  // The promise ends when the function returns, and the reverse sweep of a split request is later.
  if (caller.hasFnAttribute(attr::request) &&
      caller.getFnAttribute(attr::request).getValueAsString() != "split")
    inheritRestrict(call, *callee);
  if (llvm::InlineFunctionInfo info; !shouldInline(caller, callerSize, *callee, *original) ||
                                     !InlineFunction(call, info).isSuccess())
    return true;
  Growth &outer = growth[&caller];
  const Growth &inner = growth.at(callee);
  callerSize += inner.size;
  if (inner.hasIndirectCalls)
    outer.unfolding.insert(callee);
  outer.sources.insert_range(inner.sources);
  outer.written = llvm::SaturatingAdd(outer.written, inner.written);
  outer.largeDepth = std::max(outer.largeDepth, inner.largeDepth + (inner.size > largestInlined));
  return true;
}

bool Preparer::resolveCalls(Function &copy) {
  bool changed = false;
  unsigned size = copy.getInstructionCount();
  for (CallBase *call : callsIn(copy))
    changed |= resolveCall(*call, size);
  growth[&copy].unfolded = growth[&copy].unfolding;
  return changed;
}

} // namespace cotan
