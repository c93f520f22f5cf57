// Recognises values that are only ever added to.
#pragma once

#include "Dialect/Loop.h"

namespace cotan {

/// The additions by which a running sum gets from one value to another, through selects, branches
/// and inner loops. Nothing else sees the sum on the way.
class Sum {
public:
  static std::optional<Sum> between(Value start, OpOperand &end);
  /// The sum that is carried value `index` of `loop`.
  static std::optional<Sum> carriedBy(Loop loop, unsigned index);

  /// Whether the additions are exact or the source lets them be reordered.
  bool mayReorder() const;
  void allowReordering() const;

private:
  SmallVector<Operation *> additions;
};

/// Whether every carried value of `loop` is a sum that may be reordered.
bool carriesOnlyFreeSums(Loop loop);

} // namespace cotan
