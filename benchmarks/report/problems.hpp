// The work that kernels.cpp and adolc.cpp share. problems.py has the same for the peers in Python.
#pragma once

#include "../stopwatch.hpp"

#include <cmath>
#include <cstdio>
#include <vector>

constexpr int saxpy_size = 1 << 20, pair_count = 1000, grid_side = 512;

/// Evenly spread from 0 to 1, and easy to make again in any language.
template <class T>
std::vector<T> scattered(int count) {
  std::vector<T> values(count);
  for (int i = 0; i < count; ++i)
    values[i] = static_cast<T>(std::fmod(0.6180339887 * i * (i % 7 + 1), 1));
  return values;
}

/// The softened potential of point `i` among all, whose coordinates are three arrays in a row.
template <class T>
T pair_energy(const T *x, int count, long i) {
  using std::sqrt;
  const T *y = x + count, *z = y + count;
  T sum = 0;
  for (int j = 0; j < count; ++j) {
    const T dx = x[i] - x[j], dy = y[i] - y[j], dz = z[i] - z[j];
    sum += 1 / sqrt(dx * dx + dy * dy + dz * dz + 0.01);
  }
  return sum;
}

/// The area of a surface over one cell of a grid of heights.
template <class T>
T cell_area(const T *heights, int side, long row, long column) {
  using std::sqrt;
  const T *own = heights + row * side + column;
  const T across = own[1] - own[0], down = own[side] - own[0];
  return sqrt(1 + across * across + down * down);
}

/// As figures.py reads it. `results` gives the numbers that one run of `work` leaves.
template <class Work, class Results>
void report(const char *name, const char *tool, int repetitions, Work work, Results results) {
  work();
  double checksum = 0;
  for (const double value : results())
    checksum += std::fabs(value);
  const double seconds = fastest_of(repetitions, [&](bool) { return seconds_for(work); });
  std::printf("%s\t%s\t%g\t%g\n", name, tool, 1e3 * seconds, checksum);
}
