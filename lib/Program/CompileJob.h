// Runs a compilation so that it cannot end the process, which is the user's.
#pragma once

#include "Program/Artifact.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

namespace cotan {

/// Calls `work` on a thread with a large stack. A fatal error of LLVM's, or a lack of memory,
/// becomes an error at `fileName`, and leaks what `work` has allocated.
llvm::Expected<Artifact> runCompileJob(llvm::StringRef fileName,
                                       llvm::function_ref<llvm::Expected<Artifact>()> work);

} // namespace cotan
