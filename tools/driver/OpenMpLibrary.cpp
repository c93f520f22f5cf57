#include "tools/driver/OpenMpLibrary.h"

#include "llvm/Support/Path.h"

namespace cotan {

Outcome supplyOpenMp(Command &link, Outcome attempt) {
  const llvm::StringRef errors = attempt.err;
  if (attempt.status == 0 || !errors.contains("omp_get_max_threads") ||
      !errors.contains("cotan_kernel_share"))
    return attempt;
  link.push_back((llvm::sys::path::parent_path(COTAN_CLANG) + "/../lib/libomp.so").str());
  return capture(link);
}

} // namespace cotan
