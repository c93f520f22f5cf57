// cotan-ld: what Clang runs in place of the linker. An open request is an undefined hidden symbol,
// which every linker reports. So the link is simply tried, and cotan-link takes over only if the
// linker names one.
#include "Frontend/Objects/Record.h"
#include "tools/driver/Commands.h"
#include "tools/driver/MpiRuntime.h"
#include "tools/driver/OpenMpLibrary.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace cotan;
using namespace llvm;

/// The linker that the user asks for, as a path or a name.
static std::string linkerName(const Command &options) {
  StringRef path, flavour;
  for (StringRef option : options)
    if (option.consume_front("--ld-path="))
      path = option;
    else if (option.consume_front("-fuse-ld="))
      flavour = option;
  if (!path.empty())
    return path.str();
  if (flavour.empty() || flavour == "ld")
    return "ld";
  return (sys::path::is_absolute(flavour) ? "" : "ld.") + flavour.str();
}

/// Where Clang would find it.
static std::string locate(const std::string &name, const Command &options) {
  if (sys::path::has_parent_path(name))
    return name;
  // Asking Clang loads LLVM, so it is kept for the options that change its search.
  if (std::getenv("COMPILER_PATH") || any_of(options, [](StringRef option) {
        return option.starts_with("-B") || option == "-target" ||
               (option.starts_with("--") && !option.starts_with("--ld-path="));
      })) {
    Command question{COTAN_CLANG, "-print-prog-name=" + name};
    append_range(question, options);
    return StringRef(capture(question).out).rtrim('\n').str();
  }
  if (const auto beside = sys::findProgramByName(name, sys::path::parent_path(COTAN_CLANG)))
    return *beside;
  const auto onPath = sys::findProgramByName(name);
  return onPath ? *onPath : name;
}

static bool isPartial(const Command &link) {
  return is_contained(link, "-r") || is_contained(link, "--relocatable");
}

/// The runtime and libm are for the final link.
static void dropLibraries(Command &link) {
  const auto runtime = findRuntime(link), libm = std::find(runtime, link.end(), "-lm");
  if (libm != link.end())
    link.erase(runtime, libm + 1);
}

int main(int argc, char **argv) {
  const Command options = linkOptions();
  const std::string name = linkerName(options);
  Command command{locate(name, options)};
  if (!sys::fs::can_execute(command.front())) {
    errs() << "error: cotan: cannot find the linker '" << name
           << "'\n  remedy: install it, or name another with -fuse-ld\n";
    return 1;
  }
  command.insert(command.end(), argv + 1, argv + argc);
  if (Command expanded = expandResponseFiles(command); isPartial(expanded)) {
    dropLibraries(expanded);
    return release(capture(expanded));
  }
  const Outcome attempt = supplyOpenMp(command, capture(command));
  if (!StringRef(attempt.err).contains(openRequestMark))
    return release(supplyMpiRuntime(expandResponseFiles(command), attempt));
  command.insert(command.begin(), ownFolder() + "/cotan-link");
  replaceProcess(command, "keep the files of lib/cotan together");
  return 1;
}
