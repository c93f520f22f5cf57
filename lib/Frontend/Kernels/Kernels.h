// Compiles the kernels that an LLVM module launches, ahead of time and for every device.
#pragma once

#include "llvm/IR/PassManager.h"

namespace cotan {

struct Kernel {
  /// A cotan_kernel, which holds zeros until the kernel is defined.
  llvm::GlobalVariable *descriptor;
  /// A cotan_items.
  llvm::Function *item;
  std::string name, place;
  /// The rank, and the size of a group along each of three dimensions, or 0.
  std::array<int64_t, 4> shape;
  int64_t arrays, packetBytes;
};

/// A cotan_kernel that holds zeros.
llvm::GlobalVariable *makeDescriptor(llvm::Module &module);

/// Finds out which kernel each launch means. Differentiation needs no more than that.
std::vector<Kernel> declareKernels(llvm::Module &module);

/// Fills in the descriptors. This comes after requests are answered, since kernels may make them.
void defineKernels(llvm::Module &module, llvm::ArrayRef<Kernel> kernels,
                   llvm::FunctionAnalysisManager &analyses, bool optimise);

/// The same for the loops that derivatives and tensor programs send to GPUs.
void defineLoops(llvm::Module &module);

} // namespace cotan
