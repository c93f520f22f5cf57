#include "Program/Messages.h"

#include "Arrays/Failure.h"

#include "mlir/IR/BuiltinAttributes.h"

namespace cotan {

using namespace mlir;

static constexpr size_t mostProblems = 5, longestCause = 600;

Messages::Messages(MLIRContext &context, StringRef fileName)
    : ScopedDiagnosticHandler(&context), fileName(fileName) {
  setHandler([this](Diagnostic &diagnostic) { record(diagnostic); });
}

void Messages::record(Diagnostic &diagnostic) {
  std::string place = fileName.str(), text = diagnostic.str();
  const auto file = diagnostic.getLocation()->findInstanceOf<FileLineColLoc>();
  if (file && file.getLine() != 0)
    place = (file.getFilename().strref() + ":" + Twine(file.getLine())).str();
  if (diagnostic.getSeverity() != DiagnosticSeverity::Error) {
    const bool isWarning = diagnostic.getSeverity() == DiagnosticSeverity::Warning;
    remarks.push_back({place, isWarning ? "warning: " + text : text});
    return;
  }
  if (file && file.getLine() != 0)
    place += ":" + std::to_string(file.getColumn());
  // A message may quote a constant or a type of any length.
  if (text.size() > longestCause)
    text = text.substr(0, longestCause) + "...";
  std::string remedy;
  for (Diagnostic &note : diagnostic.getNotes())
    if (isa<UnknownLoc>(note.getLocation()))
      remedy = note.str();
  if (problems.size() < mostProblems)
    problems.push_back({place, text, remedy});
}

llvm::Error Messages::takeError(StringRef remedy) {
  if (problems.empty())
    return errorAt(fileName, "the program cannot be compiled", remedy);
  llvm::Error all = llvm::Error::success();
  for (const Problem &problem : std::exchange(problems, {}))
    all = joinErrors(std::move(all), errorAt(problem.place, problem.cause,
                                             problem.remedy.empty() ? remedy : problem.remedy));
  return all;
}

} // namespace cotan
