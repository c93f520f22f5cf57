// A Vulkan device with one queue, and its memory.
#pragma once

#include "backend.h"

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan.h>

namespace cotan::gpu {

// clang-format off
#define COTAN_VULKAN_FUNCTIONS(F)                                                                  \
  F(EnumeratePhysicalDevices) F(GetPhysicalDeviceProperties) F(GetPhysicalDeviceFeatures2)         \
  F(GetPhysicalDeviceQueueFamilyProperties) F(GetPhysicalDeviceMemoryProperties) F(CreateDevice)   \
  F(GetDeviceQueue) F(DeviceWaitIdle) F(CreateBuffer) F(DestroyBuffer)                             \
  F(GetBufferMemoryRequirements) F(AllocateMemory) F(FreeMemory) F(BindBufferMemory) F(MapMemory)  \
  F(CreateCommandPool) F(AllocateCommandBuffers) F(BeginCommandBuffer) F(EndCommandBuffer)         \
  F(CreateFence) F(WaitForFences) F(ResetFences) F(QueueSubmit) F(CreateDescriptorPool)            \
  F(ResetDescriptorPool) F(AllocateDescriptorSets) F(UpdateDescriptorSets)                         \
  F(CreateDescriptorSetLayout) F(CreatePipelineLayout) F(CreateShaderModule)                       \
  F(DestroyShaderModule) F(CreateComputePipelines) F(CmdPipelineBarrier) F(CmdFillBuffer)          \
  F(CmdCopyBuffer) F(CmdBindPipeline) F(CmdBindDescriptorSets) F(CmdDispatch)                      \
  F(CmdDispatchIndirect)
// clang-format on

struct VulkanApi {
#define COTAN_DECLARE(name) PFN_vk##name name = nullptr;
  COTAN_VULKAN_FUNCTIONS(COTAN_DECLARE)
#undef COTAN_DECLARE
  std::vector<VkPhysicalDevice> devices;

  static const VulkanApi &get();
};

void check(VkResult result, const char *action);

/// A buffer with memory of its own.
struct VulkanBlock {
  VkBuffer buffer = VK_NULL_HANDLE;
  VkDeviceMemory memory = VK_NULL_HANDLE;
  int64_t bytes = 0;
  /// Null unless the host can reach it.
  char *mapped = nullptr;
};

class VulkanDevice {
public:
  explicit VulkanDevice(VkPhysicalDevice physical);

  /// With no buffer if there is no room.
  VulkanBlock allocate(int64_t bytes, bool isForHost) const;
  void free(const VulkanBlock &block) const;

  const VulkanApi &vk = VulkanApi::get();
  VkDevice device = VK_NULL_HANDLE;
  VkQueue queue = VK_NULL_HANDLE;
  uint32_t family = 0;
  Limits limits{};
  bool hasWideAtomics = false;

private:
  VkPhysicalDeviceMemoryProperties memories{};
};

} // namespace cotan::gpu
