// What a user may choose about the compilation of a tensor program.
#pragma once

#include "Tensor/Derive/Derivative.h"

#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace cotan {

/// Ways to look inside. All but `perf`, `noRaise` and `profile` print to the standard error stream.
struct Debugging {
  bool verify = false, time = false, llvm = false, assembly = false, perf = false, noRaise = false;
  /// See Profile.h.
  bool profile = false;
  std::vector<std::string> printAfter;

  /// Whether a program from the cache would miss what was asked for.
  bool needsCompiler() const {
    return verify || time || llvm || assembly || noRaise || profile || !printAfter.empty();
  }
};

/// Reads a list such as "verify,print-after=cotan-vectorise", and that in COTAN_DEBUG.
llvm::Expected<Debugging> parseDebugging(llvm::StringRef list);

struct Options {
  bool strictFp = false;
  /// As Clang's -march takes it.
  std::string cpu = "native";
  Debugging debugging;
  /// What is compiled is the last of these, each of which is of the one before.
  std::vector<Derivative> derivatives = {};
  /// As cotan::Device takes it. All GPUs get the same code.
  std::string device = "cpu";

  bool isForGpus() const { return device != "cpu"; }
};

} // namespace cotan
