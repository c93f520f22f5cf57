// A pass over the text of a program, before MLIR's parser sees it.
#pragma once

#include "mlir/IR/Location.h"

#include <variant>

namespace cotan {

struct Refusal {
  mlir::Location place;
  std::string cause, remedy;
};

constexpr llvm::StringLiteral exportAgain =
    "export the program again as text, for example with jax.jit(f).lower(*args).as_text()";

/// Refuses what would exhaust the parser's stack or memory, and what we have no syntax for. The
/// text that comes back has the same lines, but no locations and no sharding.
std::variant<std::string, Refusal> screen(llvm::StringRef text, mlir::StringAttr fileName);

} // namespace cotan
