cotan_library(CotanKernel
  SOURCES Distribute.cpp Independent.cpp Items/Expand.cpp Items/Phases.cpp
          Offload/Atomics.cpp Offload/Choose.cpp Offload/Coherence.cpp Offload/Groups.cpp Offload/Heap.cpp
          Offload/Legalise.cpp Offload/Offload.cpp Offload/Outline.cpp Offload/Spread.cpp
          Profile.cpp Split.cpp Teams.cpp Unrolling.cpp Vectorise/Control.cpp Vectorise/Edges.cpp Vectorise/Rewrite.cpp
          Vectorise/Exponential.cpp Vectorise/Lanes.cpp Vectorise/Legality.cpp
          Vectorise/Memory.cpp Vectorise/Scattered.cpp Vectorise/Target.cpp Vectorise/Unswitch.cpp
          Vectorise/Vectorise.cpp
  USES CotanTransforms)
target_include_directories(CotanKernel PRIVATE ${PROJECT_SOURCE_DIR}/include)
