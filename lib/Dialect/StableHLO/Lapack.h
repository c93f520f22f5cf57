// The custom calls through which JAX reaches LAPACK.
#pragma once

#include "Dialect/StableHLO/Settings.h"

namespace cotan {

struct LapackCall {
  /// The runtime's function, after "cotan_lapack_".
  StringRef routine;
  /// What that takes before the arrays.
  SmallVector<int64_t> settings;
  /// What is wrong with the call; empty if nothing is.
  std::string problem;

  /// None if the target of the custom call is not a routine that the runtime has.
  static std::optional<LapackCall> of(Operation *call);
};

} // namespace cotan
