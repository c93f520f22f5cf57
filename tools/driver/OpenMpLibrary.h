#pragma once

#include "tools/driver/Commands.h"

namespace cotan {

/// Kernels run on OpenMP's threads, with or without -fopenmp. If `attempt` at `link` failed for
/// want of that library, adds it to `link` and links again. Returns the outcome that counts.
Outcome supplyOpenMp(Command &link, Outcome attempt);

} // namespace cotan
