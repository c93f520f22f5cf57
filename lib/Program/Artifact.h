// All that compiling a tensor program leaves.
#pragma once

#include "Arrays/Signature.h"

namespace cotan {

constexpr llvm::StringLiteral entryName = "cotan_main";

struct Remark {
  /// "file:line", or only the file.
  std::string place;
  std::string text;

  /// The plan that this is part of, such as "fusion", or else "loops".
  llvm::StringRef topic() const;
};

struct Artifact {
  Signature signature;
  int64_t workspaceBytes = 0;
  std::vector<Remark> remarks;
  /// An object file that defines `entryName`, as TensorPipelines.h describes it.
  std::string object;

  bool needsLapack() const { return imports("cotan_lapack_"); }
  bool needsRuntime() const { return imports("cotan_"); }

private:
  bool imports(llvm::StringRef prefix) const;
};

/// A line of JSON, and then the object file.
std::string serialise(const Artifact &artifact);
std::optional<Artifact> deserialise(llvm::StringRef bytes);

} // namespace cotan
