// Errors for the user, each with a cause and a remedy.
#pragma once

#include "llvm/ADT/Twine.h"
#include "llvm/Support/Error.h"

namespace cotan {

constexpr llvm::StringLiteral ourFault =
    "this is a fault in Cotan; please report it, with this program";

/// `place` is a file, with a line if there is one.
inline llvm::Error errorAt(const llvm::Twine &place, const llvm::Twine &cause,
                           const llvm::Twine &remedy) {
  return llvm::createStringError(place + ": error: " + cause + "\n  remedy: " + remedy);
}

inline llvm::Error errorOf(const llvm::Twine &cause, const llvm::Twine &remedy) {
  return errorAt("cotan", cause, remedy);
}

} // namespace cotan
