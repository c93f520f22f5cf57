#pragma once

#include "backend.h"

namespace cotan::gpu {

/// Through SPIRV-Cross, which is opened when it is first needed.
std::string translateToGlsl(const std::vector<uint32_t> &shader);

} // namespace cotan::gpu
