// The switch that turns off the raising of a tensor program's loops.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace cotan::attr {

/// On the module: the program's loops run as they are written, one iteration after another.
constexpr llvm::StringLiteral noRaise = "cotan.no_raise";

} // namespace cotan::attr
