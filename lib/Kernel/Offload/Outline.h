// Makes the function for one item of a loop that is launched on a GPU.
#pragma once

#include "Analysis/Calls.h"
#include "Kernel/Offload/Packet.h"

namespace cotan {

/// What the host must give cotan_mirror_launch.
struct Outlined {
  /// It is in no module yet.
  func::FuncOp item;
  /// The runtime supplies those that are null.
  Values pointers;
  /// Each takes 8 bytes of the packet, as `packed` gives it.
  Values numbers;
  Value groups;
  int64_t groupItems, written, heapUse;
  /// The globals and the functions with no body that the item names.
  SetVector<Operation *> symbols;
  /// Why it cannot run on a GPU, and the remedy.
  std::string obstacle;
};

/// Emits what the host computes with `b`, and leaves `launch` as it is.
Outlined outlineLaunch(Builder &b, scf::ForOp launch, Calls &calls);

/// Integers fill their 8 bytes.
Value packed(Builder &b, Value number);
Value loadPacked(Builder &b, Type type, Value address);

} // namespace cotan
