// What the passes that make items of loops share.
#pragma once

#include "Dialect/Items.h"
#include "runtime/device/offload.h"

namespace cotan {

namespace attr {
/// On the item of a loop: how many items a group has, and one of cotan_heap_none and its kin.
constexpr StringLiteral groupItems = "cotan.group_items", heapUse = "cotan.heap_use";
/// On the host's code that launches a loop, or else runs it after the runtime has fetched its data.
constexpr StringLiteral coherent = "cotan.coherent";
} // namespace attr

/// Laid out as runtime/device/offload.h says.
struct Packet {
  Value address;
  int64_t arrays;

  static Packet of(func::FuncOp item) {
    return {item.getArgument(items::Packet),
            item->getAttrOfType<IntegerAttr>(items::arrays).getInt()};
  }

  int64_t offsetOfFirstGroup() const { return arrays * int64_t{8 + sizeof(cotan_place)}; }
  int64_t offsetOfNumber(int64_t index) const { return offsetOfFirstGroup() + 8 * (1 + index); }

  Value block(Builder &b, int64_t array) const {
    return b.load(b.pointerType(), b.offset(address, 8 * array));
  }
  /// `member` is an offset in cotan_place.
  Value place(Builder &b, int64_t array, int64_t member) const {
    return b.load(b.getI64Type(),
                  b.offset(address, 8 * arrays + array * int64_t{sizeof(cotan_place)} + member));
  }
  Value heap(Builder &b) const { return block(b, arrays - 1); }
  Value heapBytes(Builder &b) const { return place(b, arrays - 1, offsetof(cotan_place, bytes)); }
};

inline bool isItemLoop(Operation *op) { return op->hasAttr(items::itemLoop); }

/// The outermost loop around `op` that the threads of a group share out, or null.
inline Operation *itemLoopAround(Operation *op) {
  Operation *found = nullptr;
  while ((op = op->getParentOp()))
    found = isItemLoop(op) ? op : found;
  return found;
}

/// A bound on the iterations of a loop from 0, if it has a constant one.
inline std::optional<int64_t> mostIterationsOf(scf::ForOp loop) {
  auto least = loop.getUpperBound().getDefiningOp<arith::MinSIOp>();
  const std::optional<int64_t> end = constantOf(least ? least.getRhs() : loop.getUpperBound());
  return constantOf(loop.getLowerBound()) == 0 && end > 0 ? end : std::nullopt;
}

/// Whether any memory is mirrored just now.
Value emitIsMirroring(Builder &b);
/// Replaces the flag `zeroed` by code.
void zeroApart(AllocOp alloc);

} // namespace cotan
