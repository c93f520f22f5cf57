cotan_library(CotanTargetCPU
  SOURCES CPU/LowerCotan.cpp CPU/LowerToLLVM.cpp CPU/OutlineTeams.cpp
  USES CotanDialect)
