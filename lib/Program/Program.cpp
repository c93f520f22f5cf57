#include "Program/Program.h"

#include "Arrays/Failure.h"
#include "Program/Cache.h"
#include "Program/CodeGenerator.h"
#include "Program/Symbols.h"
#include "runtime/device/program.h"
#include "runtime/library_calls.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h"
#include "llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h"
#include "llvm/Object/SymbolSize.h"
#include "llvm/Support/Process.h"

namespace cotan {

namespace orc = llvm::orc;
using llvm::object::ObjectFile;
using llvm::object::SymbolRef;

struct Program::Code {
  explicit Code(std::unique_ptr<orc::ExecutorProcessControl> process)
      : session(std::move(process)), linker(session) {
    session.setErrorReporter([this](llvm::Error error) { problem = toString(std::move(error)); });
  }
  ~Code() { consumeError(session.endSession()); }

  orc::ExecutionSession session;
  orc::ObjectLinkingLayer linker;
  std::string problem;
};

/// From the text of a device_error.
static llvm::Error deviceError(llvm::StringRef text) {
  const auto [cause, remedy] = text.rsplit("\n  remedy: ");
  return errorOf(cause.split("cotan: ").second, remedy);
}

static std::unique_ptr<ObjectFile> parse(llvm::StringRef object) {
  return cantFail(ObjectFile::createObjectFile({object, entryName}));
}

/// Adds to the file in which `perf` looks up code that was made at run time.
static void nameKernels(llvm::StringRef object, uint64_t entry) {
  const std::unique_ptr<ObjectFile> file = parse(object);
  // All the code is in one section.
  uint64_t start = 0;
  for (const SymbolRef &symbol : file->symbols())
    if (cantFail(symbol.getName()) == entryName)
      start = entry - cantFail(symbol.getValue());
  std::error_code error;
  llvm::raw_fd_ostream map("/tmp/perf-" + llvm::itostr(llvm::sys::Process::getProcessId()) + ".map",
                           error, llvm::sys::fs::OF_Append);
  if (error)
    return;
  for (const auto &[symbol, bytes] : computeSymbolSizes(*file))
    if (cantFail(symbol.getType()) == SymbolRef::ST_Function && bytes != 0)
      map << llvm::utohexstr(start + cantFail(symbol.getValue())) << ' ' << llvm::utohexstr(bytes)
          << ' ' << cantFail(symbol.getName()) << '\n';
  map.close();
  map.clear_error();
}

Program::Program(Artifact artifact) : artifact(std::move(artifact)) {}
Program::~Program() = default;

llvm::Error Program::link() {
  auto process = orc::SelfExecutorProcessControl::Create(
      nullptr, std::make_unique<orc::InPlaceTaskDispatcher>());
  if (!process)
    return process.takeError();
  code = std::make_unique<Code>(std::move(*process));
  orc::JITDylib &library = code->session.createBareJITDylib("program");
  orc::SymbolMap imports;
  const std::unique_ptr<ObjectFile> file = parse(artifact.object);
  for (const SymbolRef &symbol : file->symbols())
    if (cantFail(symbol.getFlags()) & SymbolRef::SF_Undefined)
      if (const llvm::StringRef name = cantFail(symbol.getName()); void *address = findSymbol(name))
        imports[code->session.intern(name)] = {orc::ExecutorAddr::fromPtr(address),
                                               llvm::JITSymbolFlags::Exported};
  if (llvm::Error error = library.define(absoluteSymbols(std::move(imports))))
    return error;
  if (llvm::Error error = code->linker.add(
          library, llvm::MemoryBuffer::getMemBuffer(artifact.object, entryName, false)))
    return error;
  auto found = code->session.lookup({&library}, entryName);
  if (!found)
    return joinErrors(llvm::createStringError(code->problem), found.takeError());
  entry = found->getAddress().toPtr<cotan_entry>();
  return llvm::Error::success();
}

llvm::Expected<std::unique_ptr<Program>> Program::load(Artifact artifact, const Options &options) {
  if (options.cpu != "native") {
    llvm::Expected<CodeGenerator> generator = CodeGenerator::create(options.cpu);
    if (!generator)
      return generator.takeError();
    if (const std::vector<std::string> missing = generator->missingFeatures(); !missing.empty())
      return errorOf("code for '" + options.cpu + "' cannot run on this CPU, which lacks " +
                         llvm::join(missing, ", "),
                     "leave the CPU as 'native'");
  }
  if (artifact.needsLapack() && !cotan_lapack_open())
    return errorOf("the program factorises matrices, and LAPACK cannot be loaded",
                   "install liblapack.so.3 (Debian's libopenblas0), or set COTAN_LAPACK to the "
                   "path of a LAPACK with 32-bit integers");
  std::unique_ptr<Program> program(new Program(std::move(artifact)));
  if (const std::string problem = gpu::openDevice(options.device, program->device);
      !problem.empty())
    return deviceError(problem);
  if (llvm::Error error = program->link())
    return errorOf("cannot load the compiled program: " + toString(std::move(error)), ourFault);
  if (options.debugging.perf)
    nameKernels(program->artifact.object, reinterpret_cast<uint64_t>(program->entry));
  program->artifact.object = std::string();
  return program;
}

llvm::Expected<std::unique_ptr<Program>> Program::create(Source source, const Options &options) {
  llvm::Expected<Artifact> artifact = compileCached(source, options);
  if (!artifact)
    return artifact.takeError();
  return load(std::move(*artifact), options);
}

llvm::Error Program::callOnGpu(const void *const *inputs, void *const *outputs) const {
  const auto list = [](const void *const *addresses, llvm::ArrayRef<ArrayType> types) {
    std::vector<gpu::HostArray> arrays;
    for (const ArrayType &type : types)
      arrays.push_back({*addresses++, *type.checkedBytes()});
    return arrays;
  };
  const std::string problem =
      gpu::callProgram(device, entry, artifact.workspaceBytes, list(inputs, signature().inputs),
                       list(outputs, signature().outputs));
  return problem.empty() ? llvm::Error::success() : deviceError(problem);
}

llvm::Error Program::call(const void *const *inputs, void *const *outputs) const {
  if (isOnGpu())
    return callOnGpu(inputs, outputs);
  if (cotan_program_call(entry, artifact.workspaceBytes, inputs, outputs) == COTAN_OK)
    return llvm::Error::success();
  return errorOf(
      "cannot allocate " + llvm::Twine(artifact.workspaceBytes) +
          " bytes for the program's temporaries",
      "use smaller arrays; `cotan explain --only buffers,layouts` shows what takes the memory");
}

} // namespace cotan
