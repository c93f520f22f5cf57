cotan_library(CotanDerive
  SOURCES Differentiate.cpp Outline.cpp Request.cpp Varied.cpp Windows.cpp
          Forward/Arrays.cpp Forward/Pointwise.cpp Forward/Solvers.cpp Forward/Tangents.cpp
          Reverse/Adjoints.cpp Reverse/Arithmetic.cpp Reverse/Kernel.cpp Reverse/Loops.cpp
          Reverse/Movement.cpp Reverse/Products.cpp Reverse/Residuals.cpp
  USES CotanAutoDiff CotanContract CotanNN)
