// Portable kernels, between the front end and their targets.
//
// The body of a kernel is a function for one item. A call to it that is marked cotan.launch stands
// for all items of a box; <cotan/detail/kernel_abi.hpp> gives the meaning of its operands.
#pragma once

#include "Dialect/Builder.h"

namespace cotan::items {

/// The values of cotan.launch. On a GPU the box is one group, and all its items make the call.
constexpr StringLiteral onCpu = "items", onGpu = "gpu-items";

/// Where each triple starts among the parameters, and among the operands of a call.
enum Parameter : uint8_t { Packet, Global = 1, Group = 4, Local = 7, Extent = 10, Size = 13 };
enum Operand : uint8_t { Low = 1, High = 4, Begin = 7, UsesThreads };

// Functions with no body.
constexpr StringLiteral barrier = "cotan_kernel_barrier";
/// ptr (i64 bytes, i64 key)
constexpr StringLiteral localMemory = "cotan_kernel_local";
constexpr StringLiteral outOfBounds = "cotan_kernel_out_of_bounds";
/// i32 (): on a GPU, whose launches have one dimension.
constexpr StringLiteral itemNumber = "cotan_gpu_item", groupNumber = "cotan_gpu_group",
                        groupCount = "cotan_gpu_groups";
/// void (i32 gpu::Fault)
constexpr StringLiteral fault = "cotan_gpu_fault";

/// On a function that had a call for the CPU: how many items are worth threads.
constexpr StringLiteral fewestShared = "cotan.fewest_shared";
/// On the module of a kernel for GPUs: what its packet holds.
constexpr StringLiteral arrays = "cotan.arrays", packetBytes = "cotan.packet_bytes";

// On loops, in a derivative or a tensor program.
/// The outermost loop of what is one launch on a GPU. Unless it is independent, it runs once.
constexpr StringLiteral launchLoop = "cotan.launch_loop";
/// The threads of a group may share it out. It carries only sums.
constexpr StringLiteral itemLoop = "cotan.item_loop";
/// What it is, as in "a sort", if that is better left to the host.
constexpr StringLiteral hostLoop = "cotan.host_loop";

/// On a request: it has code of cotan::Array.
constexpr StringLiteral usesArrays = "cotan.uses_arrays";
/// On a tensor program: all its loops are to run on a GPU.
constexpr StringLiteral forGpus = "cotan.for_gpus";

/// Attributes in LLVM IR of an item that has been made of a loop. The first is its number of
/// arrays, the bytes of its packet and the items of a group, with commas between them. Until its
/// descriptor is made, a global that points to the item stands for that.
constexpr StringLiteral loopShape = "cotan.loop_shape", loopName = "cotan.loop_name",
                        loopObstacle = "cotan.loop_obstacle";

} // namespace cotan::items
