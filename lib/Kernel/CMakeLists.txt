cotan_library(CotanKernel
  SOURCES Distribute.cpp Independent.cpp Items/Expand.cpp Items/Phases.cpp
          Split.cpp Teams.cpp Unrolling.cpp Vectorise/Control.cpp 
          Vectorise/Exponential.cpp Vectorise/Lanes.cpp Vectorise/Legality.cpp
          Vectorise/Memory.cpp Vectorise/Target.cpp Vectorise/Vectorise.cpp
  USES CotanTransforms)
