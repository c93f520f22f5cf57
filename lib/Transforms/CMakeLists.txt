cotan_library(CotanTransforms
  SOURCES ConfirmParallel.cpp Extent.cpp LoneThread.cpp NarrowFloats.cpp Report.cpp Simplify.cpp
          Loops/Forward.cpp Loops/Branches.cpp Loops/Hoist.cpp Loops/Merge.cpp Loops/Motion.cpp
          Loops/Separate.cpp
  USES CotanAnalysis)
