cotan_library(CotanFrontendObjects
  SOURCES Compile.cpp Finish.cpp GuardedDivisions.cpp Merge.cpp Record.cpp Statics.cpp
  USES CotanFrontendKernels)
