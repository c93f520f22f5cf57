# The target cotan-python leaves a package in build/python.
if(COTAN_PYTHON)
  set(Python_EXECUTABLE ${COTAN_PYTHON})
endif()
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_DIR OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(cotan-python NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS NB_DOMAIN cotan Native.cpp)
set_source_files_properties(Native.cpp PROPERTIES COMPILE_OPTIONS "-fexceptions;-O2")
set(package ${CMAKE_CURRENT_BINARY_DIR}/cotan)
set_target_properties(cotan-python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
target_link_libraries(cotan-python PRIVATE CotanProgram)
cotan_hide_llvm(cotan-python ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

file(MAKE_DIRECTORY ${package})
file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/cotan CONFIGURE_DEPENDS cotan/*.py* cotan/py.typed)
foreach(source ${sources})
  file(RELATIVE_PATH original ${package} ${CMAKE_CURRENT_SOURCE_DIR}/cotan/${source})
  file(CREATE_LINK ${original} ${package}/${source} SYMBOLIC)
endforeach()

install(TARGETS cotan-python LIBRARY DESTINATION cotan COMPONENT python EXCLUDE_FROM_ALL)
