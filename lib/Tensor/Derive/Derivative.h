#pragma once

#include <cstdint>
#include <vector>

namespace cotan {

/// A derivative of `main`, with respect to some of its arrays.
struct Derivative {
  bool isReverse;
  /// Counted with tuples flattened and tokens left out.
  std::vector<int64_t> wrt;
};

} // namespace cotan
