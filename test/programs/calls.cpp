// RUN: %each_level %cxx %s
#include "check.h"

#define CALLED [[gnu::noinline]]

CALLED void scale(double *target, const double *by, int n) {
  for (int i = 0; i < n; ++i)
    target[i] *= std::sin(by[i]);
}

/// The same function on distinct, equal and overlapping arrays, and on a constant one.
double aliased_arguments(double *x, int n) {
  static const double table[4] = {0.3, 0.6, 0.9, 1.2};
  scale(x, x + n / 2, n / 2);
  scale(x, x, n);
  scale(x + 1, x, n - 1);
  scale(x, table, 4);
  return x[2] * x[n - 1];
}

CALLED double cube(const double *x) { return *x * *x * *x; }

double overwritten_after_call(double *x, int n) {
  double sum = 0;
  for (int i = 0; i < n; ++i) {
    double local = x[i] + sum;
    sum += 0.01 * cube(&local) + cube(x);
    local = 0;
    x[0] = std::cos(sum + local);
  }
  return sum;
}

double tree(double *x, int n) {
  if (n == 1)
    return x[0] *= x[0];
  const double left = tree(x, n / 2);
  return std::atan(left * tree(x + n / 2, n - n / 2)) + left;
}

double odd(double *x, int n);
double even(double *x, int n) { return n == 0 ? 1 : x[0] * odd(x + 1, n - 1); }
double odd(double *x, int n) {
  double pair[2] = {x[-1], n > 0 ? x[0] : 2};
  scale(pair, pair + 1, 1);
  return n == 0 ? pair[0] : pair[0] + even(x + 1, n - 1);
}

CALLED double *larger(double *a, double *b) { return *a > *b ? a : b; }
CALLED const double *either(const double *given, bool use) {
  static const double fallback = 2.5;
  return use ? given : &fallback;
}

double returned_pointers(double *x, int n) {
  double sum = 0;
  for (int i = 0; i + 1 < n; ++i) {
    *larger(x + i, x + i + 1) *= 0.9 * x[0];
    sum += *either(x + i, i % 2 == 0) * x[i + 1];
  }
  return sum;
}

// These travel in registers as {double, double}, <2 x float>, i64 and {i64, double}.
struct Pair {
  double a, b;
};
struct Floats {
  float a, b;
};
struct Tagged {
  int tag;
  float value;
};
struct Span {
  double *data;
  double weight;
};
struct Large {
  double v[5];
  int count;
};

CALLED Pair rotate(Pair p, double t) { return {p.a * t - p.b, p.a + p.b * t}; }
CALLED Floats mix(Floats p) { return {p.a * p.b, p.a - p.b}; }
CALLED Tagged bump(Tagged t) { return {t.tag + 1, t.value * t.value * static_cast<float>(t.tag)}; }
CALLED Span advance(Span s) { return {s.data + 1, s.weight * s.data[0]}; }
CALLED Large square(Large l) {
  for (int i = 0; i < l.count; ++i)
    l.v[i] *= l.v[i];
  return l;
}

double structs_by_value(double *x, int) {
  const Pair p = rotate(rotate({x[0], x[1]}, x[2]), x[3]);
  const Span s = advance(advance({x + 4, x[0]}));
  const Large l = square(square({{x[1], x[2], x[3], x[4], x[5]}, 4}));
  return p.a * p.b + s.weight * s.data[0] + l.v[0] * l.v[3] + l.v[4];
}

struct Counted {
  float value;
  int count;
};

CALLED Counted count_up(Counted c) {
  ++c.count;
  return c;
}

float packed_floats(float *x, int n) {
  const Counted c = count_up(count_up({x[0] * x[1], n % 2}));
  x[0] = c.value * x[c.count - 1];
  const Floats f = mix(mix({x[0], x[1]}));
  const Tagged t = bump(bump({2, x[2]}));
  return f.a * f.b + 0.1F * t.value * static_cast<float>(t.tag);
}

double halve(double v) { return 0.5 * v * v; }
double soften(double v) { return std::log1p(v); }

double function_pointers(double *x, int n) {
  double (*const volatile table[2])(double) = {halve, soften};
  double sum = 0;
  for (int i = 0; i < n; ++i)
    sum += table[i % 2](x[i] + 0.1 * sum);
  return sum;
}

/// Inlined whole, this would hold 10^12 copies of the last level.
template <int Level>
double shared_callees(double *x, int n) {
  double y = x[Level % 3] = 0.5 * x[Level % 3] + 0.1 * x[(Level + 1) % 3] * x[(Level + 2) % 3];
  if constexpr (Level > 1) {
    if (n > 0) {
      y *= shared_callees<Level - 1>(x, n - 1);
      y += shared_callees<Level - 2>(x, n - 1);
    }
  }
  return y;
}

int main() {
  CHECK(aliased_arguments, 12);
  CHECK(overwritten_after_call, 9);
  CHECK(tree, 1, 13);
  CHECK(even, 6, 7);
  CHECK(returned_pointers, 10);
  CHECK(structs_by_value, 8);
  CHECK(packed_floats, 3);
  CHECK(function_pointers, 7);
  CHECK(shared_callees<60>, 3);
  return failures;
}
