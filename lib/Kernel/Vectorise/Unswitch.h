#pragma once

#include "Dialect/Loop.h"

namespace cotan {

/// Gives an innermost loop a version for each outcome of the tests that do not change in it, if
/// that pays. It may replace `loop`.
void unswitch(scf::ForOp loop);

} // namespace cotan
