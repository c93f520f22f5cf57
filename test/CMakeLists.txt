find_package(GTest REQUIRED)

add_executable(cotan-unit-tests unit/Analysis.cpp unit/MinCut.cpp unit/Runtime.cpp)
target_link_libraries(cotan-unit-tests PRIVATE CotanAutoDiff cotan-runtime GTest::gtest_main)
target_link_options(cotan-unit-tests PRIVATE -fopenmp)
set_target_properties(cotan-unit-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_custom_target(check
  COMMAND cotan-unit-tests --gtest_brief=1
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/lit --verbose ${CMAKE_CURRENT_SOURCE_DIR}
          -Dbuild=${PROJECT_BINARY_DIR} -Dllvm_tools=${LLVM_TOOLS_BINARY_DIR}
  DEPENDS cotan-unit-tests cotan cotan-opt cotan-c++ cotan-cc cotan-tensor CotanPass
  USES_TERMINAL)
