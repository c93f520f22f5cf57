// Gives a launch the form that a GPU wants: a loop over groups, around loops over their items.
#pragma once

#include "Dialect/Items.h"

namespace cotan {

struct Groups {
  /// It starts at 0.
  scf::ForOp loop;
  int64_t items;
};

/// Replaces `launch`, whose results have no users.
Groups formGroups(scf::ForOp launch);

} // namespace cotan
