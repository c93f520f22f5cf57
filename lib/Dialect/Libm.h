// The functions of libm, in one table for the way in and the way out.
#pragma once

#include "Dialect/Builder.h"

namespace cotan {

struct LibmFunction {
  /// The name of the function for double.
  StringLiteral name;
  /// The result and then the parameters: f is the floating type, i is int, l is long.
  StringLiteral signature;
  /// The upstream op that stands for it, or empty for cotan.libm.
  StringLiteral op = "";
  /// LLVM turns the op into instructions, where a call would be slower.
  bool native = false;
  /// glibc's libmvec has a vector version.
  bool vector = false;

  /// Whether Models/GpuMath.cpp has it, or it needs no model.
  bool isOnGpus() const;
};

/// Entries of the table that are not functions of any library. They have derivatives that what they
/// stand for lacks, and are expanded once nothing is left to differentiate.
namespace pseudo {
/// A product that is zero if either factor is, and a quotient that is zero if its dividend is.
constexpr StringLiteral product = "cotan_product", quotient = "cotan_quotient";
/// Its argument, with no derivative.
constexpr StringLiteral detach = "cotan_detach";
/// Operations on the bits of two floats.
constexpr StringLiteral bitAnd = "cotan_and", bitOr = "cotan_or", bitXor = "cotan_xor";
} // namespace pseudo

ArrayRef<LibmFunction> allLibm();
/// By its name for double; null if there is none.
const LibmFunction *findLibm(StringRef name);
/// By the name of a C function of any precision, such as "sinf".
const LibmFunction *findLibmSymbol(StringRef symbol);
/// The function that `op` computes, or null.
const LibmFunction *libmOf(Operation *op);
/// The C function for `type`, such as "sinf".
std::string libmSymbol(const LibmFunction &function, Type type);
Value emitLibm(Builder &b, StringRef name, ValueRange arguments);

} // namespace cotan
