# What every part of the compiler is built with.

add_library(CotanSettings INTERFACE)
target_include_directories(CotanSettings INTERFACE ${PROJECT_SOURCE_DIR}/lib ${PROJECT_SOURCE_DIR})
target_include_directories(CotanSettings SYSTEM INTERFACE
  ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS} ${PROJECT_BINARY_DIR}/lib)
target_compile_options(CotanSettings INTERFACE -fno-exceptions -fvisibility-inlines-hidden)
target_compile_definitions(CotanSettings INTERFACE COTAN_VERSION="${PROJECT_VERSION}")
# A target with the property COTAN_OWN_LLVM links the static libraries instead.
target_link_libraries(CotanSettings INTERFACE
  "$<$<NOT:$<BOOL:$<TARGET_PROPERTY:COTAN_OWN_LLVM>>>:MLIR;LLVM>")

# cotan_library(<name> SOURCES <file>... [USES <library>...])
function(cotan_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_library(${name} STATIC ${ARG_SOURCES})
  target_link_libraries(${name} PUBLIC CotanSettings ${ARG_USES})
  if(NOT name STREQUAL CotanDialect)
    target_precompile_headers(${name} REUSE_FROM CotanDialect)
  endif()
endfunction()

# cotan_tablegen(<target> <file.td> <output> <generator> [<output> <generator>]...)
function(cotan_tablegen target source)
  set(LLVM_TARGET_DEFINITIONS ${source})
  while(ARGN)
    list(POP_FRONT ARGN output generator)
    mlir_tablegen(${output} ${generator} -I${MLIR_INCLUDE_DIRS})
  endwhile()
  add_custom_target(${target} DEPENDS ${TABLEGEN_OUTPUT})
endfunction()

# cotan_hide_llvm(<shared library> <version script>)
# The process may hold another LLVM, such as JAX's or Mesa's, so ours is static and hidden. The
# files are named directly because MLIR's targets would bring in the shared LLVM.
function(cotan_hide_llvm target exports)
  set_target_properties(${target} PROPERTIES COTAN_OWN_LLVM ON LINK_DEPENDS ${exports})
  file(GLOB archives ${LLVM_LIBRARY_DIR}/libMLIR*.a ${LLVM_LIBRARY_DIR}/libLLVM*.a)
  target_link_libraries(${target} PRIVATE ${archives} ZLIB::ZLIB zstd::libzstd_shared)
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports} LINKER:--gc-sections
    LINKER:--as-needed LINKER:-z,pack-relative-relocs)
endfunction()
