cotan_tablegen(CotanNNGen NN.td
  Dialect.h.inc -gen-dialect-decls Dialect.cpp.inc -gen-dialect-defs
  Enums.h.inc -gen-enum-decls Enums.cpp.inc -gen-enum-defs
  Ops.h.inc -gen-op-decls Ops.cpp.inc -gen-op-defs)

cotan_library(CotanNN SOURCES Derivatives.cpp Equation.cpp NN.cpp USES CotanStableHLO)
add_dependencies(CotanNN CotanNNGen)
