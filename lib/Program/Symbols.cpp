#include "Program/Symbols.h"

#include "Program/Profile.h"
#include "runtime/abi.h"
#include "runtime/device/offload.h"
#include "runtime/library_calls.h"

#include "llvm/ADT/StringMap.h"

#include <dlfcn.h>

// Conversions that older releases of libgcc lack, from compiler-rt. Only their addresses are used.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" void __extendhfsf2(), __truncdfbf2(), __truncdfhf2(), __truncsfbf2(), __truncsfhf2();
// NOLINTEND(bugprone-reserved-identifier)

namespace cotan {

void *findSymbol(llvm::StringRef name) {
#define COTAN_SYMBOL(function) {#function, reinterpret_cast<void *>(&(function))},
  // clang-format off
  static const llvm::StringMap<void *> own = {
#include "Program/RuntimeSymbols.inc"
      COTAN_SYMBOL(__extendhfsf2) COTAN_SYMBOL(__truncdfbf2) COTAN_SYMBOL(__truncdfhf2)
      COTAN_SYMBOL(__truncsfbf2) COTAN_SYMBOL(__truncsfhf2) COTAN_SYMBOL(cotan_mirror_count)
      COTAN_SYMBOL(cotan_profile_start) COTAN_SYMBOL(cotan_profile_stop)
  };
  // clang-format on
#undef COTAN_SYMBOL
  if (void *address = own.lookup(name))
    return address;
  // By name, since the process may hold other functions that are called the same.
  static void *const libraries[] = {
      dlopen("libm.so.6", RTLD_LAZY), dlopen("libmvec.so.1", RTLD_LAZY),
      dlopen("libgcc_s.so.1", RTLD_LAZY), dlopen("libomp.so.5", RTLD_LAZY)};
  for (void *library : libraries)
    if (void *address = library ? dlsym(library, name.str().c_str()) : nullptr)
      return address;
  return nullptr;
}

} // namespace cotan
