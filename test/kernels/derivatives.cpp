// Derivatives through barriers, atomics, overwrites and ranges on the device.
// RUN: %each_device %cxx %s
// RUN: %cxx -O2 -ffast-math -fsanitize=address -Rpass=cotan %s -o %t 2>&1 | not grep "on the CPU"
// RUN: %t cpu
#include "differences.h"

static void bend(Item<1> it, View<double> x, double a) {
  for (int64_t k = 0; k < it.global(0) % 4; ++k)
    x(it.global(0)) = std::sin(a * x(it.global(0))) + a;
}

static double overwrites(Numbers &x, double a) {
  launch(x.device(), Range(x.size()), bend, x, a);
  return norm(x);
}

static void diffuse(Item<1> it, View<const double> from, View<double> to, double rate) {
  const auto i = it.global(0);
  to(i) = from(i) + rate * std::tanh(from(i - 1) - 2 * from(i) + from(i + 1)) / 4;
}

static double steps(Numbers &x, double a) {
  Numbers u = x, next = x;
  for (int step = 0; step < 30; ++step) {
    launch(x.device(), between(1, x.size() - 1), diffuse, u, next, a);
    swap(u, next);
  }
  return norm(u);
}

static void mixInTiles(Item<2> it, View<double> x, double a) {
  const auto tile = it.local_memory<double, 4, 4>();
  const auto row = it.local(0), column = it.local(1), place = it.global(0) * 12 + it.global(1);
  double own = x(place);
  for (int round = 0; round < 2 + it.group(1); ++round) {
    tile(row, column) = own;
    it.barrier();
    own = own / 2 + std::sin(a * tile(column, row) * tile(3 - row, column));
    it.barrier();
  }
  x(place) = own;
}

static double tiles(Numbers &x, double a) {
  launch(x.device(), Range(8, 12).group(fixed<4, 4>), mixInTiles, x, a);
  return norm(x);
}

static double compacts(Numbers &x, double a) {
  const Device device = x.device();
  Array<int> count(device, 1);
  Numbers kept(device, x.size()), bins(device, 5);
  const auto keep = [](Item<1> it, View<const double> x, View<double> kept, View<int> count) {
    if (const double value = x(it.global(0)); value > 0.3)
      kept(atomic_add(count(0), 1)) = value;
  };
  const auto deposit = [](Item<1> it, View<const double> kept, View<double> bins, double a) {
    atomic_add(bins(int(kept(it.global(0)) * 4.9)), std::exp(a * kept(it.global(0))) / 100);
  };
  launch(device, Range(x.size()), keep, x, kept, count);
  launch(device, Range(count), deposit, kept, bins, a);
  return norm(bins);
}

static double softly(double x) { return x; }
struct TwiceAsSteep {
  static void forward(rule::config, rule::result<double> y, rule::argument<double> x) {
    y.value() = x.value();
    y.shadow() = 2 * x.shadow();
  }
};
COTAN_RULE(softly, TwiceAsSteep);

static double cubes(Device device, double a) {
  Numbers x(device, 5);
  launch(
      device, Range(5), [](Item<1> it, View<double> x, double a) { x(it.global(0)) = a * a; }, x,
      a);
  return norm(x) / a;
}

static void ordersAndRules(Device device) {
  const auto slope = [=](double a) {
    return std::get<0>(reverse(cubes, device, active(a)).gradient);
  };
  SAME(vector{slope(2), forward(slope, dup(2.0, 1.0)).tangent}, {60, 60}, 1e-12);

  Numbers x(device, {1, 2}), dx(device, {1, 1});
  const auto ruled = [](Numbers &x) {
    launch(
        x.device(), Range(2),
        [](Item<1> it, View<double> x) { x[it.global(0)] = softly(x[it.global(0)]); }, x);
  };
  forward(ruled, dup(x, dx));
  SAME(dx.to_host(), {2, 2});
}

static void againstDifferences(Device device) {
  CHECK(100, overwrites);
  CHECK(30'001, overwrites);
  CHECK(40, steps);
  CHECK(30'001, steps);
  CHECK(96, tiles);
  CHECK(60'000, compacts);
}

static void underBudget(Device device) {
  const size_t budget = tape_budget();
  set_tape_budget(4 << 20);
  CHECK(30'001, steps);
  set_tape_budget(budget);
}

int main(int argc, char **argv) {
  return onEachDevice(argc, argv, {againstDifferences, underBudget, ordersAndRules});
}
