find_package(GTest REQUIRED)

add_executable(cotan-unit-tests unit/Analysis.cpp unit/MinCut.cpp unit/Runtime.cpp)
target_link_libraries(cotan-unit-tests PRIVATE CotanAutoDiff cotan-runtime GTest::gtest_main)
target_link_options(cotan-unit-tests PRIVATE -fopenmp)
set_target_properties(cotan-unit-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

function(cotan_fuzzer reader library)
  add_executable(fuzz-${reader} readers/${reader}.cpp)
  target_link_libraries(fuzz-${reader} PRIVATE ${library})
  target_compile_options(fuzz-${reader} PRIVATE -fsanitize=fuzzer)
  target_link_options(fuzz-${reader} PRIVATE -fsanitize=fuzzer)
  set_target_properties(fuzz-${reader} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
cotan_fuzzer(StableHLO CotanFrontendStableHLO)
cotan_fuzzer(Npy CotanArrays)

add_custom_target(check
  COMMAND cotan-unit-tests --gtest_brief=1
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/lit --verbose ${CMAKE_CURRENT_SOURCE_DIR}
          -Dbuild=${PROJECT_BINARY_DIR} -Dllvm_tools=${LLVM_TOOLS_BINARY_DIR}
  DEPENDS cotan-unit-tests cotan cotan-opt cotan-c++ cotan-cc cotan-tensor CotanPass
          fuzz-StableHLO fuzz-Npy
  USES_TERMINAL)
