// cotan-c++ and cotan-cc: Clang, with the configuration that loads the plugin, links the runtime
// and puts cotan-ld in the linker's place.
#include "tools/driver/Commands.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

using namespace cotan;
using llvm::StringRef;

/// Those that choose the linker, or that say what the engine is to print.
static Command selectLinkOptions(const Command &arguments) {
  static constexpr llvm::StringLiteral separate[] = {"-B", "--prefix", "-target", "--sysroot",
                                                     "-mllvm"};
  static constexpr llvm::StringLiteral joined[] = {
      "-fuse-ld=", "--ld-path=", "-B", "--prefix=", "--target=", "--sysroot=", "--gcc-", "-Rpass="};
  Command options;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const StringRef argument = arguments[i];
    if (argument == "-Xlinker" || argument == "-Xclang")
      ++i;
    else if (llvm::is_contained(separate, argument) && i + 1 < arguments.size())
      options.insert(options.end(), {argument.str(), arguments[++i]});
    else if (argument == "-w" || argument == "-Werror" ||
             llvm::any_of(joined, [&](StringRef prefix) { return argument.starts_with(prefix); }))
      options.push_back(argument.str());
  }
  return options;
}

/// Clang precompiles a header without -c, but would take the libraries of the configuration as a
/// reason to link too.
static bool onlyPrecompiles(const Command &arguments) {
  const auto suggestsHeader = [](StringRef argument) {
    return argument.ends_with("-header") ||
           llvm::sys::path::extension(argument).starts_with_insensitive(".h");
  };
  if (llvm::is_contained(arguments, "-c") || llvm::none_of(arguments, suggestsHeader))
    return false;
  Command question{COTAN_CLANG, "-ccc-print-phases"};
  llvm::append_range(question, arguments);
  const std::string phases = capture(question).err;
  return StringRef(phases).contains("precompiled-header") &&
         !StringRef(phases).contains(": linker, ");
}

/// Removes the switches for the passes that reshape loops, which Clang would refuse. Returns
/// whether the last of them turns those passes off; nothing if there is none.
static std::optional<bool> takeLoopSwitches(Command &arguments) {
  static constexpr llvm::StringLiteral on = "-fcotan-reshape-loops",
                                       off = "-fno-cotan-reshape-loops";
  std::optional<bool> isOff;
  Command rest;
  for (std::string &argument : arguments)
    if (argument == on || argument == off)
      isOff = argument == off;
    else
      rest.push_back(std::move(argument));
  arguments = std::move(rest);
  return isOff;
}

static bool linksTensors(const Command &arguments) {
  const Command apart{"-l", "cotan-tensor"};
  return llvm::is_contained(arguments, "-lcotan-tensor") ||
         std::search(arguments.begin(), arguments.end(), apart.begin(), apart.end()) !=
             arguments.end();
}

int main(int argc, char **argv) {
  const std::string home = llvm::sys::path::parent_path(ownFolder()).str() + "/lib/cotan";
  if (!llvm::sys::fs::exists(home + "/cotan.cfg")) {
    llvm::errs() << argv[0] << ": error: cannot find " << home
                 << "/cotan.cfg. Keep bin/ and lib/ together, or link to this program instead of "
                    "copying it.\n";
    return 1;
  }
  const Command given(argv + 1, argv + argc);
  Command arguments = expandResponseFiles(given);
  const std::optional<bool> keepsLoops = takeLoopSwitches(arguments);
  Command options = selectLinkOptions(arguments);
  Command command{COTAN_CLANG, "--config=" + home + "/cotan.cfg"};
  if (keepsLoops.value_or(false)) {
    options.insert(options.end(), {"-mllvm", "-cotan-keep-loops"});
    // A bare -mllvm would also reach the assembler, which has no plugin.
    command.insert(command.end(), {"--start-no-unused-arguments", "-Xclang", "-mllvm", "-Xclang",
                                   "-cotan-keep-loops", "--end-no-unused-arguments"});
  }
  // Not in the configuration, since other programs are to have no path into Cotan's folder.
  if (linksTensors(arguments))
    command.insert(command.end(), {"--start-no-unused-arguments", "-L" + home, "-rpath", home,
                                   "--end-no-unused-arguments"});
  setLinkOptions(options);
  if (onlyPrecompiles(arguments))
    command.emplace_back("-c");
  // Response files stay as they are unless a switch had to go.
  llvm::append_range(command, keepsLoops ? arguments : given);
  // The user's --ld-path would override the one in the configuration.
  if (llvm::any_of(options, [](StringRef option) { return option.starts_with("--ld-path="); }))
    command.insert(llvm::find(command, "--"), "--ld-path=" + home + "/cotan-ld");
  replaceProcess(command, "install Clang 22");
  return 1;
}
