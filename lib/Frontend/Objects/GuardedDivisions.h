// Keeps loops that LLVM 22's own vectoriser gets wrong away from it.
#pragma once

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace cotan {

void keepGuardedDivisionsScalar(llvm::PassBuilder &builder);

} // namespace cotan
