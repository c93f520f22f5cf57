add_subdirectory(Contract)
add_subdirectory(Derive)
add_subdirectory(Lower)

cotan_library(CotanTensor
  SOURCES Dispatch/Fuse.cpp Dispatch/Locality.cpp
          Dispatch/PlanTiles.cpp Dispatch/Schedule.cpp Dispatch/Tiles.cpp
          Gather/Gather.cpp Gather/Paths.cpp Gather/Terms.cpp
          Indices/Pieces.cpp Indices/Ranges.cpp Indices/Split.cpp Indices/Tidy.cpp
          Indices/Version.cpp Indices/Work.cpp
          Kernels/Cpu.cpp Kernels/Join.cpp Kernels/Kernelise.cpp Kernels/Link.cpp
          Kernels/Outline.cpp Kernels/Types.cpp
          Memory/Bufferise.cpp Memory/Layouts.cpp Memory/Occupancy.cpp Memory/ReplaceTensors.cpp
          Memory/Spaces.cpp
          Nests/Complex.cpp Nests/Control.cpp Nests/Elementwise.cpp Nests/Indexing.cpp
          Nests/Integers.cpp Nests/Libraries.cpp Nests/Lowering.cpp Nests/Movement.cpp
          Nests/Products.cpp Nests/Random.cpp Nests/Reals.cpp Nests/Reducer.cpp
          Nests/Reductions.cpp Nests/Scalars.cpp Nests/Solvers.cpp Nests/Sorting.cpp
          Raise/Account.cpp Raise/Chunks.cpp Raise/Filling.cpp Raise/Interchange.cpp
          Raise/Parallelise.cpp Raise/Raise.cpp Raise/Scan.cpp Raise/Search.cpp Raise/Strand.cpp
          Raise/Tables.cpp
  USES CotanKernel CotanNest CotanNN CotanTransforms)
