// Custom rules around launches and inside them, and derivatives that are finished by the linker.
// RUN: %cxx -O2 -DELSEWHERE -c %s -o %t.o
// RUN: %cxx -O2 -Rpass=cotan %s %t.o -o %t 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: env LP_NUM_THREADS=1 %t
#include "differences.h"

void squareElsewhere(Numbers &x, double a);

#ifdef ELSEWHERE
void squareElsewhere(Numbers &x, double a) {
  const auto kernel = [](Item<1> it, View<double> x, double a) {
    x(it.global(0)) *= a * x(it.global(0));
  };
  launch(x.device(), Range(x.size()), kernel, x, a);
}
#else

static double twoFiles(Numbers &x, double a) {
  squareElsewhere(x, a);
  return norm(x);
}

static void addTimes(Item<1> it, View<double> to, View<const double> from, double factor) {
  to(it.global(0)) += factor * from(it.global(0));
}

/// Its rule says that it is five times as steep.
static double sumOfSquares(const Numbers &x) { return norm(x); }
struct Steeper {
  static void augment(rule::config, rule::result<double> y, rule::argument<const Numbers &> x) {
    y.value() = sumOfSquares(x.value());
  }
  static void reverse(rule::config, rule::result<double> y, rule::argument<const Numbers &> x) {
    launch(x.value().device(), Range(x.value().size()), addTimes, x.shadow(), x.value(),
           10 * y.shadow());
  }
};
COTAN_RULE(sumOfSquares, Steeper);

static double same(double x) { return x; }
struct Thrice {
  static void augment(rule::config, rule::result<double> y, rule::argument<double> x) {
    y.value() = x.value();
  }
  static void reverse(rule::config, rule::result<double> y, rule::argument<double> x) {
    x.shadow() += 3 * y.shadow();
  }
};
COTAN_RULE(same, Thrice);

static void all(Device device) {
  CHECK(300, twoFiles);

  Numbers x(device, {1, 2}), dx(device, 2);
  const auto around = [](Numbers &x) {
    const Numbers copy = x;
    launch(x.device(), Range(2), addTimes, x, copy, 1);
    return sumOfSquares(x);
  };
  SAME(vector{reverse(around, dup(x, dx)).value}, {20});
  SAME(dx.to_host(), {40, 80});

  dx.zero();
  const auto inside = [](Numbers &x) {
    // REMARK: runs on the CPU even for arrays on a GPU, since the tape of a custom rule is on the host
    const auto kernel = [](Item<1> it, View<double> x) { x[it.global(0)] = same(x[it.global(0)]); };
    launch(x.device(), Range(2), kernel, x);
    return norm(x);
  };
  reverse(inside, dup(x, dx));
  SAME(dx.to_host(), {12, 24});
}

int main(int argc, char **argv) { return onEachDevice(argc, argv, {all}); }
#endif
