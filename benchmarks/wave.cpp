// The solver of the demo: a time loop around a parallel stencil, which needs a tape.
#include "../examples/wave/solver.hpp"
#include "harness.hpp"

namespace {

void wave(benchmark::State &state) {
  constexpr size_t side = 144;
  const Experiment experiment = measure(uniform<double>(side * side, 0.24, 0.26, 1), side, 8);
  time_objective<misfit>(state, experiment, std::vector<double>(side * side, background));
}
REGISTER("wave", wave);

} // namespace
