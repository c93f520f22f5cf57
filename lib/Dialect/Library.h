// What Cotan knows of functions that have no body. The front end recognises the names; passes see
// only the cotan.library attribute of the call.
#pragma once

#include "Dialect/Cotan.h"

namespace cotan {

namespace attr {
/// On a call to one of the functions of a custom rule.
constexpr StringLiteral thunk = "cotan.thunk";
} // namespace attr

enum class Library : uint8_t {
  /// May read, write and keep anything that it can reach.
  Unknown,
  /// Returns fresh memory.
  Allocate,
  /// Input and output, clocks, random numbers: may be given active values, has no derivative, and
  /// writes only the object that its first argument points to.
  Inert,
  /// Inert, and ties the caller to a thread: thread numbers, locks.
  ThreadBound,
  /// Writes no memory, and keeps no pointer.
  ReadOnly,
  /// Never returns, so nothing that it does is differentiated.
  Abort,
  /// A call to the runtime that orders this thread with others, and that reverse mode undoes.
  Sync,
};

/// Unknown for any op but a recognised call.
Library libraryOf(Operation *op);
void setLibrary(Operation *call, Library library);
/// Whether an allocator clears its memory.
bool givesZeros(Operation *allocation);

/// A call that the user has given derivatives for. Its operands are pointers, the first to its
/// result. include/cotan/detail/rule.hpp describes the kinds and the functions.
struct CustomRule {
  /// How diagnostics name the function.
  std::string name;
  std::string kinds;
  /// Empty for a mode that has no rule.
  std::string forward, augment, reverse;

  static std::optional<CustomRule> of(Operation *op);
  void attachTo(Operation *call) const;

  bool reads(unsigned operand) const { return StringRef("rRFwWG").contains(kinds[operand]); }
  bool writes(unsigned operand) const { return StringRef("wWGoOH").contains(kinds[operand]); }
  /// The float that an operand points to; null if it may point to anything.
  Type floatAt(unsigned operand, MLIRContext *context) const;
};

} // namespace cotan
