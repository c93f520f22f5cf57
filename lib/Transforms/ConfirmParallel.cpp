#include "Transforms/ConfirmParallel.h"

#include "Analysis/Calls.h"
#include "Analysis/Sums.h"
#include "Dialect/Items.h"
#include "Dialect/Library.h"
#include "Transforms/Report.h"

namespace cotan {

static bool isThreadBound(Operation *loop, const Calls &calls) {
  bool found = false;
  calls.walk(loop, [&](Operation *op) {
    found |= llvm::is_contained({Library::ThreadBound, Library::Sync}, libraryOf(op)) ||
             isa<LLVM::ThreadlocalAddressOp>(op) || op->hasAttr(attr::launch);
  });
  return found;
}

static StringRef obstacleToThreads(Loop loop, const Calls &calls) {
  if (auto known = loop->getAttrOfType<StringAttr>(attr::obstacle))
    return known.getValue();
  if (!isa<scf::ForOp>(loop.operation()))
    return "its number of iterations is not known when it starts";
  if (isThreadBound(loop.operation(), calls))
    return "it uses thread numbers, thread-local variables, locks or critical sections";
  for (const unsigned index : llvm::seq(loop.carriedCount()))
    if (!Sum::carriedBy(loop, index))
      return "it passes on a value that is not a sum, as lastprivate and other reductions do";
  return {};
}

static void warn(Operation *loop, StringRef obstacle) {
  if (loop->hasAttr(items::launchLoop))
    report(loop,
           "in the derivative, this kernel runs on one thread of the CPU, since its items must "
           "keep their order",
           "the result is right; for threads and GPUs, use no atomic on floats but an atomic_add "
           "whose result is not used",
           DiagnosticSeverity::Warning);
  else
    report(loop, "in the derivative, this OpenMP loop runs on one thread: " + obstacle,
           "the result is right; for threads, keep to private, firstprivate and sum reductions",
           DiagnosticSeverity::Warning);
}

static void resolve(PrivateOp op) {
  Value memory = op.getVariable();
  if (const Loop loop = enclosingLoop(op); loop && loop->hasAttr(attr::threads)) {
    Builder b(op);
    memory = b.allocate(op.getBytes());
    if (op.getInitialised())
      CopyOp::create(b, memory, op.getVariable(), op.getBytes(), /*overlap=*/false, /*inert=*/false,
                     /*layout=*/nullptr);
  }
  op.replaceAllUsesWith(memory);
  op.erase();
}

LogicalResult confirmParallelLoops(ModuleOp module) {
  const Calls calls(module);
  module.walk([&](Operation *op) {
    const Loop loop(op);
    if (!loop || (!op->hasAttr(attr::threads) && !op->hasAttr(attr::simd)))
      return;
    if (op->hasAttr(attr::threads)) {
      if (const StringRef obstacle = obstacleToThreads(loop, calls); !obstacle.empty()) {
        warn(op, obstacle);
        op->removeAttr(attr::threads);
        op->removeAttr(attr::independent);
        op->removeAttr(attr::obstacle);
        return;
      }
      op->setAttr(attr::independent, UnitAttr::get(op->getContext()));
    }
    for (const unsigned index : llvm::seq(loop.carriedCount()))
      if (const auto sum = Sum::carriedBy(loop, index))
        sum->allowReordering();
  });
  module.walk(resolve);
  return success();
}

} // namespace cotan
