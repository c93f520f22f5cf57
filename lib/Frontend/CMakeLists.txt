add_subdirectory(LLVM)
add_subdirectory(Kernels)
add_subdirectory(Objects)
add_subdirectory(StableHLO)

find_library(CLANG_CPP NAMES libclang-cpp.so.${LLVM_VERSION_MAJOR}.${LLVM_VERSION_MINOR}
  HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
add_library(CotanPlugin MODULE Clang/Plugin.cpp Clang/TypeFacts.cpp)
target_link_libraries(CotanPlugin PRIVATE CotanFrontendObjects ${CLANG_CPP})
target_precompile_headers(CotanPlugin REUSE_FROM CotanDialect)
target_link_options(CotanPlugin PRIVATE LINKER:--no-undefined LINKER:--exclude-libs,ALL)
set_target_properties(CotanPlugin PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${COTAN_HOME})
