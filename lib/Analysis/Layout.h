// The types of the bytes in a range of memory.
#pragma once

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>

namespace cotan {

/// Where the floats and pointers are in each `period` bytes; the other bytes hold integers or
/// padding. As text, `struct { int id; double at[2]; char *name; }` is "32:8d2,24p1".
struct Layout {
  enum class Scalar : char { Float = 'f', Double = 'd', LongDouble = 'l', Pointer = 'p' };
  struct Run {
    int64_t offset;
    Scalar scalar;
    int64_t count;
    bool operator==(const Run &) const = default;
  };

  /// The period of a layout that does not repeat.
  static constexpr int64_t unbounded = INT64_MAX;

  int64_t period = 0;
  /// In order of offset.
  llvm::SmallVector<Run, 4> runs;

  bool operator==(const Layout &) const = default;
  /// From one element of a run to the next.
  static int64_t strideOf(Scalar scalar);
  /// `run` must not start before the last one ends.
  void append(Run run);
  /// Fills `bytes` bytes at `offset` with elements of layout `inner`. False if that takes too many
  /// runs.
  bool appendRepeated(const Layout &inner, int64_t offset, int64_t bytes);
  /// Whether all bytes are scalars of one type.
  bool isUniform() const;

  std::string str() const;
  static std::optional<Layout> parse(llvm::StringRef text);
};

} // namespace cotan
