// Sees to it that `cotan explain` says what became of each loop of a program, and says it once.
#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSet.h"

namespace cotan {

/// `predicate` follows "this loop".
void explainLoop(mlir::Location loop, const llvm::Twine &predicate);
/// For the loops of a kernel that is dropped in favour of `twin`, which has the same ops.
void explainSameLoops(mlir::Operation *kernel, mlir::Operation *twin);

/// Listens to the remarks of the passes.
class LoopAccount : mlir::ScopedDiagnosticHandler {
public:
  /// `module` is the program as it was read.
  explicit LoopAccount(mlir::ModuleOp module);
  /// Explains the loops that no pass has met.
  void close();

private:
  llvm::SetVector<mlir::Location> loops;
  llvm::DenseMap<mlir::Location, llvm::StringSet<>> said;
};

} // namespace cotan
