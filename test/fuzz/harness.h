// What random programs use, and the check of their derivatives.
#pragma once

#include "../programs/check.h"

#include <algorithm>
#include <list>
#include <map>
#include <memory>
#include <numeric>

constexpr int longest = 40;
/// Each is below the size that is being checked.
inline int links[longest + 8];

inline double square(double x) { return x * x; }
inline double bounded(double x) { return 2 * x / (2 + x * x); }
inline double first(double t, const double *y, int) { return t * y[0]; }

inline double weighted(const double *x, int n) {
  double sum = 0;
  for (int i = 0; i < n; ++i)
    sum += x[i] * (1 + i % 3);
  return sum / n;
}

struct Record {
  int tag;
  double weight, pair[2];
  const double *data;
};

[[gnu::noinline]] inline Record turned(Record record) {
  return {record.tag + 1, record.pair[1], {record.weight, record.pair[0]}, record.data};
}

struct Block {
  explicit Block(int n) : data(static_cast<double *>(std::malloc(n * sizeof(double)))) {}
  Block(const Block &) = delete;
  Block &operator=(const Block &) = delete;
  ~Block() { std::free(data); }
  double *data;
};

struct Modes {
  double (*primal)(double *, int);
  double (*reverse)(double *, double *, int);
  std::pair<double, double> (*forward)(double *, double *, int);
};

inline int compared = 0, skipped = 0;

inline void checkAt(const Modes &modes, const char *name, int n) {
  for (int i = 0; i < longest + 8; ++i)
    links[i] = (i * 5 + i / 3) % n;
  const auto x = spread<double>(n, 0.2, 1.2, n), weights = spread<double>(n, -0.5, 0.5, 2),
             direction = spread<double>(n, -1, 1, 3);
  const auto objective = [&](double distance) {
    auto moved = x;
    for (int i = 0; i < n; ++i)
      moved[i] += distance * direction[i];
    const double value = modes.primal(moved.data(), n);
    return value + dot(weights, moved);
  };
  auto after = x, gradient = weights, tangents = direction;
  const double value = modes.reverse(after.data(), gradient.data(), n), plain = objective(0);
  const double slope = dot(gradient, direction), step = 1e-6;
  const double left = (plain - objective(-step)) / step, right = (objective(step) - plain) / step;
  // At a kink, or in chaos, even the rounding of the primal decides its result.
  if (is_finite(left + right) && std::fabs(left - right) > 1e-3 * (1 + std::fabs(left))) {
    ++skipped;
    return;
  }
  ++compared;
  expect(name, "the primal of reverse mode", value + dot(weights, after), plain, 1e-9);
  expect(name, "reverse mode", slope, (left + right) / 2, 1e-6 + std::fabs(left - right));
  after = x;
  const auto [same, tangent] = modes.forward(after.data(), tangents.data(), n);
  expect(name, "the primal of forward mode", same + dot(weights, after), plain, 1e-9);
  expect(name, "forward mode", tangent + dot(weights, tangents), slope, 1e-8);
}

template <auto F>
void check(int seed) {
  const Modes modes{
      F,
      [](double *x, double *dx, int n) { return cotan::reverse(*F, cotan::dup(x, dx), n).value; },
      [](double *x, double *dx, int n) {
        const auto [value, tangent] = cotan::forward(*F, cotan::dup(x, dx), n);
        return std::pair(value, tangent);
      }};
  for (const int n : {1, 6, 21}) {
    char name[64];
    std::snprintf(name, sizeof name, "seed %d, size %d", seed, n);
    checkAt(modes, name, n);
    std::fflush(stdout);
  }
}

inline int finish() {
  std::printf("compared %d, skipped %d\n", compared, skipped);
  return failures != 0;
}
