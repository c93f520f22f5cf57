// Code for GPUs, from a module whose function `main` takes a gpu::Preamble and a gpu::Control.
#pragma once

#include "Dialect/Items.h"
#include "runtime/device/control.h"

namespace cotan {

LogicalResult reportFaults(ModuleOp module);
LogicalResult checkForGpu(ModuleOp module);

/// Emits code that tells the host, unless an item already has. Null numbers are zero.
void emitFault(Builder &b, Value fault, Value index = {}, Value extent = {});

/// Each allocation starts at a multiple of this.
constexpr int64_t localAlignment = 16;
int64_t localBytesOf(ModuleOp module);
bool usesWideAtomics(ModuleOp module);

// These leave `module` as it is, and give nothing after an error.

/// One compute shader, for Vulkan and for OpenGL.
std::string emitSpirv(ModuleOp module, bool hasWideAtomics);
std::string emitPtx(ModuleOp module);

} // namespace cotan
