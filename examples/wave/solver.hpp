// Sound in a square of varying material, with speakers and microphones on a ring. This is ordinary
// C++ with OpenMP: nothing in it knows of derivatives.
#pragma once

#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

struct Experiment {
  int side, steps;
  std::vector<int> speakers, microphones;
  /// What a speaker emits at each step.
  std::vector<double> pulse;
  /// Below 1 near the edges, which absorb.
  std::vector<double> damping;
  /// By speaker, step and microphone.
  std::vector<double> recordings;
};

/// Overwrites the pressure of the step before with that of the step after. `material` is the
/// squared speed of sound, in cells per step.
inline void advance(const double *material, const double *damping, const double *now, double *other,
                    int side) {
#pragma omp parallel for
  for (int row = 1; row < side - 1; ++row)
    for (int column = 1; column < side - 1; ++column) {
      const int at = row * side + column;
      const double curvature =
          now[at - 1] + now[at + 1] + now[at - side] + now[at + side] - 4 * now[at];
      other[at] = damping[at] * (2 * now[at] - damping[at] * other[at] + material[at] * curvature);
    }
}

/// Fires each speaker in turn, and calls `hear(sample, pressure)` for all that the microphones get.
template <class Listener>
void simulate(const Experiment &experiment, const double *material, Listener hear) {
  const int side = experiment.side;
  const size_t cells = experiment.damping.size();
  size_t sample = 0;
  for (const int speaker : experiment.speakers) {
    std::vector<double> now(cells), other(cells);
    for (int step = 0; step < experiment.steps; ++step) {
      advance(material, experiment.damping.data(), now.data(), other.data(), side);
      std::swap(now, other);
      now[speaker] += experiment.pulse[step];
      for (const int microphone : experiment.microphones)
        hear(sample++, now[microphone]);
    }
  }
}

/// How far the sound in `material` is from the recordings.
inline double misfit(const Experiment &experiment, const double *material) {
  double sum = 0;
  simulate(experiment, material, [&](size_t sample, double pressure) {
    const double error = pressure - experiment.recordings[sample];
    sum += 0.5 * error * error;
  });
  return sum;
}

constexpr double background = 0.25;
/// The radius of the ring, as a fraction of the side.
constexpr double ring = 0.38;

inline std::vector<int> points_on_ring(int side, int count) {
  std::vector<int> cells(count);
  for (int k = 0; k < count; ++k) {
    const double angle = 2 * std::numbers::pi * (k + 0.5) / count;
    cells[k] = static_cast<int>(side * (0.5 + ring * std::sin(angle))) * side +
               static_cast<int>(side * (0.5 + ring * std::cos(angle)));
  }
  return cells;
}

/// Sets up an experiment on `material`, and records it.
inline Experiment measure(const std::vector<double> &material, int side, int speakers) {
  Experiment experiment{
      side, 2 * side + 30, points_on_ring(side, speakers), points_on_ring(side, 64), {}, {}, {}};
  for (int step = 0; step < experiment.steps; ++step) {
    const double phase = std::numbers::pi * (step - 30) / 26.0;
    experiment.pulse.push_back((1 - 2 * phase * phase) * std::exp(-phase * phase));
  }
  for (int row = 0; row < side; ++row)
    for (int column = 0; column < side; ++column) {
      const double edge =
          std::fmin(std::fmin(row, side - 1 - row), std::fmin(column, side - 1 - column));
      const double depth = std::fmax(0, 1 - edge / (0.1 * side));
      experiment.damping.push_back(1 - 0.15 * depth * depth);
    }
  std::vector<double> heard;
  simulate(experiment, material.data(),
           [&](size_t, double pressure) { heard.push_back(pressure); });
  experiment.recordings = heard;
  return experiment;
}
