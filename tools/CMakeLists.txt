add_executable(cotan-opt cotan-opt/main.cpp)
target_link_libraries(cotan-opt PRIVATE CotanPipelines)

configure_file(driver/cotan.cfg ${COTAN_HOME}/cotan.cfg COPYONLY)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/cotan ${PROJECT_BINARY_DIR}/include/cotan SYMBOLIC)

function(cotan_driver name clang)
  add_executable(${name} driver/main.cpp)
  target_compile_definitions(${name} PRIVATE COTAN_CLANG="${LLVM_TOOLS_BINARY_DIR}/${clang}")
  add_dependencies(${name} CotanPlugin cotan-runtime)
endfunction()
cotan_driver(cotan-c++ clang++)
cotan_driver(cotan-cc clang)
