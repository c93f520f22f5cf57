#include "AutoDiff/Tape/Checkpoint/Checkpoint.h"

#include "AutoDiff/Tape/Checkpoint/Candidates.h"
#include "AutoDiff/Tape/Checkpoint/Hooks.h"
#include "Dialect/Items.h"
#include "Transforms/Report.h"

namespace cotan {

Checkpoints::Checkpoints(ModuleOp module, const Pairs &pairs) : module(module), calls(module) {
  // The runtime's calls have no derivatives.
  if (module->hasAttr(attr::nested))
    return;
  // A checkpoint holds only the host's memory.
  if (Operation *program = module->getParentOp(); program && program->hasAttr(items::forGpus))
    return;
  const SmallVector<Operation *> loops = findCandidates(module, pairs, calls);
  if (loops.empty())
    return;
  const ReplayAnalysis analysis(module, calls);
  for (Operation *loop : loops)
    candidates[loop] = analysis.of(loop);
}

void Checkpoints::plan(Operation *forward, Operation *reverse, HeldBytes &held,
                       function_ref<PlannedPair()> planPair) {
  const auto found = candidates.find(forward);
  if (found == candidates.end()) {
    planPair();
    return;
  }
  const Replay replay = std::move(found->second);
  candidates.erase(found);
  if (!replay.obstacle.empty()) {
    if (const PlannedPair pair = planPair(); bytesPerIteration(pair, calls) != 0)
      remarkOn(pair.forward, "cannot be checkpointed, so all its tape is kept: " + replay.obstacle);
    return;
  }
  UnitSplitter splitter(forward, reverse);
  const PlannedPair pair = planPair();
  const std::optional<int64_t> bytes = bytesPerIteration(pair, calls);
  if (bytes == 0)
    return splitter.undo();
  remarkOn(pair.forward, "is checkpointed if its tape outgrows the budget");
  units.emplace_back(splitter.split(pair, bytes.value_or(0), held, calls.symbols()), replay);
}

void Checkpoints::insertHooks() {
  if (!units.empty())
    insertLoopHooks(module, units, calls);
}

} // namespace cotan
