# Loaded programs may call each function that these headers declare.
set(symbols "")
foreach(header abi.h library_calls.h device/offload.h)
  set(path ${PROJECT_SOURCE_DIR}/runtime/${header})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  string(REGEX MATCHALL "cotan_[a-z0-9_]+\\(" functions "${text}")
  list(TRANSFORM functions REPLACE "(.+)\\(" "COTAN_SYMBOL(\\1)\n")
  string(APPEND symbols "" ${functions})
endforeach()
file(CONFIGURE OUTPUT RuntimeSymbols.inc CONTENT "${symbols}")

execute_process(
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/clang --rtlib=compiler-rt --print-libgcc-file-name
  OUTPUT_VARIABLE builtins OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

cotan_library(CotanProgram
  SOURCES Artifact.cpp Cache.cpp CodeGenerator.cpp Compile.cpp CompileJob.cpp Messages.cpp
          Options.cpp Profile.cpp Program.cpp Symbols.cpp
  USES CotanArrays CotanFrontendKernels CotanFrontendStableHLO CotanTensorPipelines CotanPipelines
       ${builtins})
# It catches std::bad_alloc, and the precompiled header has no exceptions.
set_source_files_properties(CompileJob.cpp PROPERTIES
  COMPILE_OPTIONS -fexceptions SKIP_PRECOMPILE_HEADERS ON)
target_include_directories(CotanProgram PUBLIC ${PROJECT_SOURCE_DIR}/include)
# The cache knows the compiler by its build ID.
target_link_options(CotanProgram INTERFACE -fopenmp LINKER:--build-id)
