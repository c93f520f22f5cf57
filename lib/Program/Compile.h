// From the text of a tensor program to an object file.
#pragma once

#include "Program/Artifact.h"
#include "Program/Options.h"

namespace cotan {

struct Source {
  llvm::StringRef text;
  /// What messages call it.
  llvm::StringRef name;
};

/// Any number of threads may compile at once.
llvm::Expected<Artifact> compile(Source source, const Options &options);

/// The budget for tapes, on which what is compiled depends.
int64_t tapeBytes();

} // namespace cotan
