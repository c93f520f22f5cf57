cotan_library(CotanPipelines SOURCES Pipelines.cpp USES CotanAutoDiff CotanKernel CotanTargetCPU)
