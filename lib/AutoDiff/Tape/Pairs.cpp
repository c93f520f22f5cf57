#include "AutoDiff/Tape/Pairs.h"

namespace cotan {

Pairs::Pairs(ModuleOp module) {
  module.walk([&](Operation *op) {
    if (const Attribute key = op->getAttr(attr::reverse))
      reverses[key] = op;
  });
}

Operation *Pairs::reverseOf(Operation *forward) const {
  const Attribute key = forward->getAttr(attr::forward);
  return key ? reverses.lookup(key) : nullptr;
}

bool isInForwardSweep(Operation *op) {
  for (op = op->getParentOp(); op; op = op->getParentOp())
    if (op->hasAttr(attr::forward))
      return true;
  return false;
}

void bypassSaves(ModuleOp module, function_ref<bool(SaveOp)> filter) {
  DenseMap<uint64_t, Value> saved;
  module.walk([&](SaveOp save) {
    if (!filter(save))
      return;
    saved[save.getKey()] = save.getValue();
    save.erase();
  });
  module.walk([&](RestoreOp restore) {
    if (const Value value = saved.lookup(restore.getKey())) {
      restore.replaceAllUsesWith(value);
      restore.erase();
    }
  });
}

} // namespace cotan
