// Loads, stores and atomics of any size, on memory that a shader sees as words of 32 bits.
//
// That needs no capability for small types, and lets one array hold structs of any members.
#pragma once

#include "Target/SPIRV/Steps.h"

namespace cotan {

/// An array of words.
struct Words {
  /// A global, or else `variable`, which is the item's own.
  spirv::GlobalVariableOp global;
  Value variable;
  /// The same memory in words of 64 bits, if those have atomics.
  spirv::GlobalVariableOp wide;
  bool isReadOnly = false;
};

/// One atomic operation, on integers.
struct Update {
  /// The op of the spirv dialect that does it; empty if there is none.
  StringRef native;
  Values operands;
  std::function<Value(Value old)> compute;
};

/// At `offset`, which counts bytes in 32 bits.
class WordAccess {
public:
  WordAccess(Builder &b, Words words, Value offset) : b(b), words(words), offset(offset) {}

  /// An integer of 32 or 64 bits, with zeros above the `bytes` that are loaded.
  Value load(int64_t bytes, int64_t alignment);
  void store(Value integer, int64_t bytes, int64_t alignment);
  /// Returns the old value. `lock` gives the address of a word that guards this one.
  Value update(Type type, const Update &update, function_ref<Value()> lock);

  Value pointer(int64_t further = 0, bool isWide = false);

private:
  Value number(int64_t value) { return b.integer(value, b.getI32Type()); }
  Value bitInWord(int64_t further);
  void storePiece(Value piece, int64_t further, int64_t bytes);
  Value atomic(StringRef name, Value address, ValueRange operands);
  Value updateUnderLock(const Update &update, Value lock);

  Builder &b;
  Words words;
  Value offset;
};

} // namespace cotan
