cotan_library(CotanPipelines SOURCES Inspection.cpp Pipelines.cpp Step.cpp
  USES CotanAutoDiff CotanKernel CotanTargetCPU)
cotan_library(CotanTensorPipelines SOURCES TensorPipelines.cpp
  USES CotanArrayStages CotanPipelines CotanTensor)
cotan_library(CotanArrayStages SOURCES ArraySteps.cpp USES CotanDerive CotanTensorLowering)
cotan_library(CotanGpuPipelines SOURCES GpuPipelines.cpp USES CotanPipelines CotanTargetGPU)
