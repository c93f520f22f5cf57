find_package(GTest REQUIRED)

add_executable(cotan-unit-tests unit/Analysis.cpp unit/MinCut.cpp unit/Runtime.cpp)
target_link_libraries(cotan-unit-tests PRIVATE CotanAutoDiff cotan-runtime GTest::gtest_main)
target_link_options(cotan-unit-tests PRIVATE -fopenmp)
set_target_properties(cotan-unit-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# cotan_fuzzer(<name> <library> [<source>...])
function(cotan_fuzzer name library)
  add_executable(fuzz-${name} readers/${name}.cpp ${ARGN})
  target_link_libraries(fuzz-${name} PRIVATE ${library})
  set_source_files_properties(readers/${name}.cpp PROPERTIES COMPILE_OPTIONS -fsanitize=fuzzer)
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  set_target_properties(fuzz-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
cotan_fuzzer(Compiler CotanProgram readers/Mutator.cpp)
cotan_fuzzer(Npy CotanArrays)
cotan_fuzzer(StableHLO CotanFrontendStableHLO readers/Mutator.cpp)

add_custom_target(check
  COMMAND cotan-unit-tests --gtest_brief=1
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/lit --verbose ${CMAKE_CURRENT_SOURCE_DIR}
          -Dbuild=${PROJECT_BINARY_DIR} -Dllvm_tools=${LLVM_TOOLS_BINARY_DIR}
  DEPENDS cotan-unit-tests cotan cotan-opt cotan-c++ cotan-cc cotan-tensor CotanPass
          fuzz-Compiler fuzz-Npy fuzz-StableHLO
  USES_TERMINAL)
