// The work of problems.hpp as portable kernels, on the CPU.
#include "problems.hpp"

#include <cotan/autodiff.hpp>
#include <cotan/kernel.hpp>

namespace {

using cotan::Array, cotan::Item, cotan::Range, cotan::View;

void saxpy(Item<1> it, View<float> z, float a, View<const float> x, View<const float> y) {
  z(it.global(0)) = a * x(it.global(0)) + y(it.global(0));
}

void findEnergies(const Array<double> &x, Array<double> &energies) {
  const auto kernel = [](Item<1> it, View<const double> x, View<double> energies) {
    energies(it.global(0)) = pair_energy(x.data(), static_cast<int>(energies.size()), it.global(0));
  };
  launch(x.device(), Range(energies.size()), kernel, x, energies);
}

void findAreas(const Array<double> &heights, Array<double> &areas) {
  const auto kernel = [](Item<2> it, View<const double> heights, View<double> areas) {
    areas(it.global(0) * (grid_side - 1) + it.global(1)) =
        cell_area(heights.data(), grid_side, it.global(0), it.global(1));
  };
  launch(heights.device(), Range(grid_side - 1, grid_side - 1), kernel, heights, areas);
}

template <auto Find>
void timeBoth(const std::string &name, cotan::Device device, int inputs, int outputs) {
  Array<double> x(device, scattered<double>(inputs)), dx(device, inputs);
  Array<double> y(device, outputs), dy(device, outputs);
  const Array<double> ones(device, std::vector<double>(outputs, 1));
  report(name.c_str(), "Cotan", 100, [&] { Find(x, y); }, [&] { return y.to_host(); });
  const auto differentiate = [&] {
    dy.copy_from(ones);
    cotan::reverse(*Find, cotan::dup(x, dx), cotan::dup(y, dy));
  };
  report((name + " with gradient").c_str(), "Cotan", 100, differentiate,
         [&] { return dx.to_host(); });
}

} // namespace

int main() {
  const cotan::Device cpu("cpu");
  Array<float> x(cpu, scattered<float>(saxpy_size)), z(cpu, saxpy_size);
  const auto run = [&] { launch(cpu, Range(saxpy_size), saxpy, z, 2, x, x); };
  run();
  std::puts("start-up\tCotan\t0");
  std::fflush(stdout);
  report("saxpy", "Cotan", 300, run, [&] { return z.to_host(); });
  timeBoth<findEnergies>("pairs", cpu, 3 * pair_count, pair_count);
  timeBoth<findAreas>("surface", cpu, grid_side * grid_side, (grid_side - 1) * (grid_side - 1));
}
