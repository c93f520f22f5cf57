// The order of passes for kernels on GPUs.
#pragma once

#include "mlir/Pass/PassManager.h"

namespace cotan {

/// From a lifted kernel to what Target/GPU/Emit.h takes.
void addGpuStage(mlir::OpPassManager &passes);

} // namespace cotan
