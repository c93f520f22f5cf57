// For the Clang that compiles derivatives at link time, which must not run the engine again.
#include "Frontend/Objects/GuardedDivisions.h"

#include "llvm/Plugins/PassPlugin.h"

extern "C" llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "cotan-link", COTAN_VERSION, cotan::keepGuardedDivisionsScalar};
}
