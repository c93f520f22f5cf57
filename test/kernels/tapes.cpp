// Derivatives whose items keep tapes of their own, and whose arrays move between host and device.
// RUN: %each_device %cxx %s 2>&1 | FileCheck %s --check-prefix=ORDER
#include "differences.h"

/// As many steps as its value takes to settle, from none to dozens.
static void settle(Item<1> it, View<double> x, double a) {
  double value = x(it.global(0));
  while (value * value > 1e-4)
    value = value * (0.7 + a / 8) - value * value * value / 9;
  x(it.global(0)) = 30 * value + x(it.global(0));
}

/// Differences would see the jumps where the count changes, so this checks one mode by the other.
static void unevenLoops(Device device) {
  const auto loss = [](Numbers &x, double a) {
    launch(x.device(), Range(x.size()), settle, x, a);
    return norm(x);
  };
  // More than a fresh heap holds.
  constexpr int64_t n = 20'000;
  const vector<double> x = table<double>(n, [](int64_t i) { return std::sin(double(i)); });
  Numbers first(device, x), gradient(device, n);
  const double slope = std::get<0>(reverse(loss, dup(first, gradient), active(0.7)).gradient);
  Numbers second(Device("cpu"), x), along(Device("cpu"), x);
  double pulled = slope;
  const vector<double> each = gradient.to_host();
  for (int64_t i = 0; i < n; ++i)
    pulled += each[i] * x[i];
  SAME(vector{pulled}, {forward(loss, dup(second, along), dup(0.7, 1.0)).tangent}, 1e-9);
  SAME(first.to_host(), second.to_host(), 1e-12);
}

/// Each reads its whole row before it overwrites that, so it cannot be run again.
static double recurrences(Numbers &x, double a) {
  const auto kernel = [](Item<1> it, View<double> x, int64_t length, double a) {
    double *row = x.data() + it.global(0) * length, state = a;
    for (int64_t k = 0; k <= it.global(0) % length; ++k)
      row[k] = state = state / (1 + row[k] * row[k]) + a * row[k];
  };
  for (int pass = 0; pass < 2; ++pass)
    launch(x.device(), Range(x.size() / 50), kernel, x, 50, a);
  return norm(x);
}

static double products(Numbers &x, double a) {
  const Device device = x.device();
  Array<double, 2> square(device, 9, 9);
  Numbers flat(device, 81);
  const auto multiply = [](Item<2> it, View<const double> x, View<double, 2> square, double a) {
    double sum = 0;
    for (int64_t k = 0; k < square.extent(0); ++k)
      sum += x(9 * it.global(0) + k) * x(9 * k + it.global(1));
    square(it.global(0), it.global(1)) = a * sum;
  };
  const auto flatten = [](Item<3> it, View<const double, 2> square, View<double> flat) {
    const int64_t row = 3 * it.global(0) + it.global(1);
    flat(9 * row + it.global(2)) = square(row, it.global(2)) * square(0, 1);
  };
  launch(device, Range(9, 9), multiply, x, square, a);
  launch(device, Range(3, 3, 9), flatten, square, flat);
  return norm(flat);
}

static double scans(Numbers &x, double a) {
  const auto kernel = [](Item<1> it, View<double> x, double a) {
    double *from = it.local_memory<double, 16>().data(), *to = it.local_memory<double, 16>().data();
    const int64_t own = it.local(0);
    from[own] = x(it.global(0));
    it.barrier();
    for (int64_t step = 1; step < it.group_size(0); step *= 2, std::swap(from, to)) {
      to[own] = own < step ? from[own] : from[own] + a * from[own - step] * from[own];
      it.barrier();
    }
    x(it.global(0)) = from[own];
  };
  launch(x.device(), Range(x.size()).group(16), kernel, x, a / 4);
  return norm(x);
}

struct Weights {
  double each[3];
};
struct Body {
  int kind;
  double mass;
};

static double structs(Numbers &x, double a) {
  const Device device = x.device();
  const Numbers constant(device, sample<double>(x.size()));
  Array<Body> bodies(device, x.size());
  const auto fill = [](Item<1> it, View<const double> x, View<const double> constant,
                       View<Body> bodies, Weights weights) {
    const int kind = static_cast<int>(it.global(0) % 3);
    bodies(it.global(0)) = {kind, weights.each[kind] * (kind == 1 ? constant : x)(it.global(0))};
  };
  launch(device, Range(x.size()), fill, x, constant, bodies, Weights{{a, a * a, 2}});
  const Array<Body> copy = bodies;
  bodies.zero();
  const auto weigh = [](Item<1> it, View<const Body> copy, View<const Body> none, View<double> x) {
    x(it.global(0)) += copy(it.global(0)).mass * (1 + copy(it.global(0)).kind) + none(0).mass;
  };
  launch(device, Range(x.size()), weigh, copy, bodies, x);
  return norm(x);
}

static double travels(Numbers &x, double a) {
  vector<double> host = x.to_host();
  for (double &each : host)
    each *= each * a;
  Numbers here(Device("cpu"), host);
  const auto cube = [](Item<1> it, View<double> x) { x(it.global(0)) *= x(it.global(0)) + 1; };
  launch(here.device(), Range(here.size()), cube, here);
  x.copy_from(here);
  launch(x.device(), Range(x.size()), cube, x);
  return norm(x) + x.to_host()[1];
}

static double extremes(Numbers &x, double a) {
  Numbers most(x.device(), 1);
  const auto kernel = [](Item<1> it, View<const double> x, View<double> most, double a) {
    // ORDER: :[[@LINE+1]]:{{.*}} this kernel runs on one thread of the CPU
    atomic_max(most(0), a * x(it.global(0)));
  };
  launch(x.device(), Range(x.size()), kernel, x, most, a);
  return norm(most);
}

static void againstDifferences(Device device) {
  CHECK(50 * 700, recurrences);
  CHECK(81, products);
  CHECK(48, scans);
  CHECK(20, structs);
  CHECK(20, travels);
  CHECK(20, extremes);
}

template <class T>
static void narrowTypes(Device device) {
  const auto gather = [](const Array<T> &x, Array<T> &y, float a) {
    const auto kernel = [](Item<1> it, View<const T> x, View<T> y, T a) {
      y(it.global(0)) = a * x(it.global(0) % 3) * x(it.global(0) % 3);
    };
    launch(x.device(), Range(y.size()), kernel, x, y, a);
  };
  Array<T> x(device, vector<T>{1, 2, 3}), dx(device, 3), y(device, 7), dy(device, vector<T>(7, 1));
  SAME(vector{std::get<0>(reverse(gather, dup(x, dx), dup(y, dy), active(2.0F)).gradient)}, {29});
  SAME(dx.to_host(), {12, 16, 24});
  SAME(dy.to_host(), vector<T>(7));
}

static double fourth(Device device, double a) {
  Numbers x(device, vector{a, 2 * a});
  launch(
      device, Range(2), [](Item<1> it, View<double> x) { x[it.global(0)] *= x[it.global(0)]; }, x);
  return norm(x);
}

static void pullbacksAndOrders(Device device) {
  const auto slope = [=](double a) {
    return std::get<0>(reverse(fourth, device, active(a)).gradient);
  };
  SAME(vector{slope(1), std::get<0>(reverse(slope, active(1.0)).gradient)}, {68, 204});

  Numbers x(device, {1, 2}), dx(device, 2);
  auto [value, pullback] = vjp(norm, dup(x, dx));
  x.zero();
  pullback(3.0);
  SAME(vector{value}, {5});
  SAME(dx.to_host(), {6, 12});
}

int main(int argc, char **argv) {
  return onEachDevice(
      argc, argv,
      {unevenLoops, againstDifferences, narrowTypes<float>, narrowTypes<half>, pullbacksAndOrders});
}
