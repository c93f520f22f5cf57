// The time that each kernel takes, in a program that was compiled with `Debugging::profile`.
#pragma once

#include "Program/Artifact.h"

extern "C" {
void cotan_profile_start();
void cotan_profile_stop(int64_t kernel);
}

namespace cotan {

struct KernelTime {
  std::string name, place;
  int64_t runs = 0;
  double milliseconds = 0;
};

/// Those that this thread has run since it last asked, the slowest first.
std::vector<KernelTime> takeProfile(llvm::ArrayRef<Remark> remarks);

} // namespace cotan
