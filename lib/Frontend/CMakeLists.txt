cotan_library(CotanFrontendLLVM
  SOURCES LLVM/Callees.cpp LLVM/Canonicalise.cpp LLVM/DeadEnds.cpp LLVM/Diagnostics.cpp
          LLVM/Engine.cpp LLVM/EnzymeRequest.cpp LLVM/ExpandCalls.cpp LLVM/HeaderRequest.cpp
          LLVM/Lift.cpp LLVM/Link.cpp LLVM/MarkLoops.cpp LLVM/OpenMP.cpp LLVM/Optimiser.cpp
          LLVM/Prepare.cpp LLVM/Privatise.cpp LLVM/RaiseControlFlow.cpp LLVM/RaiseOps.cpp
          LLVM/Request.cpp LLVM/TypeHints.cpp
  USES CotanPipelines)

find_library(CLANG_CPP NAMES libclang-cpp.so.${LLVM_VERSION_MAJOR}.${LLVM_VERSION_MINOR}
  HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
add_library(CotanPlugin MODULE Clang/Plugin.cpp Clang/TypeFacts.cpp)
target_link_libraries(CotanPlugin PRIVATE CotanFrontendLLVM ${CLANG_CPP})
target_precompile_headers(CotanPlugin REUSE_FROM CotanDialect)
target_link_options(CotanPlugin PRIVATE LINKER:--no-undefined LINKER:--exclude-libs,ALL)
set_target_properties(CotanPlugin PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${COTAN_HOME})
