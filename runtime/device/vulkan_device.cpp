#include "vulkan_device.h"

#include <algorithm>

namespace cotan::gpu {

void check(VkResult result, const char *action) {
  if (result == VK_SUCCESS)
    return;
  const bool lacksMemory =
      result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY;
  fail(std::string("Vulkan could not ") + action + ": " +
           (lacksMemory                      ? "there is no memory left"
            : result == VK_ERROR_DEVICE_LOST ? "the device was lost"
                                             : "error " + std::to_string(result)),
       lacksMemory ? "use smaller arrays"
                   : "check the driver with vulkaninfo, and the kernels with -DCOTAN_CHECK_BOUNDS");
}

const VulkanApi &VulkanApi::get() {
  static const VulkanApi *const only = [] {
    const char *const driver = "a Vulkan driver, such as Debian's mesa-vulkan-drivers";
    PFN_vkGetInstanceProcAddr lookUp = nullptr;
    Library("libvulkan.so.1", driver).find(lookUp, "vkGetInstanceProcAddr");
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                        .pEngineName = "Cotan",
                                        .apiVersion = VK_API_VERSION_1_2};
    const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                    .pApplicationInfo = &application};
    VkInstance instance = VK_NULL_HANDLE;
    const VkResult result = reinterpret_cast<PFN_vkCreateInstance>(
        lookUp(nullptr, "vkCreateInstance"))(&info, nullptr, &instance);
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
      fail("Vulkan has no driver", std::string("install ") + driver);
    check(result, "start");
    auto api = std::make_unique<VulkanApi>();
#define COTAN_FIND(name) api->name = reinterpret_cast<PFN_vk##name>(lookUp(instance, "vk" #name));
    COTAN_VULKAN_FUNCTIONS(COTAN_FIND)
    uint32_t count = 0;
    if (api->EnumeratePhysicalDevices(instance, &count, nullptr) == VK_SUCCESS) {
      api->devices.resize(count);
      check(api->EnumeratePhysicalDevices(instance, &count, api->devices.data()), "list devices");
    }
    return api.release();
  }();
  return *only;
}

static uint32_t computeFamilyOf(VkPhysicalDevice physical) {
  const VulkanApi &vk = VulkanApi::get();
  uint32_t count = 0;
  vk.GetPhysicalDeviceQueueFamilyProperties(physical, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  vk.GetPhysicalDeviceQueueFamilyProperties(physical, &count, families.data());
  for (uint32_t i = 0; i < count; ++i)
    if (families[i].queueFlags & VK_QUEUE_COMPUTE_BIT)
      return i;
  fail("this Vulkan device has no queue for computing", "use another device");
}

static Limits limitsOf(const VkPhysicalDeviceLimits &most, bool hasDoubles) {
  // A shader reaches its bytes by signed offsets of 32 bits.
  return {std::min<int64_t>(most.maxStorageBufferRange, INT32_MAX) / 8 * 8,
          most.maxComputeSharedMemorySize,
          std::min(most.maxComputeWorkGroupInvocations, most.maxComputeWorkGroupSize[0]),
          std::min<int64_t>(most.maxComputeWorkGroupCount[0], INT32_MAX),
          int64_t{most.maxPerStageDescriptorStorageBuffers} - FirstArrayBinding,
          hasDoubles,
          true};
}

VulkanDevice::VulkanDevice(VkPhysicalDevice physical) : family(computeFamilyOf(physical)) {
  VkPhysicalDeviceProperties properties;
  vk.GetPhysicalDeviceProperties(physical, &properties);
  if (properties.apiVersion < VK_API_VERSION_1_2)
    fail("this Vulkan device is older than version 1.2", "update its driver");
  VkPhysicalDeviceShaderAtomicInt64Features atomics{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_INT64_FEATURES};
  VkPhysicalDeviceFeatures2 offered{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                    .pNext = &atomics};
  vk.GetPhysicalDeviceFeatures2(physical, &offered);
  if (!offered.features.shaderInt64)
    fail("this Vulkan device has no integers of 64 bits, which kernels index by",
         "use another device");
  hasWideAtomics = atomics.shaderBufferInt64Atomics;
  limits = limitsOf(properties.limits, offered.features.shaderFloat64);
  const VkPhysicalDeviceFeatures wanted{.robustBufferAccess = offered.features.robustBufferAccess,
                                        .shaderFloat64 = offered.features.shaderFloat64,
                                        .shaderInt64 = VK_TRUE};
  const float priority = 1;
  const VkDeviceQueueCreateInfo queues{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                       .queueFamilyIndex = family,
                                       .queueCount = 1,
                                       .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &atomics,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queues,
                                .pEnabledFeatures = &wanted};
  check(vk.CreateDevice(physical, &info, nullptr, &device), "open a device");
  vk.GetDeviceQueue(device, family, 0, &queue);
  vk.GetPhysicalDeviceMemoryProperties(physical, &memories);
}

VulkanBlock VulkanDevice::allocate(int64_t bytes, bool isForHost) const {
  const VkBufferCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .size = static_cast<VkDeviceSize>(bytes),
      .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT |
               VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  VulkanBlock block{.bytes = bytes};
  if (vk.CreateBuffer(device, &info, nullptr, &block.buffer) != VK_SUCCESS)
    return {};
  VkMemoryRequirements needs;
  vk.GetBufferMemoryRequirements(device, block.buffer, &needs);
  constexpr VkMemoryPropertyFlags shared =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  const auto tryKind = [&](VkMemoryPropertyFlags flags) {
    for (uint32_t i = 0; i < memories.memoryTypeCount; ++i) {
      const VkMemoryAllocateInfo request{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr,
                                         needs.size, i};
      if ((needs.memoryTypeBits >> i & 1) &&
          (memories.memoryTypes[i].propertyFlags & flags) == flags &&
          vk.AllocateMemory(device, &request, nullptr, &block.memory) == VK_SUCCESS)
        return true;
    }
    return false;
  };
  if (!(isForHost ? tryKind(shared | VK_MEMORY_PROPERTY_HOST_CACHED_BIT) || tryKind(shared)
                  : tryKind(VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT))) {
    vk.DestroyBuffer(device, block.buffer, nullptr);
    return {};
  }
  check(vk.BindBufferMemory(device, block.buffer, block.memory, 0), "bind memory");
  if (void *mapped = nullptr; isForHost) {
    check(vk.MapMemory(device, block.memory, 0, VK_WHOLE_SIZE, 0, &mapped), "map memory");
    block.mapped = static_cast<char *>(mapped);
  }
  return block;
}

void VulkanDevice::free(const VulkanBlock &block) const {
  vk.DestroyBuffer(device, block.buffer, nullptr);
  vk.FreeMemory(device, block.memory, nullptr);
}

} // namespace cotan::gpu
