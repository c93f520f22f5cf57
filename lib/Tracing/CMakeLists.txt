# The library behind <cotan/tensor.hpp>.

# This part uses MLIR, and so the precompiled header, which has no exceptions.
cotan_library(CotanEinsumShape SOURCES EinsumShape.cpp USES CotanNN)

add_library(cotan-tensor SHARED
  Control.cpp Creation.cpp Derivatives.cpp Elementwise.cpp Executable.cpp Files.cpp Indexing.cpp
  Jit.cpp Networks.cpp Operands.cpp Products.cpp Random.cpp Reductions.cpp Shapes.cpp Tensor.cpp
  Trace.cpp Trees.cpp Types.cpp Windows.cpp)
get_target_property(sources cotan-tensor SOURCES)
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -fexceptions)
target_link_libraries(cotan-tensor PRIVATE CotanProgram CotanEinsumShape)
cotan_hide_llvm(cotan-tensor ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(cotan-tensor PRIVATE LINKER:-z,defs)
# The soname has the number of the namespace tensor_v1.
set_target_properties(cotan-tensor PROPERTIES SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${COTAN_HOME})
