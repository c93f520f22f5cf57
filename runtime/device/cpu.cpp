// Kernels on the CPU. The compiler has made their loops; this shares those among threads.
#include "../abi.h"

#include <cotan/detail/kernel_abi.hpp>

#include <omp.h>

#include <algorithm>
#include <cstdio>

/// Each thread gets whole groups along the first dimension that has enough, or else the longest.
void cotan_kernel_share(const cotan_kernel *kernel, const void *packet, const cotan_grid *grid) {
  constexpr int64_t evenShare = 8;
  const auto groupsAlong = [&](int i) { return (grid->extent[i] - 1) / grid->group[i] + 1; };
  const int64_t most = omp_get_max_threads();
  int cut = 0;
  for (int i = 1; i < 3; ++i)
    if (groupsAlong(cut) < evenShare * most && groupsAlong(i) > groupsAlong(cut))
      cut = i;
  const int64_t groups = groupsAlong(cut);
  const auto run = [&](int64_t thread, int64_t threads) {
    const auto start = [&](int64_t part) {
      const int64_t first = groups / threads * part + std::min(part, groups % threads);
      return std::min(first * grid->group[cut], grid->extent[cut]);
    };
    cotan_box box{{0, 0, 0}, {grid->extent[0], grid->extent[1], grid->extent[2]}};
    box.low[cut] = start(thread);
    box.high[cut] = start(thread + 1);
    kernel->run_on_cpu(packet, grid, &box);
  };
  if (most == 1 || groups == 1)
    return run(0, 1);
#pragma omp parallel
  run(omp_get_thread_num(), omp_get_num_threads());
}

[[noreturn]] static void failOutsideLaunch() {
  cotan_fail(
      "a barrier or local memory was used in a function that Cotan could not inline into its "
      "kernel. Define that function in the file of the launch, and call it directly.");
}

void cotan_kernel_barrier() noexcept { failOutsideLaunch(); }
void *cotan_kernel_local(int64_t, int64_t) noexcept { failOutsideLaunch(); }

void cotan_kernel_out_of_bounds(int64_t index, int64_t extent) noexcept {
  char text[160];
  std::snprintf(text, sizeof(text),
                "a kernel used the index %ld where the extent is %ld. A debugger shows the place.",
                index, extent);
  cotan_fail(text);
}
