// Clang loads this before the plugin. Another version of it would crash on that one, before any of
// Cotan's code could say why, so this uses nothing of LLVM's.
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

[[gnu::constructor]] static void checkVersion() {
  unsigned major = 0, minor = 0, patch = 0;
  using Query = void (*)(unsigned *, unsigned *, unsigned *);
  if (const auto query = reinterpret_cast<Query>(dlsym(RTLD_DEFAULT, "LLVMGetVersion")))
    query(&major, &minor, &patch);
  if (major == COTAN_LLVM_MAJOR)
    return;
  char found[32] = "is older, or has LLVM inside it";
  if (major != 0)
    std::snprintf(found, sizeof found, "is %u.%u.%u", major, minor, patch);
  std::fprintf(stderr,
               "error: cotan: the plugin is for Clang %d, and this compiler %s\n"
               "  remedy: compile with cotan-c++ or cotan-cc\n",
               COTAN_LLVM_MAJOR, found);
  std::_Exit(1);
}
