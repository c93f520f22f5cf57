// Vulkan. Each call is submitted at once, from the next of a ring of command buffers, and starts
// with a barrier against all that came before.
#include "vulkan_device.h"

#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <map>

namespace cotan::gpu {
namespace {

constexpr int64_t slotCount = 32, argumentBytes = 4096, mostGarbageBytes = int64_t{256} << 20;
constexpr uint32_t mostBindings = FirstArrayBinding + cotan_most_arrays;
static_assert(sizeof(Preamble) + cotan_most_packet_bytes <= argumentBytes);

/// What one submission needs until it has finished.
struct Slot {
  VkCommandBuffer commands = VK_NULL_HANDLE;
  VkFence fence = VK_NULL_HANDLE;
  VkDescriptorPool descriptors = VK_NULL_HANDLE;
  bool isPending = false;
  std::vector<VulkanBlock> garbage;
};

struct Pipeline {
  VkDescriptorSetLayout bindings = VK_NULL_HANDLE;
  VkPipelineLayout layout = VK_NULL_HANDLE;
  VkPipeline pipeline = VK_NULL_HANDLE;
};

void emitBarrier(VkCommandBuffer commands, VkPipelineStageFlags stage, VkAccessFlags access) {
  const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                                VK_ACCESS_MEMORY_WRITE_BIT, access};
  VulkanApi::get().CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, stage, 0, 1,
                                      &barrier, 0, nullptr, 0, nullptr);
}

class Vulkan final : public Backend {
public:
  explicit Vulkan(VkPhysicalDevice physical)
      : gpu(physical), arguments(staging(slotCount * argumentBytes)) {
    limits = gpu.limits;
    const VkCommandPoolCreateInfo info{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                       VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, gpu.family};
    VkCommandPool pool = VK_NULL_HANDLE;
    check(vk.CreateCommandPool(gpu.device, &info, nullptr, &pool), "make a pool of commands");
    for (Slot &slot : slots)
      prepare(slot, pool);
    // The driver's threads must be idle before its own destructors run.
    on_exit(
        [](int, void *device) { VulkanApi::get().DeviceWaitIdle(static_cast<VkDevice>(device)); },
        gpu.device);
  }

  Buffer allocate(int64_t bytes) override {
    const VulkanBlock block = allocateOrDrain(bytes, /*isForHost=*/false);
    if (!block.buffer)
      return 0;
    blocks[++lastBuffer] = block;
    return lastBuffer;
  }

  void release(Buffer buffer) override { discard(blocks.extract(buffer).mapped()); }

  void zero(Buffer buffer, int64_t bytes) override {
    vk.CmdFillBuffer(begin(), blocks.at(buffer).buffer, 0, bytes, 0);
    submit();
  }

  void upload(Buffer to, const void *from, int64_t bytes) override {
    const VulkanBlock block = staging(bytes);
    std::memcpy(block.mapped, from, bytes);
    beginCopy(blocks.at(to), 0, block, 0, bytes);
    submit();
    discard(block);
  }

  void download(void *to, Buffer from, int64_t bytes) override {
    const VulkanBlock block = staging(bytes);
    emitBarrier(beginCopy(block, 0, blocks.at(from), 0, bytes), VK_PIPELINE_STAGE_HOST_BIT,
                VK_ACCESS_HOST_READ_BIT);
    submit();
    drain();
    std::memcpy(to, block.mapped, bytes);
    gpu.free(block);
  }

  void copy(Buffer to, int64_t offset, Buffer from, int64_t start, int64_t bytes) override {
    beginCopy(blocks.at(to), offset, blocks.at(from), start, bytes);
    submit();
  }

  const cotan_code &codeOf(const cotan_kernel &kernel) const override {
    return gpu.hasWideAtomics ? kernel.spirv_with_wide_atomics : kernel.spirv;
  }

  void run(const Launch &launch) override {
    const Pipeline &pipeline = pipelineFor(launch);
    VkCommandBuffer commands = begin();
    VkDescriptorSet set = bind(launch, pipeline);
    vk.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.pipeline);
    vk.CmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.layout, 0, 1, &set,
                             0, nullptr);
    if (launch.groups > 0)
      vk.CmdDispatch(commands, launch.groups, 1, 1);
    else
      vk.CmdDispatchIndirect(commands, blocks.at(launch.buffers[0]).buffer,
                             offsetof(Control, dispatch));
    submit();
  }

private:
  void prepare(Slot &slot, VkCommandPool pool) {
    const VkCommandBufferAllocateInfo commands{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                               nullptr, pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    check(vk.AllocateCommandBuffers(gpu.device, &commands, &slot.commands), "make commands");
    const VkFenceCreateInfo fence{.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    check(vk.CreateFence(gpu.device, &fence, nullptr, &slot.fence), "make a fence");
    const VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, mostBindings};
    const VkDescriptorPoolCreateInfo descriptors{
        VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, 1, &size};
    check(vk.CreateDescriptorPool(gpu.device, &descriptors, nullptr, &slot.descriptors),
          "make descriptors");
  }

  void finish(Slot &slot) {
    if (slot.isPending) {
      check(vk.WaitForFences(gpu.device, 1, &slot.fence, VK_TRUE, UINT64_MAX), "finish its work");
      check(vk.ResetFences(gpu.device, 1, &slot.fence), "reset a fence");
      slot.isPending = false;
    }
    for (const VulkanBlock &block : slot.garbage) {
      garbageBytes -= block.bytes;
      gpu.free(block);
    }
    slot.garbage.clear();
  }

  /// The oldest first, since a block waits in the slot that was the last when it was discarded.
  void drain() {
    for (int64_t i = 1; i <= slotCount; ++i)
      finish(slots[(last + i) % slotCount]);
  }

  void discard(const VulkanBlock &block) {
    slots[last].garbage.push_back(block);
    garbageBytes += block.bytes;
    if (garbageBytes > mostGarbageBytes || !slots[last].isPending)
      drain();
  }

  VulkanBlock allocateOrDrain(int64_t bytes, bool isForHost) {
    if (const VulkanBlock block = gpu.allocate(bytes, isForHost); block.buffer)
      return block;
    drain();
    return gpu.allocate(bytes, isForHost);
  }

  VulkanBlock staging(int64_t bytes) {
    const VulkanBlock block = allocateOrDrain(bytes, /*isForHost=*/true);
    check(block.buffer ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY, "stage a copy");
    return block;
  }

  VkCommandBuffer begin() {
    last = (last + 1) % slotCount;
    Slot &slot = slots[last];
    finish(slot);
    const VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                        .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    check(vk.BeginCommandBuffer(slot.commands, &info), "record commands");
    emitBarrier(slot.commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT);
    return slot.commands;
  }

  VkCommandBuffer beginCopy(const VulkanBlock &to, int64_t offset, const VulkanBlock &from,
                            int64_t start, int64_t bytes) {
    const VkBufferCopy region{static_cast<VkDeviceSize>(start), static_cast<VkDeviceSize>(offset),
                              static_cast<VkDeviceSize>(bytes)};
    VkCommandBuffer commands = begin();
    vk.CmdCopyBuffer(commands, from.buffer, to.buffer, 1, &region);
    return commands;
  }

  void submit() {
    Slot &slot = slots[last];
    check(vk.EndCommandBuffer(slot.commands), "record commands");
    const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                            .commandBufferCount = 1,
                            .pCommandBuffers = &slot.commands};
    check(vk.QueueSubmit(gpu.queue, 1, &info, slot.fence), "submit commands");
    slot.isPending = true;
  }

  VkDescriptorSet bind(const Launch &launch, const Pipeline &pipeline) {
    const VkDeviceSize offset = last * argumentBytes;
    std::memcpy(arguments.mapped + offset, launch.arguments.data(), launch.arguments.size());
    VkDescriptorPool pool = slots[last].descriptors;
    check(vk.ResetDescriptorPool(gpu.device, pool, 0), "reuse descriptors");
    const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
                                           pool, 1, &pipeline.bindings};
    VkDescriptorSet set = VK_NULL_HANDLE;
    check(vk.AllocateDescriptorSets(gpu.device, &info, &set), "make descriptors");
    VkDescriptorBufferInfo buffers[mostBindings] = {{arguments.buffer, offset, argumentBytes}};
    VkWriteDescriptorSet writes[mostBindings];
    const uint32_t count = ControlBinding + launch.buffers.size();
    for (uint32_t i = 0; i < count; ++i) {
      if (i != ArgumentBinding)
        buffers[i] = {blocks.at(launch.buffers[i - ControlBinding]).buffer, 0, VK_WHOLE_SIZE};
      writes[i] = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                   .dstSet = set,
                   .dstBinding = i,
                   .descriptorCount = 1,
                   .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                   .pBufferInfo = &buffers[i]};
    }
    vk.UpdateDescriptorSets(gpu.device, count, writes, 0, nullptr);
    return set;
  }

  Pipeline layOut(uint32_t count) {
    VkDescriptorSetLayoutBinding bindings[mostBindings];
    for (uint32_t i = 0; i < count; ++i)
      bindings[i] = {i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT, nullptr};
    Pipeline made;
    const VkDescriptorSetLayoutCreateInfo set{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                              nullptr, 0, count, bindings};
    check(vk.CreateDescriptorSetLayout(gpu.device, &set, nullptr, &made.bindings), "bind arrays");
    const VkPipelineLayoutCreateInfo layout{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                            .setLayoutCount = 1,
                                            .pSetLayouts = &made.bindings};
    check(vk.CreatePipelineLayout(gpu.device, &layout, nullptr, &made.layout), "bind arrays");
    return made;
  }

  const Pipeline &pipelineFor(const Launch &launch) {
    Pipeline &known = pipelines[{launch.kernel.digest, launch.groupItems}];
    if (known.pipeline)
      return known;
    const std::vector<uint32_t> words = shaderFor(codeOf(launch.kernel), launch.groupItems);
    checkCapabilities(launch.kernel, words, limits);
    known = layOut(ControlBinding + launch.buffers.size());
    const VkShaderModuleCreateInfo code{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                        4 * words.size(), words.data()};
    VkShaderModule module = VK_NULL_HANDLE;
    check(vk.CreateShaderModule(gpu.device, &code, nullptr, &module), "load a kernel");
    const VkComputePipelineCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = module,
                  .pName = entryName},
        .layout = known.layout};
    const VkResult result =
        vk.CreateComputePipelines(gpu.device, VK_NULL_HANDLE, 1, &info, nullptr, &known.pipeline);
    vk.DestroyShaderModule(gpu.device, module, nullptr);
    check(result, "compile a kernel");
    return known;
  }

  const VulkanApi &vk = VulkanApi::get();
  VulkanDevice gpu;
  Slot slots[slotCount];
  int64_t last = 0, garbageBytes = 0;
  VulkanBlock arguments;
  Buffer lastBuffer = 0;
  std::map<Buffer, VulkanBlock> blocks;
  std::map<std::pair<uint64_t, int64_t>, Pipeline> pipelines;
};

std::vector<Offer> offers() {
  std::vector<Offer> found;
  for (VkPhysicalDevice device : VulkanApi::get().devices) {
    VkPhysicalDeviceProperties properties;
    VulkanApi::get().GetPhysicalDeviceProperties(device, &properties);
    const VkPhysicalDeviceType type = properties.deviceType;
    found.push_back({properties.deviceName, type == VK_PHYSICAL_DEVICE_TYPE_CPU            ? 0
                                            : type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ? 2
                                                                                           : 1});
  }
  return found;
}

} // namespace

const Driver vulkan{"vulkan", offers, [](size_t index) -> std::unique_ptr<Backend> {
                      return std::make_unique<Vulkan>(VulkanApi::get().devices[index]);
                    }};

} // namespace cotan::gpu
