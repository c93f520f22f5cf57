// cotan-link LINKER ARGUMENT...: makes the derivatives that a link leaves undefined, and runs the
// link with them.
#include "Frontend/Objects/Finish.h"
#include "tools/cotan-link/Inputs.h"
#include "tools/cotan-link/Printer.h"
#include "tools/driver/MpiRuntime.h"
#include "tools/driver/OpenMpLibrary.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Support/WithColor.h"

using namespace cotan;
using namespace llvm;

static void applyEngineOptions(const Command &options) {
  SmallVector<const char *> arguments{"cotan-link"};
  for (const std::string &option : options)
    if (option.starts_with("-cotan-"))
      arguments.push_back(option.c_str());
  cl::ParseCommandLineOptions(arguments.size(), arguments.data());
}

/// Returns whether it made the object file `path`. If not, the user has been told why.
static Expected<bool> compile(const Program &program, const Batch &batch, const std::string &path) {
  LLVMContext context;
  Command options = batch.requester->options;
  append_range(options, linkOptions());
  context.setDiagnosticHandler(std::make_unique<Printer>(options));
  std::unique_ptr<Module> module;
  if (Error error = finish(program, batch, context).moveInto(module))
    return error;
  if (!module || context.getDiagHandlerPtr()->HasErrors)
    return false;
  if (Error error = writeToOutput(path + ".bc", [&](raw_ostream &out) {
        WriteBitcodeToFile(*module, out);
        return Error::success();
      }))
    return linkError(toString(std::move(error)), "set TMPDIR to a folder with room");
  // Clang orders the optimiser and the sanitizers just as it did for the requesting file.
  Command command{COTAN_CLANG, "-c", path + ".bc", "-o", path, "-Qunused-arguments"};
  append_range(command, batch.requester->options);
  command.push_back("-fpass-plugin=" + ownFolder() + "/CotanLinkPlugin.so");
  return release(capture(command)) == 0;
}

/// A build system would take the missing temporary files as a reason to link again, every time.
static Error hideFromDependencies(const Command &link, StringRef scratch) {
  for (const std::string &path : valuesOf(link, "dependency-file"))
    if (const auto rules = MemoryBuffer::getFileAsStream(path))
      if (Error error = writeToOutput(path, [&](raw_ostream &out) {
            for (const StringRef line : split((*rules)->getBuffer(), '\n'))
              if (!line.contains(scratch))
                out << line << '\n';
            return Error::success();
          }))
        return error;
  return Error::success();
}

/// Returns the exit status.
static Expected<int> finishLink(Command link) {
  SmallString<128> scratch;
  if (const std::error_code error = sys::fs::createUniqueDirectory("cotan", scratch))
    return linkError("cannot make a temporary folder: " + error.message(),
                     "set TMPDIR to a folder with room");
  const scope_exit cleanUp([&] { std::ignore = sys::fs::remove_directories(scratch); });
  Program program;
  std::vector<Batch> batches;
  if (Error error = readProgram(link, scratch).moveInto(program))
    return error;
  if (Error error = findBatches(program).moveInto(batches))
    return error;
  Command objects;
  bool succeeded = true;
  for (const Batch &batch : batches) {
    objects.push_back((scratch + "/derivatives" + Twine(objects.size()) + ".o").str());
    Expected<bool> made = compile(program, batch, objects.back());
    if (!made)
      return made.takeError();
    succeeded &= *made;
  }
  if (!succeeded)
    return 1;
  // Here the user's copies of inline functions prevail, and the system's libraries still follow.
  link.insert(findRuntime(link), objects.begin(), objects.end());
  const Outcome attempt = supplyOpenMp(link, capture(link));
  const int status = release(supplyMpiRuntime(link, attempt));
  if (Error error = hideFromDependencies(link, scratch))
    return error;
  return status;
}

int main(int argc, char **argv) {
  const InitLLVM llvm(argc, argv);
  if (argc < 2) {
    errs() << "usage: cotan-link LINKER ARGUMENT...\n";
    return 1;
  }
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  InitializeAllAsmParsers();
  applyEngineOptions(linkOptions());
  // What the linker prints is read here, so it must not be translated.
  setenv("LC_ALL", "C", /*overwrite=*/1);
  Expected<int> status = finishLink(expandResponseFiles(Command(argv + 1, argv + argc)));
  if (status)
    return *status;
  WithColor::error() << "cotan: " << toString(status.takeError()) << "\n";
  return 1;
}
