#include "Frontend/LLVM/Prepare.h"

#include "Frontend/LLVM/DeadEnds.h"
#include "Frontend/LLVM/OpenMP.h"
#include "Frontend/LLVM/TypeHints.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BuildLibCalls.h"
#include "llvm/Transforms/Utils/CallPromotionUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

namespace cotan {

using llvm::CallInst, llvm::Function, llvm::Instruction;

static constexpr StringLiteral promoteVariables = "lower-expect,sroa<modify-cfg>";
static constexpr StringLiteral cleanUp =
    "sroa<modify-cfg>,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>,simplifycfg";
// Redundancy elimination that inserts phis would make iterations depend on each other.
static constexpr StringLiteral shapeLoops =
    "loop-mssa(loop-instsimplify,licm<no-allowspeculation>,loop-rotate,licm<allowspeculation>),"
    "simplifycfg,"
    "instcombine<no-verify-fixpoint>,loop(indvars,loop-deletion,loop-unroll-full),sroa<modify-cfg>,"
    "gvn<no-pre;no-load-pre>,instcombine<no-verify-fixpoint>,dse,loop-mssa(licm<allowspeculation>),"
    "adce,simplifycfg";

/// In instructions. Inlining is what lets loops fuse and vectorise across calls, so it is eager.
static constexpr unsigned largestInlined = 1500, largestCaller = 20000, tinyCallee = 12,
                          accessorSize = 5;
static constexpr int mostInliningRounds = 16;

static SmallVector<CallInst *> callsIn(Function &function) {
  SmallVector<CallInst *> calls;
  for (Instruction &instruction : instructions(function))
    if (auto *call = dyn_cast<CallInst>(&instruction))
      calls.push_back(call);
  return calls;
}

/// Null if the call is indirect, or disagrees with the function about its type.
static Function *calleeOf(const CallInst &call) {
  auto *callee = dyn_cast<Function>(call.getCalledOperand()->stripPointerCastsAndAliases());
  return callee && callee->getFunctionType() == call.getFunctionType() ? callee : nullptr;
}

/// Memory from alloca outlives its iteration, unlike a variable-length array, which comes with a
/// save of the stack.
static bool growsStackInLoop(Function &function) {
  const auto isDynamic = [](const Instruction &instruction) {
    return isa<llvm::AllocaInst>(instruction) && !instruction.getParent()->isEntryBlock();
  };
  if (llvm::none_of(instructions(function), isDynamic))
    return false;
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  return llvm::any_of(instructions(function), [&](const Instruction &allocation) {
    const llvm::Loop *loop =
        isDynamic(allocation) ? loops.getLoopFor(allocation.getParent()) : nullptr;
    return loop && llvm::none_of(callsIn(function), [&](CallInst *call) {
             return call->getIntrinsicID() == llvm::Intrinsic::stacksave && loop->contains(call) &&
                    dominators.dominates(call, &allocation);
           });
  });
}

static StringRef obstacleIn(Function &function) {
  if (growsStackInLoop(function))
    return "it calls alloca in a loop; use malloc, or a variable-length array";
  if (function.isInterposable())
    return "it is weak, so the linker may replace it; remove the weak attribute";
  if (function.isVarArg())
    return "it takes variable arguments; give it fixed parameters";
  if (function.callsFunctionThatReturnsTwice())
    return "it calls setjmp; move that out of the differentiated code";
  if (resumesAfterCatch(function))
    return "it catches exceptions; catch them outside the differentiated function";
  for (const llvm::BasicBlock &block : function)
    if (isa<llvm::IndirectBrInst, llvm::CallBrInst>(block.getTerminator()) ||
        block.hasAddressTaken())
      return "it uses a computed goto or asm goto; use a switch";
  return {};
}

Preparer::Preparer(llvm::Module &module) : module(module) {
  const llvm::TargetLibraryInfoImpl library(module.getTargetTriple());
  for (Function &function : module) {
    if (function.isDeclaration())
      inferNonMandatoryLibFuncAttrs(function, llvm::TargetLibraryInfo(library, &function));
    if (function.hasAddressTaken() && !isRegion(function) &&
        !function.getName().starts_with("_ZN5cotan6detail6invoke"))
      addressTaken.push_back(&function);
  }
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
    if (function->use_empty())
      function->eraseFromParent();
  }
  for (const StringRef name : {marker::blockSize, marker::threads, marker::privateCopy})
    if (Function *function = module.getFunction(name))
      function->eraseFromParent();
}

Callee Preparer::describe(const Function &function) const {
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

bool Preparer::normalise(Function &copy) {
  copy.setLinkage(Function::InternalLinkage);
  copy.setComdat(nullptr);
  for (const auto kind : {llvm::Attribute::OptimizeNone, llvm::Attribute::NoInline,
                          llvm::Attribute::OptimizeForSize, llvm::Attribute::MinSize})
    copy.removeFnAttr(kind);
  for (Instruction &instruction : instructions(copy))
    instruction.dropDbgRecords();
  if (isRegion(copy)) {
    // With -g, a region only passes its arguments on to the real one.
    for (CallInst *call : callsIn(copy))
      if (llvm::InlineFunctionInfo info;
          call->getCalledOperand()->getName().contains("omp_outlined_debug__") &&
          &copy.getEntryBlock() == call->getParent() && !copy.getName().contains("_debug__"))
        InlineFunction(*call, info);
  }
  removeUnwinding(copy);
  copyByValueArguments(copy);
  expandLibraryCalls(copy);
  applyTypeHints(copy);
  markSimdLoops(copy);
  if (isRegion(copy) && !raiseWorksharing(copy))
    return false;
  passes.run(copy, promoteVariables);
  for (Function *function : outlineDeadEnds(copy)) {
    deadEnds.push_back(function);
    opaque[function].library = Library::Abort;
  }
  raiseForks(copy, [&](Function &region) { return prepare(region) != nullptr; });
  return true;
}

Function *Preparer::prepare(Function &original, bool isRoot) {
  if (const auto known = copies.find(&original); known != copies.end())
    return known->second;
  copies[&original] = nullptr;
  if (original.isDeclaration() || describe(original).isRecognised())
    return nullptr;
  if (const StringRef obstacle = obstacleIn(original); !obstacle.empty() || !canReturn(original)) {
    opaque[&original].obstacle = obstacle;
    opaque[&original].library = canReturn(original) ? Library::Unknown : Library::Abort;
    return nullptr;
  }
  llvm::ValueToValueMapTy mapping;
  Function *copy = copies[&original] = CloneFunction(&original, mapping);
  copy->setName(original.getName() + ".cotan");
  states[copy] = State::InProgress;
  const bool isUsable = normalise(*copy);
  if (isUsable)
    optimise(*copy, isRoot);
  states[copy] = State::Prepared;
  if (isUsable && (!isRegion(*copy) || privatise(*copy)))
    return copy;
  opaque[&original].obstacle = describeCallee(*module.getFunction("__kmpc_fork_call")).obstacle;
  return copies[&original] = nullptr;
}

void Preparer::optimise(Function &copy, bool isRoot) {
  resolveCalls(copy, isRoot);
  // Cleaning up after inlining can show where an indirect call goes, and so can unrolling.
  int rounds = 0;
  do {
    do
      passes.run(copy, cleanUp);
    while (resolveCalls(copy, isRoot) && ++rounds < mostInliningRounds);
    passes.run(copy, shapeLoops);
  } while (resolveCalls(copy, isRoot) && ++rounds < mostInliningRounds);
}

bool Preparer::shouldInline(const Function &caller, Function &callee,
                            const Function &original) const {
  if (states.lookup(&callee) == State::InProgress)
    return false;
  // Pointer analysis merges all calls of a function, which for an accessor means all its arrays.
  const unsigned size = callee.getInstructionCount();
  if (isRegion(callee) || size <= accessorSize)
    return true;
  // At -O0 every function is noinline, and optnone too. In a parallel loop, a call costs atomics.
  if (original.hasFnAttribute(llvm::Attribute::NoInline) && !original.hasOptNone() &&
      !isRegion(caller))
    return false;
  return size <= tinyCallee ||
         ((size <= largestInlined || original.hasOneUse() || caller.getName().contains(".root")) &&
          caller.getInstructionCount() + size <= largestCaller);
}

/// A root passes its pointers straight on, so what `restrict` promises holds for all of it.
static void inheritRestrict(CallInst &call, const Function &callee) {
  for (auto [actual, parameter] : llvm::zip(call.args(), callee.args()))
    if (auto *argument = dyn_cast<llvm::Argument>(actual);
        argument && argument->hasOneUse() && parameter.hasNoAliasAttr())
      argument->addAttr(llvm::Attribute::NoAlias);
}

/// Makes `call` go to the copy of its callee, and returns that; null if nothing changed.
Function *Preparer::redirect(CallInst &call) {
  Function *original = calleeOf(call);
  Function *callee =
      original && !isCopy(original) && !original->isIntrinsic() ? prepare(*original) : nullptr;
  if (callee) {
    call.setCalledFunction(callee);
    call.setAttributes({});
  }
  return callee;
}

/// Redirects calls to copies, and inlines them. Returns whether anything changed.
bool Preparer::resolveCalls(Function &copy, bool isRoot) {
  bool changed = false;
  for (CallInst *call : callsIn(copy)) {
    const Function *original = calleeOf(*call);
    Function *callee = redirect(*call);
    if (!callee)
      continue;
    changed = true;
    if (isRoot)
      inheritRestrict(*call, *callee);
    if (llvm::InlineFunctionInfo info; shouldInline(copy, *callee, *original))
      InlineFunction(*call, info);
  }
  return changed;
}

/// Tests the address of an indirect call against each function of its type whose address is taken.
bool Preparer::promoteIndirectCalls(Function &copy) {
  bool changed = false;
  for (CallInst *call : callsIn(copy)) {
    const auto candidates = llvm::filter_to_vector(addressTaken, [&](Function *candidate) {
      return call->isIndirectCall() && candidate->getFunctionType() == call->getFunctionType();
    });
    if (candidates.empty())
      continue;
    for (Function *candidate : candidates)
      promoteCallWithIfThenElse(*call, candidate);
    llvm::IRBuilder<> b(call);
    const llvm::DILocation *place = call->getDebugLoc();
    const std::string where =
        place ? (place->getFilename() + ":" + Twine(place->getLine()) + ": ").str() : "";
    auto fail = module.getOrInsertFunction("cotan_fail", b.getVoidTy(), b.getPtrTy());
    opaque[cast<Function>(fail.getCallee())].library = Library::Abort;
    b.CreateCall(fail,
                 b.CreateGlobalString(
                     where +
                     "cannot differentiate this indirect call: the function that it reaches is not "
                     "defined in this source file. Define it there, and take its address there."));
    if (!call->getType()->isVoidTy())
      call->replaceAllUsesWith(llvm::Constant::getNullValue(call->getType()));
    call->eraseFromParent();
    changed = true;
  }
  return changed;
}

SetVector<Function *> Preparer::reachableFrom(Function &function) const {
  SetVector<Function *> reached;
  reached.insert(&function);
  for (size_t i = 0; i < reached.size(); ++i)
    for (CallInst *call : callsIn(*reached[i]))
      if (isCopy(call->getCalledFunction()))
        reached.insert(call->getCalledFunction());
  return reached;
}

Function *Preparer::prepareRequest(Function &root) {
  Function *prepared = prepare(root, /*isRoot=*/true);
  for (bool changed = true; changed;) {
    changed = false;
    for (Function *copy : reachableFrom(*prepared)) {
      if (!promoteIndirectCalls(*copy))
        continue;
      // The candidates are not inlined: they may hold indirect calls that lead back here.
      for (CallInst *call : callsIn(*copy))
        redirect(*call);
      changed = true;
    }
  }
  return prepared;
}

} // namespace cotan
