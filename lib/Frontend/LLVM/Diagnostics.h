// Passes diagnostics to whoever runs LLVM, which for Clang means its own format and flags.
#pragma once

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/IR/InstrTypes.h"

namespace cotan {

/// The path of a source file as the user would write it, from its parts in debug information.
std::string sourcePath(llvm::StringRef directory, llvm::StringRef file);

/// An error in how `request` itself is written.
void reportAt(const llvm::Instruction &request, const llvm::Twine &cause,
              const llvm::Twine &remedy);

/// Forwards what MLIR reports while it lives. A warning or remark is given once, however many
/// requests share its code.
class Diagnostics : mlir::ScopedDiagnosticHandler {
public:
  explicit Diagnostics(mlir::MLIRContext &context);

  /// The call that ends each chain of calls from now on.
  void setRequest(const llvm::CallBase *call) { request = call; }

private:
  void forward(mlir::Diagnostic &diagnostic);

  const llvm::CallBase *request = nullptr;
  llvm::StringSet<> given;
};

} // namespace cotan
