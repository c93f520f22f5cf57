// What stands between a launch and its items. The compiler binds the first five parameters of each.
#include "runtime/device/control.h"

using namespace cotan::gpu;

extern "C" {

uint32_t cotan_gpu_group() noexcept, cotan_gpu_groups() noexcept;
void cotan_gpu_fault(uint32_t fault) noexcept;

void cotan_cpu_main(cotan_items items, int64_t rank, int64_t size0, int64_t size1, int64_t size2,
                    const void *packet, const cotan_grid *grid, const cotan_box *box) noexcept {
  const bool has0 = rank > 2, has1 = rank > 1;
  items(packet, has0 ? box->low[0] : 0, has1 ? box->low[1] : 0, box->low[2],
        has0 ? box->high[0] : 1, has1 ? box->high[1] : 1, box->high[2], rank == 1 ? grid->begin : 0,
        0, 0, has0 ? grid->extent[0] : 1, has1 ? grid->extent[1] : 1, grid->extent[2],
        size0 ? size0 : grid->group[0], size1 ? size1 : grid->group[1],
        size2 ? size2 : grid->group[2]);
}

/// Some drivers give all loops of an item one allowance of iterations, and then run each once.
static void checkLoops(const Preamble &in) {
  uint32_t state = 0;
  for (uint32_t i = 0; i < in.canaryTrips; ++i)
    state = 3 * state + 1;
  if (state != 4)
    cotan_gpu_fault(LoopsTruncated);
}

/// Each group of the hardware takes every so many groups of the range.
void cotan_gpu_main(cotan_items items, int64_t rank, int64_t size0, int64_t size1, int64_t size2,
                    const Preamble *in, Control *control) noexcept {
  const cotan_grid &grid = in->grid;
  size0 = size0 ? size0 : grid.group[0];
  size1 = size1 ? size1 : grid.group[1];
  size2 = size2 ? size2 : grid.group[2];
  int64_t begin = rank == 1 ? grid.begin : 0, extent = grid.extent[2];
  const uint32_t along1 = rank > 1 ? in->groups[1] : 1, along2 = in->groups[2];
  uint32_t groups = (rank > 2 ? in->groups[0] : 1) * along1 * along2;
  if (rank == 1 && in->boundCount != 0) {
    begin = in->boundCount == 2 ? control->bounds[0] : 0;
    extent = control->bounds[in->boundCount - 1] - begin;
    groups = extent > 0 ? static_cast<uint32_t>(extent - 1) / static_cast<uint32_t>(size2) + 1 : 0;
    if (in->planLimit != 0) {
      control->dispatch[0] = groups < in->planLimit ? groups : in->planLimit;
      control->dispatch[1] = control->dispatch[2] = 1;
      groups = 0;
    }
  }
  // A counted loop would start with a division of 64 bits.
  for (uint64_t next = cotan_gpu_group(); next < groups; next += cotan_gpu_groups()) {
    const auto group = static_cast<uint32_t>(next);
    const uint32_t row = rank > 1 ? group / along2 : 0, plane = rank > 2 ? row / along1 : 0;
    items(in + 1, plane, row - plane * along1, group - row * along2, 0, 0, 0, begin, 0, 0,
          rank > 2 ? grid.extent[0] : 1, rank > 1 ? grid.extent[1] : 1, extent, size0, size1,
          size2);
  }
  checkLoops(*in);
}
}
