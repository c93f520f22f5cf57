cotan_library(CotanKernel
  SOURCES Independent.cpp Teams.cpp Vectorise/Control.cpp Vectorise/Lanes.cpp Vectorise/Legality.cpp
          Vectorise/Memory.cpp Vectorise/Target.cpp Vectorise/Vectorise.cpp
  USES CotanTransforms)
