// The text of the program that the command is given.
#pragma once

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace cotan {

/// `name` is a file, or - for standard input. A stream is read only until it is too long.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> readText(const std::string &name);

} // namespace cotan
