// For libFuzzer. What the reader accepts is compiled, with and without a gradient, or else refused
// for a stated reason. It is also run, unless it is large or might never end.
#include "Arrays/Failure.h"
#include "Arrays/Text.h"
#include "Program/Compile.h"
#include "Program/Program.h"

#include "llvm/ADT/StringExtras.h"

using namespace cotan;
using llvm::StringRef;

static void run(const Program &program) {
  std::vector<Array> arrays;
  std::vector<void *> addresses;
  const auto &[inputs, outputs, seeds] = program.signature();
  for (const ArrayType &type : llvm::concat<const ArrayType>(inputs, outputs))
    addresses.push_back(arrays.emplace_back(cantFail(sampleArray(type))).data());
  consumeError(program.call(addresses.data(), addresses.data() + inputs.size()));
}

static bool isQuick(StringRef text, const Signature &signature) {
  const auto isLarge = [](const ArrayType &type) { return type.bytes() > 1 << 20; };
  const auto isLong = [&](StringRef word) { return text.contains(word); };
  return llvm::none_of(signature.inputs, isLarge) && llvm::none_of(signature.outputs, isLarge) &&
         llvm::none_of(llvm::split("while 65536 2147 4294 9223", ' '), isLong);
}

static bool compiles(StringRef text, const Options &options) {
  llvm::Expected<Artifact> artifact = compile({text, "input"}, options);
  if (!artifact) {
    const std::string error = toString(artifact.takeError());
    if (StringRef(error).contains(ourFault))
      llvm::report_fatal_error(StringRef(error));
    return false;
  }
  if (isQuick(text, artifact->signature))
    run(*cantFail(Program::load(std::move(*artifact), options)));
  return true;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const StringRef text(reinterpret_cast<const char *>(data), size);
  Options options;
  options.debugging.verify = true;
  if (!compiles(text, options))
    return 0;
  options.derivatives.push_back({/*isReverse=*/true, {0}});
  compiles(text, options);
  return 0;
}
