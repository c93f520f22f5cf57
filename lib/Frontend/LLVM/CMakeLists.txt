cotan_library(CotanFrontendLLVM
  SOURCES Callees.cpp Canonicalise.cpp Cleanups.cpp Containers.cpp DeadEnds.cpp Diagnostics.cpp Engine.cpp
          EnzymeArguments.cpp EnzymeRequest.cpp EnzymeRules.cpp ExpandCalls.cpp FloatBits.cpp
          HeaderRequest.cpp IndirectCalls.cpp Lift.cpp Link.cpp MarkLoops.cpp Models.cpp Mpi.cpp Nesting.cpp
          Obstacles.cpp OpenMP.cpp Optimiser.cpp Prepare.cpp Privatise.cpp Program.cpp
          RaiseControlFlow.cpp RaiseOps.cpp Registrations.cpp Request.cpp Shell.cpp Simd.cpp
          TypeHints.cpp Forks.cpp Launches.cpp Synchronisation.cpp Tasks.cpp
  USES CotanPipelines)

# The models are unoptimised bitcode, inside the compiler.
set(models ${CMAKE_CURRENT_BINARY_DIR}/Models.bc)
foreach(name Cblas Complex Containers GpuMath Kernels String TaskReductions)
  set(source ${PROJECT_SOURCE_DIR}/lib/Models/${name}.cpp)
  add_custom_command(OUTPUT ${name}.bc DEPENDS ${source} DEPFILE ${name}.d
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/clang++ -std=c++20 -O2 -fPIC -Xclang -disable-llvm-passes
            -Xclang -mno-constructor-aliases -D__COTAN__ -I${PROJECT_SOURCE_DIR}/include
            -I${PROJECT_SOURCE_DIR} -MD -MF ${name}.d -emit-llvm -c ${source} -o ${name}.bc)
  list(APPEND parts ${name}.bc)
endforeach()
add_custom_command(OUTPUT ${models} DEPENDS ${parts}
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-link ${parts} -o ${models})
set_source_files_properties(Models.cpp PROPERTIES
  OBJECT_DEPENDS ${models} COMPILE_DEFINITIONS COTAN_MODELS="${models}")
