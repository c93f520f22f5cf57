// Finds what is hidden inside a ring of microphones, by gradient descent through a wave solver.
//
// Usage: wave [PICTURE.png [ITERATIONS]]
#include "picture.hpp"
#include "solver.hpp"

#include <cotan/autodiff.hpp>

#include <omp.h>

#include <cstdio>
#include <cstdlib>

namespace {

using Map = std::vector<double>;
constexpr int side = 144, speakers = 8;
constexpr double contrast = 0.025;

/// The only line that asks for a derivative.
double misfit_and_gradient(const Experiment &experiment, const Map &material, Map &gradient) {
  gradient.assign(material.size(), 0);
  return cotan::reverse(misfit, experiment, cotan::dup(material.data(), gradient.data())).value;
}

/// Samples `f(x, y)` on the square from -0.5 to 0.5.
template <class F>
Map map_of(F f) {
  Map map;
  for (int row = 0; row < side; ++row)
    for (int column = 0; column < side; ++column)
      map.push_back(f((column + 0.5) / side - 0.5, (row + 0.5) / side - 0.5));
  return map;
}

double hidden_material(double x, double y) {
  const double radius = std::hypot(x, y);
  const bool in_arc = radius > 0.17 && radius < 0.26 && x < 0.75 * radius;
  const bool in_discs = std::hypot(x, y) < 0.07 || std::hypot(x - 0.23, y) < 0.04;
  return background + (in_arc ? contrast : in_discs ? -contrast : 0);
}

double distance(const Map &a, const Map &b) {
  double sum = 0;
  for (size_t i = 0; i < a.size(); ++i)
    sum += (a[i] - b[i]) * (a[i] - b[i]);
  return std::sqrt(sum);
}

bool agrees_with_differences(const Experiment &experiment, const Map &material) {
  constexpr double step = 1e-6;
  const Map direction =
      map_of([](double x, double y) { return std::cos(9 * x + 1) * std::cos(14 * y); });
  Map gradient, above = material, below = material;
  misfit_and_gradient(experiment, material, gradient);
  double slope = 0;
  for (size_t i = 0; i < material.size(); ++i) {
    slope += gradient[i] * direction[i];
    above[i] += step * direction[i];
    below[i] -= step * direction[i];
  }
  const double expected =
      (misfit(experiment, above.data()) - misfit(experiment, below.data())) / (2 * step);
  const double error = std::fabs(slope / expected - 1);
  std::printf(
      "Slope along one direction: %.8g by the gradient, %.8g by finite differences (off by %.0e)\n",
      slope, expected, error);
  return error < 1e-6;
}

/// The plugin leaves the primal as Clang compiles it.
void report_cost(const Experiment &experiment, const Map &material) {
  Map gradient;
  double primal = 1e9, both = 1e9;
  for (int run = 0; run < 7; ++run) {
    const double start = omp_get_wtime();
    [[maybe_unused]] const volatile double kept = misfit(experiment, material.data());
    const double middle = omp_get_wtime();
    misfit_and_gradient(experiment, material, gradient);
    primal = std::min(primal, middle - start);
    both = std::min(both, omp_get_wtime() - middle);
  }
  std::printf(
      "On %d thread(s): primal %.1f ms, primal and gradient %.1f ms, %.1f times as long\n\n",
      omp_get_max_threads(), 1e3 * primal, 1e3 * both, both / primal);
}

/// Gradient descent with momentum, inside the ring.
Map descend(const Experiment &experiment, Map material, const Map &truth, int iterations) {
  const Map unknown =
      map_of([](double x, double y) { return std::hypot(x, y) < ring - 0.04 ? 1 : 0; });
  const double first_error = distance(material, truth);
  Map gradient, velocity(material.size());
  double rate = 0;
  std::printf("iteration      misfit   error left in the map\n");
  for (int iteration = 0; iteration < iterations; ++iteration) {
    const double value = misfit_and_gradient(experiment, material, gradient);
    if (iteration % 10 == 0 || iteration + 1 == iterations) {
      std::printf("%9d  %10.3e   %3.0f%%\n", iteration, value,
                  100 * distance(material, truth) / first_error);
      std::fflush(stdout);
    }
    if (iteration == 0) {
      double steepest = 0;
      for (size_t i = 0; i < material.size(); ++i)
        steepest = std::max(steepest, std::fabs(unknown[i] * gradient[i]));
      rate = 0.4 * contrast / steepest;
    }
    for (size_t i = 0; i < material.size(); ++i) {
      velocity[i] = 0.9 * velocity[i] - rate * unknown[i] * gradient[i];
      material[i] += velocity[i];
    }
  }
  return material;
}

} // namespace

int main(int argc, char **argv) {
  const char *path = argc > 1 ? argv[1] : "wave.png";
  const long iterations = argc > 2 ? std::strtol(argv[2], nullptr, 10) : 100;
  if (iterations <= 0 || iterations > 1000000) {
    std::fprintf(stderr, "usage: %s [PICTURE.png [ITERATIONS]], with 1 to 1000000 iterations\n",
                 argv[0]);
    return 2;
  }
  const double began = omp_get_wtime();
  const Map truth = map_of(hidden_material), start(truth.size(), background);
  const Experiment experiment = measure(truth, side, speakers);
  std::printf("Recovering a %d x %d material map from %zu recorded samples\n", side, side,
              experiment.recordings.size());
  if (!agrees_with_differences(experiment, start)) {
    std::fprintf(stderr, "The gradient is wrong.\n");
    return 1;
  }
  report_cost(experiment, start);
  const Map result = descend(experiment, start, truth, static_cast<int>(iterations));
  if (!write_picture(path, {truth, start, result}, side, background, 1.2 * contrast)) {
    std::fprintf(stderr, "Cannot write %s.\n", path);
    return 1;
  }
  std::printf("\nWrote %s (truth, start, result) after %.0f s\n", path, omp_get_wtime() - began);
}
