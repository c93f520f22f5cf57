// An input or an output of a program.
#pragma once

#include "Arrays/Signature.h"
#include "runtime/block_pool.h"

#include "llvm/Support/Error.h"

#include <utility>

namespace cotan {

class Array {
public:
  /// The elements are not initialised.
  static llvm::Expected<Array> allocate(const ArrayType &type);
  Array(Array &&other) noexcept
      : type(std::move(other.type)), block(std::exchange(other.block, {})) {}
  ~Array();

  char *data() const { return static_cast<char *>(block.address); }
  llvm::MutableArrayRef<char> bytes() const { return {data(), static_cast<size_t>(type.bytes())}; }

  /// With the axes in the opposite order, which turns row-major into column-major and back.
  llvm::Expected<Array> transposed() const;
  void swapBytes() const;

  ArrayType type;

private:
  Array(ArrayType type, runtime::PooledBlock block) : type(std::move(type)), block(block) {}

  runtime::PooledBlock block;
};

} // namespace cotan
