// Answers the requests for derivatives in an LLVM module. This needs nothing of Clang.
//
// A request is first declared, which fixes its interface. It is answered in the same module, or in
// one that holds the whole program. All of this expects IR that has not been optimised yet.
#pragma once

#include "llvm/IR/PassManager.h"
#include "llvm/Support/LogicalResult.h"

namespace mlir {
class MLIRContext;
class ModuleOp;
class OpPassManager;
} // namespace mlir

namespace cotan {

/// Whether the module uses any part of Cotan's or Enzyme's interface.
bool hasRequests(const llvm::Module &module);

/// Turns each request into a call to a declared, hidden function: its derivative. All that
/// describes it stays in the module, under names that include `moduleId`.
void declareRequests(llvm::Module &module, llvm::StringRef moduleId, bool optimise);

/// The derivatives that are declared and not yet defined.
llvm::SmallVector<llvm::Function *> openRequests(llvm::Module &module);

/// What a module holds.
enum class Scope : uint8_t { File, Program };

/// Defines `derivatives`, keeping their linkage, or reports through the module's context why it
/// cannot. With Scope::File, those that need another source file are left open.
void answerRequests(llvm::Module &module, llvm::ArrayRef<llvm::Function *> derivatives,
                    llvm::FunctionAnalysisManager &analyses, Scope scope);

/// With the dialects that lifted code needs.
std::unique_ptr<mlir::MLIRContext> makeContext();
/// Runs a pipeline, and shows of it what -cotan-verify and its kin ask for.
llvm::LogicalResult runInspected(mlir::ModuleOp module, void (*addPasses)(mlir::OpPassManager &));

/// Removes the descriptions of requests and rules, which must not reach the object code.
void forgetRequests(llvm::Module &module);

} // namespace cotan
