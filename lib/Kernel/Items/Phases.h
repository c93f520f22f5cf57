// Runs the code of one item for a whole group, in phases that end at its barriers.
#pragma once

#include "Dialect/Items.h"

namespace cotan {

/// How a target runs the items of a group.
class Group {
public:
  virtual ~Group() = default;

  /// `body` gets the item's place among `copies`, and maps the parameters that vary.
  using Body = function_ref<void(Value place, IRMapping &ids)>;
  virtual void forItems(Builder &b, Body body) = 0;
  virtual void barrier(Builder &b) = 0;
  virtual Value localMemory(Builder &b, int64_t bytes) = 0;
  /// How many items keep their values in one thread's memory.
  virtual Value copies(Builder &b) = 0;
};

bool holdsBarrier(Operation *op);

/// Emits `item`. `shared` has the values that are the same for all items and already exist, among
/// them the parameters that `group` does not map. Fails if the items would keep too much.
LogicalResult emitPhases(Builder &b, func::FuncOp item, Group &group, IRMapping shared);

} // namespace cotan
