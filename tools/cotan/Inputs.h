// From the values of --input to the arrays that a program takes.
#pragma once

#include "Arrays/Array.h"

namespace cotan {

/// Each of `values` is a literal, a .npy file, a .npz file (all its arrays) or FILE.npz:NAME.
/// Seeds are ones if none is given.
llvm::Expected<std::vector<Array>> readInputs(llvm::ArrayRef<std::string> values,
                                              const Signature &signature);

} // namespace cotan
