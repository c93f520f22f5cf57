// Turns the errors of the compiler's libraries into exceptions.
#pragma once

#include "Tracing/Types.h"

#include "llvm/Support/Error.h"

namespace cotan::tracing {

inline void check(llvm::Error error) {
  if (!error)
    return;
  const std::string text = toString(std::move(error));
  auto [cause, remedy] = llvm::StringRef(text).rsplit("\n  remedy: ");
  cause.consume_front("cotan: error: ");
  fail(cause.str(), remedy.str());
}

template <class T>
T valueOf(llvm::Expected<T> result) {
  check(result.takeError());
  return std::move(*result);
}

} // namespace cotan::tracing
