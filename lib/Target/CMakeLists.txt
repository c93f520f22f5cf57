cotan_library(CotanTargetCPU
  SOURCES CPU/Describe.cpp CPU/LowerCotan.cpp CPU/LowerLaunches.cpp CPU/LowerToLLVM.cpp CPU/OutlineTeams.cpp
  USES CotanDialect)

cotan_library(CotanTargetGPU
  SOURCES GPU/Check.cpp GPU/Origins.cpp GPU/Ptx.cpp SPIRV/Emit.cpp SPIRV/Integers.cpp SPIRV/Memory.cpp
          SPIRV/Words.cpp
  USES CotanTargetCPU CotanTransforms)
target_include_directories(CotanTargetGPU PUBLIC ${PROJECT_SOURCE_DIR}/include)
