cotan_library(CotanFrontendKernels SOURCES Declare.cpp Define.cpp Flatten.cpp Intrinsics.cpp
  USES CotanFrontendLLVM CotanGpuPipelines)
target_include_directories(CotanFrontendKernels PRIVATE ${PROJECT_SOURCE_DIR}/include)
