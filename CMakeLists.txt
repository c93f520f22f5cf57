cmake_minimum_required(VERSION 3.25)
project(Cotan VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Debian keeps libMLIR where the loader does not look.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# The plugin, the runtime, the header and the Clang configuration that names them.
set(COTAN_HOME ${PROJECT_BINARY_DIR}/lib/cotan)

include(cmake/Toolchain.cmake)
include(cmake/Libraries.cmake)

add_subdirectory(runtime)
add_subdirectory(lib)
add_subdirectory(tools)
if(NOT SKBUILD)
  include(cmake/Install.cmake)
endif()
set(COTAN_PYTHON "" CACHE FILEPATH "A Python with nanobind, to build the package `cotan` for")
if(EXISTS "${COTAN_PYTHON}" OR SKBUILD)
  add_subdirectory(python)
endif()
option(COTAN_TESTS "Build the tests, and add the target `check` that runs them" OFF)
if(COTAN_TESTS)
  add_subdirectory(test)
endif()
