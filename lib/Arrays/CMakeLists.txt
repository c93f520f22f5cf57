cotan_library(CotanArrays SOURCES Array.cpp Npy.cpp Signature.cpp Text.cpp USES cotan-runtime)
