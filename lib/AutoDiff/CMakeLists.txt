cotan_tablegen(CotanDifferentiableGen Differentiable.td
  Differentiable.h.inc -gen-op-interface-decls Differentiable.cpp.inc -gen-op-interface-defs)

cotan_library(CotanAutoDiff
  SOURCES Annotate.cpp Check.cpp ConstantMemory.cpp Differentiate.cpp ExpandPseudo.cpp Linear.cpp
          PackLanes.cpp Specialise.cpp Sweeps.cpp TypeCopies.cpp
          Rules/Allocation.cpp Rules/Arithmetic.cpp Rules/Call.cpp Rules/ControlFlow.cpp
          Rules/Custom.cpp Rules/Memory.cpp Rules/Message.cpp Rules/Partials.cpp Rules/Plumbing.cpp Rules/Rules.cpp
          Accumulate/Gather.cpp Accumulate/Lift.cpp Accumulate/Reduce.cpp Accumulate/Share.cpp
          Accumulate/Sharing.cpp Accumulate/Concurrent.cpp Accumulate/Footprints.cpp Accumulate/Leases.cpp
          Order.cpp Rules/Event.cpp
  USES CotanTransforms)
add_dependencies(CotanAutoDiff CotanDifferentiableGen)
add_subdirectory(Tape)
