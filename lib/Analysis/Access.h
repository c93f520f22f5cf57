// How ops touch memory: the one place that knows what a pointer looks like.
#pragma once

#include "Analysis/Polynomial.h"
#include "Dialect/Loop.h"

namespace cotan {

/// What else may be the same memory as an object: PlaceAttr's `reach`.
enum Reach : uint8_t {
  /// Nothing.
  ReachPrivate,
  /// Objects of unknown origin.
  ReachEscaped,
  /// Anything that is not private.
  ReachUnknown,
};

/// Objects that the program does not name. Tapes are the negative numbers.
enum : int8_t { AnyObject, WorldObject, RuntimeObject, FirstProgramObject };

/// An array with one place: all of a private object.
ArrayAttr wholeObject(MLIRContext *context, int64_t object);
/// The same bytes in the shadows of lane `lane`.
ArrayAttr shadowPlaces(Attribute places, unsigned lane);
ArrayAttr unionOfPlaces(MLIRContext *context, ArrayRef<Attribute> arrays);

struct Access {
  enum Kind : uint8_t { Read, Write, Accumulate };

  Operation *op;
  Kind kind;
  /// Null for an op that touches no single range.
  Value address;
  /// 0 if it is not constant.
  int64_t size;
  /// Null for anything.
  ArrayAttr places;
};

/// The accesses of `op` and all that it holds, in order.
SmallVector<Access> accessesOf(Operation *op);
/// The access of a load, store or accumulate.
Access accessOf(Operation *op);

bool mayAlias(ArrayAttr a, ArrayAttr b);
/// At any two times.
bool mayAlias(const Access &a, const Access &b);
/// When every value that both addresses use is the same for both.
bool mayAliasInOneIteration(const Access &a, const Access &b);
/// False if the order of two accesses is immaterial whatever their addresses.
inline bool orderMatters(const Access &a, const Access &b) {
  return a.kind != b.kind || a.kind == Access::Write;
}

/// The pointer that `address` is an offset from.
Value baseOf(Value address);
/// The cotan.alloc that an access goes to directly, or null.
AllocOp allocationOf(const Access &access);
/// Whether anything but a direct access can reach the memory of `alloc`.
bool escapes(AllocOp alloc);
/// The ops that write the memory of `alloc` directly.
SmallVector<Operation *> writersOf(AllocOp alloc);

struct Address {
  Value base;
  Polynomial offset;

  static Address of(Value pointer);
  /// In bytes, if it is constant.
  std::optional<int64_t> distanceTo(const Address &other) const;
};

/// An address as `base + start + the sum of counter * stride` over loops.
struct AffineAddress {
  Value base;
  Polynomial start;
  SmallVector<std::pair<scf::ForOp, Polynomial>, 2> strides;

  /// Over the loops from the access up to and including `scope`. Fails unless the base, the start,
  /// the strides and the bounds of the loops within `scope` can all be had outside `scope`.
  static std::optional<AffineAddress> of(const Access &access, Operation *scope);
  Polynomial strideIn(Operation *loop) const;
};

} // namespace cotan
