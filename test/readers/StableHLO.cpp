// For libFuzzer. Any text is either refused, with one error that has a line and a remedy, or read
// into a module that can be printed and read again.
#include "Frontend/StableHLO/Read.h"

#include "mlir/IR/Diagnostics.h"

using namespace mlir;

static void require(bool holds, const Twine &claim) {
  if (!holds)
    llvm::report_fatal_error("it is not true that " + claim);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  std::vector<std::string> errors;
  const ScopedDiagnosticHandler collect(&context, [&](Diagnostic &error) {
    require(!error.getNotes().empty(), "there is a remedy for: " + error.str());
    require(isa<FileLineColLoc>(error.getLocation()), "there is a line for: " + error.str());
    errors.push_back(error.str());
  });
  const StringRef text(reinterpret_cast<const char *>(data), size);
  OwningOpRef<ModuleOp> module = cotan::readStableHLO(text, "input", context);
  require(errors.size() == (module ? 0 : 1), "a refusal, and nothing else, gives one error");
  if (!module)
    return 0;
  std::string printed;
  llvm::raw_string_ostream out(printed);
  module->print(out);
  if (!cotan::readStableHLO(printed, "printed", context))
    require(false, "this can be read again, since " + errors.front() + "\n" + printed);
  return 0;
}
