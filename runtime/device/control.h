// What a kernel on a GPU is given beside its arrays. The compiler and the runtime both follow it.
#pragma once

#include <cotan/detail/kernel_abi.hpp>

namespace cotan::gpu {

/// It comes before the packet.
struct Preamble {
  cotan_grid grid;
  /// With 1 or 2, the last dimension is in Control::bounds.
  int32_t boundCount;
  /// If not 0, the kernel only works out Control::dispatch, with at most this many groups.
  uint32_t planLimit;
  /// The runtime's number for the kernel.
  uint32_t kernel;
  /// 2, which the driver's compiler cannot know.
  uint32_t canaryTrips;
  /// Along each dimension, unless the grid has only one.
  uint32_t groups[3];
  uint32_t padding[11];
};
static_assert(sizeof(Preamble) == 128);

enum Fault : uint8_t { NoFault, OutOfBounds, Aborted, LoopsTruncated, StrayPointer };

/// The first that has happened since the last wait.
struct Report {
  uint32_t fault, kernel;
  int64_t index, extent;
};

constexpr uint32_t lockCount = 1024;

/// Each device has one. Launches are ordered, so they take turns.
struct Control {
  Report report;
  int32_t bounds[2];
  uint32_t dispatch[4];
  /// For atomics on 64 bits, where the device has none.
  uint32_t locks[lockCount];
};

/// The bindings of a shader.
enum Binding : uint8_t { ArgumentBinding, ControlBinding, FirstArrayBinding };

/// The entry point of a shader and of a PTX module.
constexpr const char *entryName = "main", *ptxEntryName = "cotan_kernel";
/// The runtime puts the size of a group in its place.
constexpr const char *ptxGroupSize = ".maxntid 1024";

} // namespace cotan::gpu
