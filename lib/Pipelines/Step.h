// A pass is a function of the module, listed in a table with its name and options.
#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"

namespace cotan {

struct Knob {
  llvm::StringLiteral name, summary;
  int64_t initial;
};

/// The values of a step's knobs, in their order.
using Settings = llvm::ArrayRef<int64_t>;

struct Step {
  llvm::StringLiteral name, summary;
  mlir::LogicalResult (*run)(mlir::ModuleOp, Settings);
  llvm::ArrayRef<Knob> knobs = {};
};

/// The `run` of a step that has no knobs.
template <auto Function>
mlir::LogicalResult plain(mlir::ModuleOp module, Settings) {
  return Function(module);
}

struct Stage {
  llvm::StringLiteral name, summary;
  llvm::ArrayRef<Step> steps;
};

void addSteps(mlir::OpPassManager &passes, llvm::ArrayRef<Step> steps);
/// With their knobs as they start.
mlir::LogicalResult runSteps(mlir::ModuleOp module, llvm::ArrayRef<Step> steps);
void registerSteps(llvm::ArrayRef<Step> steps);
/// Registers each step as a pass, and each stage as a pipeline.
void registerStages(llvm::ArrayRef<Stage> stages);

} // namespace cotan
