// The arrays that a program takes and returns.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>
#include <vector>

namespace cotan {

struct Dtype {
  enum Kind : uint8_t { Bool, Signed, Unsigned, Float, Complex };

  /// As NumPy and ml_dtypes spell it, and as MLIR does.
  llvm::StringLiteral name, mlirName;
  Kind kind;
  /// Those under 8 take the low bits of a byte.
  int64_t bits;

  int64_t bytes() const { return (bits + 7) / 8; }
};

llvm::ArrayRef<Dtype> allDtypes();
/// By either of its names. Null if there is none.
const Dtype *findDtype(llvm::StringRef name);

/// Dense and row-major.
struct ArrayType {
  const Dtype *dtype;
  std::vector<int64_t> shape;

  /// Nothing if an extent is negative or the size overflows.
  std::optional<int64_t> checkedBytes() const;
  int64_t bytes() const { return *checkedBytes(); }
  /// As in "float32[2,3]".
  std::string str() const;
  bool operator==(const ArrayType &) const = default;
};

struct Signature {
  std::vector<ArrayType> inputs, outputs;
  /// How many of the last inputs are the cotangents or tangents of a derivative.
  uint64_t seeds = 0;
};

/// As in "(float32[2,3], int32[])".
std::string describe(llvm::ArrayRef<ArrayType> types);

} // namespace cotan
