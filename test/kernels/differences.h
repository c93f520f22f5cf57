// Checks derivatives of launches against central differences on the CPU.
#pragma once

#include "devices.h"

#include <cotan/autodiff.hpp>

using Numbers = Array<double>;

/// `f(x, a)` gives a number, and may overwrite `x`. Checks both modes against differences.
template <class F>
void verify(int line, Device device, int64_t n, F f) {
  const Device cpu("cpu");
  const vector<double> x =
      table<double>(n, [](int64_t i) { return std::sin(1.7 * double(i % 499)); });
  const vector<double> v = sample<double>(n, 3);
  const auto moved = [&](double by) {
    Numbers shifted(cpu, table<double>(n, [&](int64_t i) { return x[i] + by * v[i]; }));
    return f(shifted, 0.7 + 2 * by);
  };
  const double expected = (moved(1e-6) - moved(-1e-6)) / 2e-6;

  Numbers first(device, x), gradient(device, n);
  const auto back = reverse(f, dup(first, gradient), active(0.7));
  double pulled = 2 * std::get<0>(back.gradient);
  const vector<double> each = gradient.to_host();
  for (int64_t i = 0; i < n; ++i)
    pulled += each[i] * v[i];

  Numbers second(device, x), along(device, v), still(device, n);
  const auto pushed = forward(f, dup(second, along, still), dup(0.7, 2.0, 0.0));
  compare<double>(line, {pulled, pushed.tangent[0], pushed.tangent[1]}, {expected, expected, 0},
                  1e-5);
  compare<double>(line, {back.value, pushed.value}, {moved(0), moved(0)}, 1e-10);
  if (std::abs(expected) < 1e-3)
    report(line, "the derivative is too small to check");
}
#define CHECK(...) verify(__LINE__, device, __VA_ARGS__)

inline void addSquares(Item<1> it, View<const double> x, View<double> total) {
  const double sum = it.group_sum(x(it.global(0)) * x(it.global(0)));
  if (it.local(0) == 0)
    atomic_add(total(0), sum);
}

inline double norm(const Numbers &x) {
  Numbers total(x.device(), 1);
  launch(x.device(), Range(x.size()).group(48), addSquares, x, total);
  return total.to_host()[0];
}
