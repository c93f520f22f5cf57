# Finds LLVM, MLIR and Clang 22, and turns on lld and ccache.

set(COTAN_LLVM_ROOT /usr/lib/llvm-22 CACHE PATH "Where LLVM, MLIR and Clang 22 are installed")
find_package(LLVM 22.1 REQUIRED CONFIG HINTS ${COTAN_LLVM_ROOT})
find_package(MLIR REQUIRED CONFIG HINTS ${COTAN_LLVM_ROOT})
list(APPEND CMAKE_MODULE_PATH ${LLVM_CMAKE_DIR} ${MLIR_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

add_compile_options(-Wall -Wextra -Wno-unused-parameter)
add_link_options(-fuse-ld=lld)

find_program(CCACHE ccache)
if(CCACHE)
  # Without these two settings, ccache refuses every file that uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
  add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
endif()
