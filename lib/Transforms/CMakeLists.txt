cotan_library(CotanTransforms
  SOURCES ConfirmParallel.cpp Extent.cpp Report.cpp Simplify.cpp
  USES CotanAnalysis)
