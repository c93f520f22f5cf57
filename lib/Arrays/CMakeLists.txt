cotan_library(CotanArrays SOURCES Array.cpp Npy.cpp Text.cpp USES CotanProgram)
