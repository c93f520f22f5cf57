#include "Frontend/LLVM/Diagnostics.h"

#include "Frontend/LLVM/Request.h"
#include "Transforms/Report.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace cotan {
namespace {

struct Frame {
  StringRef function, file;
  unsigned line, column;

  std::string place() const { return (file + ":" + Twine(line)).str(); }
};

/// Innermost first. Cotan's own header is no part of the user's chain.
void collectFrames(Location loc, StringRef function, SmallVectorImpl<Frame> &frames) {
  if (auto call = dyn_cast<CallSiteLoc>(loc)) {
    collectFrames(call.getCallee(), function, frames);
    collectFrames(call.getCaller(), function, frames);
  } else if (auto named = dyn_cast<NameLoc>(loc)) {
    collectFrames(named.getChildLoc(), named.getName(), frames);
  } else if (auto fused = dyn_cast<FusedLoc>(loc); fused && !fused.getLocations().empty()) {
    collectFrames(fused.getLocations().front(), function, frames);
  } else if (auto file = dyn_cast<FileLineColLoc>(loc);
             file && file.getLine() != 0 &&
             !file.getFilename().strref().contains("include/cotan/")) {
    frames.push_back({function, file.getFilename(), file.getLine(), file.getColumn()});
  }
}

Frame originOf(const llvm::Function &root) {
  const auto [rest, column] = root.getFnAttribute(rootAttr::place).getValueAsString().rsplit(':');
  const auto [file, line] = rest.rsplit(':');
  Frame frame{"", file, 0, 0};
  line.getAsInteger(10, frame.line);
  column.getAsInteger(10, frame.column);
  return frame;
}

llvm::DiagnosticLocation locationOf(const Frame &frame, llvm::LLVMContext &context) {
  auto *file = llvm::DIFile::get(context, frame.file, "");
  auto *scope = llvm::DISubprogram::get(context, file, frame.function, "", file, frame.line,
                                        nullptr, frame.line, nullptr, 0, 0, llvm::DINode::FlagZero,
                                        llvm::DISubprogram::SPFlagZero, nullptr);
  return llvm::DebugLoc(llvm::DILocation::get(context, frame.line, frame.column, scope));
}

/// Where the user wrote the request, before its wrappers were inlined.
const llvm::DILocation *sourceLocationOf(const llvm::Instruction &request) {
  const llvm::DILocation *place = request.getDebugLoc();
  while (place && place->getInlinedAt() && place->getFilename().contains("include/cotan/"))
    place = place->getInlinedAt();
  return place;
}

void emit(const llvm::Function &function, const Twine &text,
          const llvm::DiagnosticLocation &location, llvm::DiagnosticSeverity severity) {
  function.getContext().diagnose(
      llvm::DiagnosticInfoUnsupported(function, "cotan: " + text, location, severity));
}

} // namespace

std::string sourcePath(StringRef directory, StringRef file) {
  SmallString<256> path;
  if (llvm::sys::path::is_absolute(file) ||
      (!llvm::sys::fs::current_path(path) && path == directory))
    return file.str();
  path = directory;
  llvm::sys::path::append(path, file);
  return path.str().str();
}

std::string placeOf(const llvm::Instruction &request) {
  const llvm::DILocation *place = sourceLocationOf(request);
  return place ? (sourcePath(place->getDirectory(), place->getFilename()) + ":" +
                  Twine(place->getLine()) + ":" + Twine(place->getColumn()))
                     .str()
               : "";
}

void reportAt(const llvm::Function &function, const Twine &cause, const Twine &remedy) {
  emit(function, cause + "\n  remedy: " + remedy, function.getSubprogram(), llvm::DS_Error);
}

void reportAt(const llvm::Instruction &request, const Twine &cause, const Twine &remedy) {
  emit(*request.getFunction(), cause + "\n  remedy: " + remedy,
       llvm::DebugLoc(sourceLocationOf(request)), llvm::DS_Error);
}

Diagnostics::Diagnostics(MLIRContext &context) : ScopedDiagnosticHandler(&context) {
  setHandler([this](Diagnostic &diagnostic) { forward(diagnostic); });
}

void Diagnostics::forward(Diagnostic &diagnostic) {
  llvm::LLVMContext &context = request->getContext();
  const DiagnosticSeverity severity = diagnostic.getSeverity();
  if (diverted && (severity != DiagnosticSeverity::Error || !diverted->empty()))
    return;
  SmallVector<Frame> frames;
  collectFrames(diagnostic.getLocation(), "", frames);
  // The header calls through std::invoke.
  while (!frames.empty() && frames.back().file.contains("/c++/") &&
         frames.back().function.contains("invoke"))
    frames.pop_back();
  const Frame origin = originOf(*request);
  const llvm::DiagnosticLocation location =
      locationOf(frames.empty() ? origin : frames.front(), context);
  std::string text = diagnostic.str();
  if (severity != DiagnosticSeverity::Error &&
      !given.insert((frames.empty() ? "" : frames.front().place()) + text).second)
    return;
  if (severity == DiagnosticSeverity::Remark) {
    context.diagnose(llvm::OptimizationRemark("cotan", "Loop", location, &request->getEntryBlock())
                     << text);
    return;
  }
  // A parallel region is a function of its own, which the source does not show.
  for (size_t i = frames.size(); i-- > 1;)
    if (frames[i - 1].function.contains(".omp_outlined")) {
      frames[i - 1].function = frames[i].function;
      frames.erase(&frames[i]);
    }
  for (const auto [index, frame] : llvm::enumerate(frames))
    text += (index == 0 ? "\n  in '" : "\n  called from '") + sourceName(frame.function) + "' at " +
            frame.place();
  const bool isKernel = request->getFnAttribute(attr::request).getValueAsString() == "kernel";
  if (origin.line != 0)
    text += (isKernel ? "\n  launched at " : "\n  differentiated at ") + origin.place();
  // Cotan's own reports have their remedy as a note. Any other comes from MLIR, and is our fault.
  const bool isOwn =
      !diagnostic.getNotes().empty() && diagnostic.getNotes().begin()->getLocation() ==
                                            UnknownLoc::get(diagnostic.getLocation().getContext());
  text += "\n  remedy: " +
          (isOwn ? diagnostic.getNotes().begin()->str()
                 : "this is a fault in Cotan; please report it, with this source file");
  if (diverted)
    *diverted = text;
  else
    emit(*request, text, location,
         severity == DiagnosticSeverity::Error ? llvm::DS_Error : llvm::DS_Warning);
}

} // namespace cotan
