cotan_library(CotanContract
  SOURCES Canonicalise.cpp ControlFlow.cpp EGraph.cpp Equalities.cpp Fold.cpp Hoist.cpp
          Identities.cpp Inline.cpp InPlace.cpp Layouts.cpp Patch.cpp Saturate.cpp Simplify.cpp
  USES CotanStableHLO)
