cotan_tablegen(CotanStableHLOAttributesGen Attributes.td
  Enums.h.inc -gen-enum-decls Enums.cpp.inc -gen-enum-defs
  Attributes.h.inc -gen-attrdef-decls Attributes.cpp.inc -gen-attrdef-defs
  Types.h.inc -gen-typedef-decls Types.cpp.inc -gen-typedef-defs
  Dialect.h.inc -gen-dialect-decls Dialect.cpp.inc -gen-dialect-defs)
cotan_tablegen(CotanStableHLOOpsGen Ops.td Ops.h.inc -gen-op-decls Ops.cpp.inc -gen-op-defs)
cotan_tablegen(CotanChloGen Chlo.td
  ChloDialect.h.inc -gen-dialect-decls ChloDialect.cpp.inc -gen-dialect-defs
  ChloOps.h.inc -gen-op-decls ChloOps.cpp.inc -gen-op-defs)

cotan_library(CotanStableHLO
  SOURCES Arrays.cpp Attributes.cpp Chlo.cpp Counter.cpp Lapack.cpp Settings.cpp StableHLO.cpp
          Syntax.cpp Traits.cpp Verify.cpp VerifyMovement.cpp VerifyNumerics.cpp)
add_dependencies(CotanStableHLO CotanStableHLOAttributesGen CotanStableHLOOpsGen CotanChloGen)
