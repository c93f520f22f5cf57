// The gradients of problems.hpp by ADOL-C. Each replays a tape that was recorded before, in memory.
#include "problems.hpp"

#include <adolc/adolc.h>

template <class Objective>
static void timeGradient(const char *name, short tape, int count, Objective objective) {
  const std::vector<double> x = scattered<double>(count);
  constexpr unsigned room = 1 << 26;
  trace_on(tape, /*keepTaylors=*/0, room, room, room, room, /*skipFileCleanup=*/0);
  {
    std::vector<adouble> active(count);
    for (int i = 0; i < count; ++i)
      active[i] <<= x[i];
    double value = 0;
    objective(active.data()) >>= value;
  }
  trace_off();
  std::vector<double> dx(count);
  report(
      name, "ADOL-C", 3, [&] { gradient(tape, count, x.data(), dx.data()); }, [&] { return dx; });
}

int main() {
  timeGradient("pairs with gradient", 1, 3 * pair_count, [](const adouble *x) {
    adouble sum = 0;
    for (int i = 0; i < pair_count; ++i)
      sum += pair_energy(x, pair_count, i);
    return sum;
  });
  timeGradient("surface with gradient", 2, grid_side * grid_side, [](const adouble *heights) {
    adouble sum = 0;
    for (int row = 0; row + 1 < grid_side; ++row)
      for (int column = 0; column + 1 < grid_side; ++column)
        sum += cell_area(heights, grid_side, row, column);
    return sum;
  });
}
