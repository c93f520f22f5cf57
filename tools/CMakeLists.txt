add_executable(cotan-opt cotan-opt/main.cpp)
target_link_libraries(cotan-opt PRIVATE CotanTensorPipelines)

add_executable(cotan-translate cotan-translate/main.cpp)
target_link_libraries(cotan-translate PRIVATE CotanFrontendStableHLO)

configure_file(driver/cotan.cfg ${COTAN_HOME}/cotan.cfg COPYONLY)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/cotan ${PROJECT_BINARY_DIR}/include/cotan SYMBOLIC)
# The compilers search this folder, since adding /usr/include would hide the C++ library's headers.
file(MAKE_DIRECTORY ${COTAN_HOME}/include)
file(CREATE_LINK ../../../include/cotan ${COTAN_HOME}/include/cotan SYMBOLIC)

# For the programs that run in every build step, which must start without loading libLLVM.
add_library(CotanLight INTERFACE)
target_include_directories(CotanLight INTERFACE ${PROJECT_SOURCE_DIR}/lib ${PROJECT_SOURCE_DIR})
target_include_directories(CotanLight SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(CotanLight INTERFACE LLVMSupport)
target_link_options(CotanLight INTERFACE LINKER:--as-needed LINKER:--gc-sections)

add_executable(cotan-ld cotan-ld/main.cpp driver/Commands.cpp driver/MpiRuntime.cpp
  driver/OpenMpLibrary.cpp)
target_link_libraries(cotan-ld PRIVATE CotanLight)

add_executable(cotan-link
  cotan-link/Inputs.cpp cotan-link/Printer.cpp cotan-link/main.cpp driver/Commands.cpp
  driver/MpiRuntime.cpp driver/OpenMpLibrary.cpp)
target_link_libraries(cotan-link PRIVATE CotanFrontendObjects)
add_dependencies(cotan-link CotanLinkPlugin)

set_target_properties(cotan-ld cotan-link PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${COTAN_HOME})
foreach(program cotan-ld cotan-link)
  target_compile_definitions(${program} PRIVATE COTAN_CLANG="${LLVM_TOOLS_BINARY_DIR}/clang")
endforeach()

function(cotan_driver name clang)
  add_executable(${name} driver/main.cpp driver/Commands.cpp)
  target_link_libraries(${name} PRIVATE CotanLight)
  target_compile_definitions(${name} PRIVATE COTAN_CLANG="${LLVM_TOOLS_BINARY_DIR}/${clang}")
  add_dependencies(${name} CotanPlugin CotanVersionCheck cotan-runtime cotan-ld cotan-link)
endfunction()
cotan_driver(cotan-c++ clang++)
cotan_driver(cotan-cc clang)

find_library(ZIP zip REQUIRED)
add_executable(cotan
  cotan/Devices.cpp cotan/Draft.cpp cotan/Inputs.cpp cotan/Library.cpp cotan/Outputs.cpp
  cotan/Source.cpp cotan/main.cpp driver/Commands.cpp)
set_source_files_properties(cotan/Devices.cpp cotan/main.cpp PROPERTIES COMPILE_OPTIONS -fexceptions)
target_link_libraries(cotan PRIVATE CotanProgram ${ZIP})
target_compile_definitions(cotan PRIVATE COTAN_CLANG="${LLVM_TOOLS_BINARY_DIR}/clang")
