// What derivatives and tensor programs call to run their parallel loops on a GPU. As with
// <cotan/detail/kernel_abi.hpp>, whose version covers this too, a later release only adds to it.
#pragma once

#include <cotan/detail/kernel_abi.hpp>

extern "C" {

/// While it is 0, all memory is on the host, and only cotan_mirror_tape need be called.
extern int64_t cotan_mirror_count;

/// A loop is certain to be given the block, which is then mirrored even while nothing else is. Each
/// access by the host to a watched one is announced, so it has nothing worth copying before that.
constexpr int64_t cotan_tape_certain = 1, cotan_tape_watched = 2;
/// cotan_tape_alloc, for memory that a loop may use on a GPU.
void *cotan_mirror_tape(int64_t bytes, int64_t alignment, int64_t flags);
/// The same for a constant of a tensor program.
void cotan_mirror_constant(const void *address, int64_t bytes);

/// Comes before the host reads or writes any part of the block that `address` is in.
void cotan_mirror_touch(const void *address, int64_t writes);
/// These come before memmove and memset, which are left out unless the result is 0.
int64_t cotan_mirror_copy(void *to, const void *from, int64_t bytes);
int64_t cotan_mirror_fill(void *to, int64_t byte, int64_t bytes);

/// The packet of a loop has a pointer for each array, then one of these for each, then the number
/// of the first group, and then the loop's numbers. The runtime fills in those in the middle.
struct cotan_place {
  /// Of the pointer, from the start of its block.
  int64_t offset;
  int64_t address, bytes;
};

/// How a loop uses the heap, which holds the tapes that items allocate. Unless it has none, that is
/// its last array.
constexpr int64_t cotan_heap_none = 0, cotan_heap_read = 1, cotan_heap_scratch = 2,
                  cotan_heap_kept = 3;

struct cotan_heap_header {
  /// Counts units of 16 bytes, which is the size of this.
  uint32_t top;
  uint32_t is_full;
  uint32_t padding[2];
};

/// Runs `groups` groups of `items`. Bit k of `written` says that array k may change. Unless
/// `result_bytes` is 0, the first array is for that much from each group.
///
/// Returns those results, until the next call. If no array is a GPU's, it runs nothing, and returns
/// null.
const void *cotan_mirror_launch(const cotan_kernel *kernel, void *packet, int64_t groups,
                                int64_t items, int64_t written, int64_t result_bytes, int64_t heap);
}
