// What <cotan/kernel.hpp>, the compiler and the runtime agree on. Nothing here is for users.
//
// Object files hold these structures and call these functions, so a later release only adds to
// them.
#pragma once

#include <cstdint>

extern "C" {

/// Goes up with each addition to this file. An older runtime refuses a newer kernel.
constexpr std::int64_t cotan_kernel_version = 1;
constexpr std::int64_t cotan_most_group_items = 1024, cotan_most_arrays = 30,
                       cotan_most_packet_bytes = 3840;

/// The items of a launch, always in three dimensions, of which the first may have only one.
struct cotan_grid {
  /// The global index of the first item along the last dimension.
  std::int64_t begin;
  std::int64_t extent[3], group[3];
};

/// A part of a grid, made of whole groups unless it ends with the grid.
struct cotan_box {
  std::int64_t low[3], high[3];
};

struct cotan_code {
  /// If `bytes` is 0, this is the text that says why the kernel cannot run on such a device.
  const char *data;
  std::int64_t bytes;
};

/// The compiler makes one for each kernel. Its arguments come in a packet, which starts with the
/// address of each array.
struct cotan_kernel {
  std::int64_t version;
  void (*run_on_cpu)(const void *packet, const cotan_grid *grid, const cotan_box *box);
  /// The fewest items that are worth threads.
  std::int64_t fewest_shared;
  /// Its name, and the place of a launch.
  const char *name;
  std::int64_t arrays, packet_bytes, local_bytes;
  /// The second is for devices with atomics on 64 bits, and may be the same as the first.
  cotan_code spirv, spirv_with_wide_atomics, ptx;
  /// Of those, and of the number of arrays. Another kernel may later have the same address.
  std::uint64_t digest;
};

// Devices are numbered from 1 as they are opened, and 0 is the CPU. All of these throw
// cotan::device_error.

/// The best device if `name` is null.
std::int64_t cotan_device_open(const char *name);
/// These texts last as long as the process.
const char *cotan_device_name(std::int64_t device);
const char *cotan_device_description(std::int64_t device);
/// The name of one of the devices that can be opened; null if there are no more than `index`.
const char *cotan_device_listed(std::int64_t index);
void cotan_device_synchronize(std::int64_t device);

/// Filled with zeros. On a GPU the address only stands for the array, except in a derivative.
void *cotan_array_allocate(std::int64_t bytes, std::int64_t device);
void cotan_array_release(void *array) noexcept;
// For all of an array on a GPU.
void cotan_array_zero(void *array);
void cotan_array_upload(void *array, const void *from);
void cotan_array_download(const void *array, void *to);
void cotan_array_copy(void *array, const void *other);

/// `bounds` is an array of `bound_count` ints that stand for the last dimension: none, its end, or
/// its beginning and its end.
void cotan_kernel_enqueue(std::int64_t device, const cotan_kernel *kernel, const void *packet,
                          const cotan_grid *grid, const int *bounds, std::int64_t bound_count);
/// Runs all of `grid` on the threads of the CPU.
void cotan_kernel_share(const cotan_kernel *kernel, const void *packet, const cotan_grid *grid);

/// Throws cotan::device_error. `format` takes the numbers as %ld.
[[noreturn]] void cotan_kernel_misuse(const char *format, std::int64_t first, std::int64_t second);

// For kernels. The compiler replaces the calls that matter.

[[clang::convergent]] void cotan_kernel_barrier() noexcept;
/// Calls with the same `key`, other than 0, give the same memory.
[[clang::convergent]] void *cotan_kernel_local(std::int64_t bytes, std::int64_t key) noexcept;
/// Ends the program on the CPU. On a GPU it returns, and the next wait throws.
void cotan_kernel_out_of_bounds(std::int64_t index, std::int64_t extent) noexcept;

/// True in the copies of functions that are differentiated.
inline bool cotan_is_differentiated() noexcept { return false; }

/// One item takes the packet and five triples: its global, group and local indices, the extents and
/// the size of a group. A call stands for a loop over the items of a box, and in place of the first
/// three triples gives the box's low and high corners, and the grid's begin, whether to use
/// threads, and 0. On a GPU the box is one group, and the low corner is its index.
using cotan_items = void (*)(const void *, std::int64_t, std::int64_t, std::int64_t, std::int64_t,
                             std::int64_t, std::int64_t, std::int64_t, std::int64_t, std::int64_t,
                             std::int64_t, std::int64_t, std::int64_t, std::int64_t, std::int64_t,
                             std::int64_t) noexcept;

/// The plugin replaces each call by stores to the first two. `item` takes `function` and then what
/// cotan_items does. A size of a group is 0 if it is not a constant.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
void __cotan_kernel(const cotan_kernel **kernel, cotan_items *items, void *item, void *function,
                    std::int64_t rank, std::int64_t group0, std::int64_t group1,
                    std::int64_t group2, std::int64_t arrays, std::int64_t packet_bytes) noexcept;
}
