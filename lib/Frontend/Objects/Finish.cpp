#include "Frontend/Objects/Finish.h"

#include "Frontend/Kernels/Kernels.h"
#include "Frontend/LLVM/Engine.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"

using namespace llvm;

namespace cotan {
namespace {

struct Analyses {
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;

  explicit Analyses(PassBuilder &builder) {
    builder.registerModuleAnalyses(modules);
    builder.registerCGSCCAnalyses(components);
    builder.registerFunctionAnalyses(functions);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, functions, components, modules);
  }
};

} // namespace

static Batch &batchFor(std::vector<Batch> &batches, const Record &record) {
  const auto found = find_if(
      batches, [&](const Batch &batch) { return batch.requester->options == record.options; });
  return found == batches.end() ? batches.emplace_back(Batch{&record, {}}) : *found;
}

Expected<std::vector<Batch>> findBatches(const Program &program) {
  std::vector<Batch> batches;
  StringSet<> seen;
  for (const Object &object : program.objects)
    for (const std::string &name : object.undefined) {
      if (!StringRef(name).contains(openRequestMark))
        continue;
      const auto record = find_if(
          object.records, [&](const Record &record) { return is_contained(record.open, name); });
      if (record == object.records.end())
        return linkError(object.name + " asks for a derivative, and has lost its section " +
                             recordSection,
                         "compile it again, and do not strip it before linking");
      // One derivative cannot share the static variables of both.
      if (!seen.insert(name).second)
        return linkError(object.name + " asks for a derivative, and is in the link twice",
                         "link it once");
      batchFor(batches, *record).derivatives.push_back(name);
    }
  return batches;
}

/// The open requests in the code that is emitted along with `derivatives`. Their own object files
/// have answered them, as internal symbols.
static SmallVector<Function *> requestsUnder(Module &module, ArrayRef<Function *> derivatives) {
  SetVector<Constant *> reached(derivatives.begin(), derivatives.end());
  const auto visit = [&](User &user) {
    for (Value *operand : user.operands())
      if (auto *constant = dyn_cast<Constant>(operand))
        reached.insert(constant);
  };
  for (size_t i = 0; i < reached.size(); ++i) {
    if (auto *symbol = dyn_cast<GlobalValue>(reached[i]);
        symbol && i >= derivatives.size() && !symbol->isDiscardableIfUnused())
      continue;
    visit(*reached[i]);
    if (auto *function = dyn_cast<Function>(reached[i]))
      for_each(instructions(*function), visit);
  }
  return filter_to_vector(openRequests(module),
                          [&](Function *open) { return reached.contains(open); });
}

/// Returns whether all were answered.
static bool answer(Module &module, ArrayRef<Function *> derivatives,
                   FunctionAnalysisManager &analyses) {
  for (SmallVector<Function *> open(derivatives); !open.empty();
       open = requestsUnder(module, derivatives)) {
    answerRequests(module, open, analyses, Scope::Program);
    if (any_of(open, [](Function *function) { return function->isDeclaration(); }))
      return false;
    for (Function *function : open)
      if (!is_contained(derivatives, function))
        function->setLinkage(GlobalValue::InternalLinkage);
  }
  return true;
}

/// Leaves `derivatives`, and what they need that the object files may have dropped.
static void extract(Module &module, ArrayRef<Function *> derivatives,
                    ModuleAnalysisManager &analyses) {
  // These are the lists of constructors, which must not run twice, and of symbols to keep.
  for (GlobalVariable &global : make_early_inc_range(module.globals()))
    if (global.hasAppendingLinkage())
      global.eraseFromParent();
  // Such an alias would keep a second copy of what it names.
  for (GlobalAlias &alias : module.aliases())
    if (alias.isDiscardableIfUnused())
      alias.replaceAllUsesWith(alias.getAliasee());
  for (GlobalValue *symbol : to_vector(make_pointer_range(module.global_values())))
    if (!symbol->isDeclaration() && !symbol->isDiscardableIfUnused() &&
        !is_contained(derivatives, symbol))
      replaceByDeclaration(*symbol);
  GlobalDCEPass().run(module, analyses);
}

Expected<std::unique_ptr<Module>> finish(const Program &program, const Batch &batch,
                                         LLVMContext &context) {
  std::unique_ptr<Module> module;
  if (Error error = merge(program, *batch.requester, context).moveInto(module))
    return error;
  std::string problem;
  const Triple &triple = module->getTargetTriple();
  const Target *target = TargetRegistry::lookupTarget(triple, problem);
  if (!target)
    return linkError(problem, "link with the release of Cotan that compiled the files");
  // Each function names its own processor.
  const std::unique_ptr<TargetMachine> machine(
      target->createTargetMachine(triple, "", "", {}, std::nullopt));
  PassBuilder builder(machine.get());
  Analyses analyses(builder);

  const SmallVector<Function *> derivatives = map_to_vector(
      batch.derivatives, [&](const std::string &name) { return module->getFunction(name); });
  if (!answer(*module, derivatives, analyses.functions))
    return nullptr;
  forgetRequests(*module);
  defineLoops(*module);
  analyses.functions.clear();
  extract(*module, derivatives, analyses.modules);
  for (const std::string &name : program.wrapped)
    if (GlobalValue *symbol = module->getNamedValue(name); symbol && symbol->isDeclaration())
      symbol->setName("__real_" + name);
  return module;
}

} // namespace cotan
