// Passes diagnostics to whoever runs LLVM, which for Clang means its own format and flags.
#pragma once

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/IR/InstrTypes.h"

namespace cotan {

/// The path of a source file as the user would write it, from its parts in debug information.
std::string sourcePath(llvm::StringRef directory, llvm::StringRef file);

/// Where the user wrote `request`, as "file:line:column"; empty if that is unknown.
std::string placeOf(const llvm::Instruction &request);

/// An error in how `function` is declared or registered.
void reportAt(const llvm::Function &function, const llvm::Twine &cause, const llvm::Twine &remedy);

/// An error in how `request` itself is written.
void reportAt(const llvm::Instruction &request, const llvm::Twine &cause,
              const llvm::Twine &remedy);

/// Forwards what MLIR reports while it lives. A warning or remark is given once, however many
/// requests share its code.
class Diagnostics : mlir::ScopedDiagnosticHandler {
public:
  explicit Diagnostics(mlir::MLIRContext &context);

  /// Sets the root of the request that ends each chain of calls, and returns the one before.
  const llvm::Function *setRequest(const llvm::Function *root) {
    return std::exchange(request, root);
  }

  /// While `text` is not null, the first error goes there, and nothing is forwarded.
  void divert(std::string *text) { diverted = text; }

private:
  void forward(mlir::Diagnostic &diagnostic);

  const llvm::Function *request = nullptr;
  std::string *diverted = nullptr;
  llvm::StringSet<> given;
};

} // namespace cotan
