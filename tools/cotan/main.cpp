// The command for tensor programs.
#include "Arrays/Failure.h"
#include "Arrays/Text.h"
#include "Devices.h"
#include "Inputs.h"
#include "Library.h"
#include "Outputs.h"
#include "Program/Cache.h"
#include "Program/Profile.h"
#include "Program/Program.h"
#include "Source.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"

#include <chrono>

namespace cotan {
namespace {

namespace cl = llvm::cl;
using llvm::StringRef;
using Clock = std::chrono::steady_clock;

constexpr llvm::StringLiteral usage = R"(Compiles and runs tensor programs, given as StableHLO text.

  cotan run model.mlir --input x.npy --input 0.5 --output y.npy
  cotan run model.mlir --input x.npy --input 0.5 --grad 0,1
  cotan compile model.mlir -o model.so     a shared library, and its C header
  cotan explain model.mlir                 what the compiler decides, and why
  cotan bench model.mlir                   how long compiling and calling take; try --profile
  cotan devices                            where programs and portable kernels can run

`cotan COMMAND --help` lists the options of a command, and `cotan --version` gives the release.
)";

constexpr llvm::StringLiteral usualTopics[] = {
    "saturation",    "derivatives", "raising",   "fusion", "schedule", "buffers",
    "memory spaces", "layouts",     "outlining", "device", "loops"};

cl::SubCommand runCommand("run", "Run a program on arrays");
cl::SubCommand compileCommand("compile", "Make a shared library and a C header");
cl::SubCommand explainCommand("explain", "Print what the compiler decides, and why");
cl::SubCommand benchCommand("bench", "Time the compilation and the calls of a program");
cl::SubCommandGroup everyCommand{&runCommand, &compileCommand, &explainCommand, &benchCommand};
cl::SubCommandGroup callingCommands{&runCommand, &benchCommand};

cl::opt<std::string> sourceName(cl::Positional, cl::sub(everyCommand),
                                cl::desc("<StableHLO file, or - for standard input>"));
cl::opt<bool> strictFp("strict-fp", cl::sub(everyCommand),
                       cl::desc("Keep the order of floating-point reductions written as loops"));
cl::opt<std::string> cpu("cpu", cl::sub(everyCommand), cl::init("native"), cl::value_desc("name"),
                         cl::desc("The CPU, as Clang's -march names it (default: native)"));
cl::opt<std::string> device("device", cl::sub(runCommand), cl::sub(explainCommand),
                            cl::sub(benchCommand), cl::init("cpu"), cl::value_desc("name"),
                            cl::desc("One of those that `cotan devices` lists (default: cpu)"));
cl::list<std::string>
    debug("debug", cl::sub(everyCommand), cl::value_desc("list"),
          cl::desc("Look inside: verify, time, print-after=PASS, llvm, asm, perf, no-raise"));
cl::list<int64_t> gradients(
    "grad", cl::sub(everyCommand), cl::CommaSeparated, cl::value_desc("inputs"),
    cl::desc("Give the gradients with respect to these inputs, counted from 0. A cotangent for\n"
             "each floating result follows the inputs, and all are ones if none is given"));

cl::list<std::string> inputNames(
    "input", cl::sub(callingCommands), cl::value_desc("value"),
    cl::desc("The next input: FILE.npy, FILE.npz:NAME, or a scalar such as 3, -0.5, 1+2j or\n"
             "true. FILE.npz gives all its arrays, in the order that it stores them"));
cl::alias inputAlias("i", cl::aliasopt(inputNames), cl::desc("Short for --input"), cl::NotHidden);

cl::SubCommandGroup writingCommands{&runCommand, &compileCommand};
cl::list<std::string> outputNames(
    "output", cl::sub(writingCommands), cl::value_desc("file"),
    cl::desc("For run: a .npy file for each result, or one .npz for all. Without it, the\n"
             "results are printed. For compile: the shared library"));
cl::alias outputAlias("o", cl::aliasopt(outputNames), cl::desc("Short for --output"),
                      cl::NotHidden);

enum class Order : uint8_t { Rows, Columns };
cl::opt<Order> order("order", cl::sub(runCommand), cl::desc("The order of the elements written"),
                     cl::values(clEnumValN(Order::Rows, "C", "Row-major (default)"),
                                clEnumValN(Order::Columns, "F", "Column-major")));
cl::opt<llvm::endianness>
    byteOrder("byte-order", cl::sub(runCommand), cl::init(llvm::endianness::native),
              cl::desc("The order of the bytes written (default: this machine's)"),
              cl::values(clEnumValN(llvm::endianness::little, "little", "Least significant first"),
                         clEnumValN(llvm::endianness::big, "big", "Most significant first")));
cl::opt<bool> compress("compress", cl::sub(runCommand), cl::desc("Deflate the .npz file written"));

cl::opt<std::string> headerName("header", cl::sub(compileCommand), cl::value_desc("file"),
                                cl::desc("The C header (default: NAME.h, beside the library)"));
cl::opt<std::string>
    prefix("name", cl::sub(compileCommand), cl::value_desc("NAME"),
           cl::desc("Export NAME_run and NAME_program (default: from NAME.so or libNAME.so)"));

cl::list<std::string>
    only("only", cl::sub(explainCommand), cl::CommaSeparated, cl::value_desc("topics"),
         cl::desc("Choose among saturation, fusion, schedule, buffers, memory-spaces, layouts,\n"
                  "outlining, loops and any other heading that explain prints"));

cl::opt<unsigned>
    calls("calls", cl::sub(benchCommand), cl::value_desc("count"),
          cl::desc("How many calls to time (default: as many as take a second). Without --input,\n"
                   "floats are random between 0 and 1, and other elements are 0"));

cl::opt<bool> profile("profile", cl::sub(benchCommand),
                      cl::desc("Also print the time that each kernel takes"));

/// The arguments of calls to a program.
struct Frame {
  std::vector<Array> inputs, outputs;
  std::vector<const void *> from;
  std::vector<void *> to;

  llvm::Error fill(const Signature &signature, bool mayMakeUp) {
    if (!mayMakeUp || !inputNames.empty()) {
      if (llvm::Error error = readInputs(inputNames, signature).moveInto(inputs))
        return error;
    } else if (llvm::Error error = make(signature.inputs, sampleArray, inputs)) {
      return error;
    }
    if (llvm::Error error = make(signature.outputs, Array::allocate, outputs))
      return error;
    llvm::append_range(from, llvm::map_range(inputs, std::mem_fn(&Array::data)));
    llvm::append_range(to, llvm::map_range(outputs, std::mem_fn(&Array::data)));
    return llvm::Error::success();
  }

  static llvm::Error make(llvm::ArrayRef<ArrayType> types,
                          llvm::Expected<Array> (*maker)(const ArrayType &),
                          std::vector<Array> &arrays) {
    for (const ArrayType &type : types) {
      llvm::Expected<Array> array = maker(type);
      if (!array)
        return array.takeError();
      arrays.push_back(std::move(*array));
    }
    return llvm::Error::success();
  }
};

llvm::Error run(Source source, const Options &options) {
  std::unique_ptr<Program> program;
  if (llvm::Error error = Program::create(source, options).moveInto(program))
    return error;
  Frame frame;
  if (llvm::Error error = frame.fill(program->signature(), /*mayMakeUp=*/false))
    return error;
  llvm::Expected<Outputs> outputs = Outputs::open(outputNames, program->signature().outputs);
  if (!outputs)
    return outputs.takeError();
  if (llvm::Error error = program->call(frame.from.data(), frame.to.data()))
    return error;
  return outputs->write(std::move(frame.outputs),
                        {order == Order::Columns, byteOrder == llvm::endianness::big}, compress);
}

llvm::Error makeLibrary(Source source, const Options &options) {
  if (outputNames.size() != 1)
    return errorOf("compile writes one library", "name it once, as in -o model.so");
  llvm::Expected<Artifact> artifact = compileCached(source, options);
  if (!artifact)
    return artifact.takeError();
  return writeLibrary(*artifact, options, {outputNames[0], headerName, prefix});
}

llvm::Error explain(Source source, const Options &options) {
  llvm::Expected<Artifact> artifact = compileCached(source, options);
  if (!artifact)
    return artifact.takeError();
  llvm::SetVector<StringRef> topics;
  for (const Remark &remark : artifact->remarks)
    topics.insert(remark.topic());
  topics.insert_range(usualTopics);
  for (std::string &topic : only) {
    std::ranges::replace(topic, '-', ' ');
    if (!topics.contains(topic))
      return errorOf("--only names '" + topic + "', which is not a topic",
                     "choose among " + llvm::join(topics, ", "));
  }
  if (only.empty())
    llvm::outs() << source.name << ": " << describe(artifact->signature.inputs) << " -> "
                 << describe(artifact->signature.outputs) << ", with " << artifact->workspaceBytes
                 << " bytes of temporaries\n";
  for (const StringRef topic : topics)
    for (const Remark &remark : artifact->remarks)
      if (remark.topic() == topic && (only.empty() || llvm::is_contained(only, topic)))
        llvm::outs() << remark.place << ": " << remark.text << "\n";
  return llvm::Error::success();
}

double millisecondsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

void printProfile(llvm::ArrayRef<KernelTime> kernels, llvm::ArrayRef<double> times) {
  const double total = llvm::sum_of(times), count = static_cast<double>(times.size());
  const auto print = [&](double milliseconds, const std::string &runs, const llvm::Twine &what) {
    llvm::outs() << llvm::formatv("{0,6:P1} {1,10:F4} {2,8}  ", milliseconds / total,
                                  milliseconds / count, runs)
                 << what << "\n";
  };
  llvm::outs() << "\n share  ms a call     runs  kernel\n";
  double rest = total;
  for (const KernelTime &kernel : kernels) {
    print(kernel.milliseconds, llvm::itostr(kernel.runs / std::ssize(times)),
          kernel.name + " at " + kernel.place);
    rest -= kernel.milliseconds;
  }
  print(rest, "", "between kernels");
}

llvm::Error bench(Source source, const Options &options) {
  if (profile && options.isForGpus())
    return errorOf("--profile times kernels on the CPU only, since a GPU runs them later",
                   "leave out --device, or use the driver's profiler");
  Clock::time_point start = Clock::now();
  llvm::Expected<Artifact> artifact = compile(source, options);
  if (!artifact)
    return artifact.takeError();
  const std::vector<Remark> remarks = artifact->remarks;
  std::unique_ptr<Program> program;
  if (llvm::Error error = Program::load(std::move(*artifact), options).moveInto(program))
    return error;
  const double compiling = millisecondsSince(start);
  Frame frame;
  if (llvm::Error error = frame.fill(program->signature(), /*mayMakeUp=*/true))
    return error;
  // The first call touches fresh pages and starts threads, so it is reported apart.
  std::vector<double> times;
  start = Clock::now();
  while (calls != 0 ? times.size() <= calls : times.size() < 4 || millisecondsSince(start) < 1000) {
    const Clock::time_point before = Clock::now();
    if (llvm::Error error = program->call(frame.from.data(), frame.to.data()))
      return error;
    times.push_back(millisecondsSince(before));
    if (times.size() == 1)
      takeProfile(remarks);
  }
  const llvm::MutableArrayRef<double> later = llvm::MutableArrayRef(times).drop_front();
  llvm::sort(later);
  llvm::outs() << llvm::formatv("compile: {0:F1} ms\nfirst call: {1:F4} ms\n"
                                "{2} calls: best {3:F4} ms, median {4:F4} ms, worst {5:F4} ms\n",
                                compiling, times[0], later.size(), later.front(),
                                later[later.size() / 2], later.back());
  if (profile)
    printProfile(takeProfile(remarks), later);
  return llvm::Error::success();
}

llvm::Error obey() {
  if (sourceName.empty())
    return errorOf("no program is named", "give a file of StableHLO text, or - for standard input");
  llvm::Expected<Debugging> debugging = parseDebugging(llvm::join(debug, ","));
  if (!debugging)
    return debugging.takeError();
  debugging->profile = profile;
  auto file = readText(sourceName);
  if (!file)
    return file.takeError();
  const auto command = runCommand       ? run
                       : compileCommand ? makeLibrary
                       : explainCommand ? explain
                                        : bench;
  Options options{strictFp, cpu, *debugging, {}, device};
  if (!gradients.empty())
    options.derivatives.push_back({/*isReverse=*/true, gradients});
  return command({(*file)->getBuffer(), (*file)->getBufferIdentifier()}, options);
}

llvm::Error obeyWithinMemory() {
  try {
    return obey();
  } catch (const std::bad_alloc &) {
    return errorOf("there is not enough memory", "use smaller arrays, or raise ulimit -v");
  }
}

} // namespace
} // namespace cotan

int main(int argc, char **argv) {
  using namespace cotan;
  const StringRef word = argc > 1 ? argv[1] : "";
  if (word == "--version") {
    llvm::outs() << "cotan " COTAN_VERSION "\n";
    return 0;
  }
  if (word == "--help" || word == "-h" || word == "help") {
    llvm::outs() << usage;
    return 0;
  }
  if (word == "devices" && argc == 2) {
    listDevices();
    return 0;
  }
  if (!llvm::is_contained({"run", "compile", "explain", "bench"}, word)) {
    if (!word.empty())
      llvm::errs() << "cotan: error: '" << word << "' is not a command\n\n";
    llvm::errs() << usage;
    return 1;
  }
  cl::SetVersionPrinter([](llvm::raw_ostream &out) { out << "cotan " COTAN_VERSION "\n"; });
  cl::ParseCommandLineOptions(argc, argv);
  llvm::Error error = obeyWithinMemory();
  if (llvm::outs().flush(); !error && llvm::outs().has_error())
    error = errorOf("cannot write to standard output: " + llvm::outs().error().message(),
                    "send it to a file that has room");
  llvm::outs().clear_error();
  if (!error)
    return 0;
  llvm::errs() << toString(std::move(error)) << "\n";
  return 1;
}
