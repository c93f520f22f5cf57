// Every function of libm, for float and double, in a loop that may be vectorised.
// RUN: %each_level %cxx %s
#include "check.h"

#include <utility>

// Overloads for the functions that <cmath> lacks.
namespace both {
#define OVERLOAD(name)                                                                             \
  template <class... A>                                                                            \
  auto name(A... a) {                                                                              \
    if constexpr ((... || std::is_same_v<A, float>))                                               \
      return ::name##f(a...);                                                                      \
    else                                                                                           \
      return ::name(a...);                                                                         \
  }
OVERLOAD(exp10)
OVERLOAD(j0)
OVERLOAD(j1)
OVERLOAD(jn)
OVERLOAD(y0)
OVERLOAD(y1)
OVERLOAD(yn)
OVERLOAD(sincos)
OVERLOAD(roundeven)
} // namespace both

constexpr int groups = 12;

template <int Group, class T>
T term(T x, T y) {
  using namespace std;
  const T h = T(0.5);
  int whole = 0;
  T part = 0, other = 0;
  if constexpr (Group == 0)
    return sin(x) * cos(y) + tan(h * x) + asin(h * y) * acos(h * x) + atan(x) * atan2(x, -y);
  if constexpr (Group == 1)
    return sinh(x) * cosh(y) + tanh(x) + asinh(y) * acosh(x + 1) + atanh(h * y);
  if constexpr (Group == 2)
    return exp(x) + exp2(y) * expm1(x) + both::exp10(-y) + log(x) * log2(y) + log10(x) + log1p(y);
  if constexpr (Group == 3)
    return sqrt(x) * cbrt(-y) + hypot(x, y) + pow(x, y) + pow(-x, T(3)) + pow(T(2.5), y) +
           pow(x, h);
  if constexpr (Group == 4)
    return erf(x) * erfc(y) + tgamma(x + 1) + lgamma(y) + h * h * lgamma(-h * h * x - h * h) +
           tgamma(h * h * y - 1);
  if constexpr (Group == 5)
    return both::j0(x) * both::j1(y) + both::jn(2, x) + both::y0(y) * both::y1(x) +
           both::yn(2, y + 1);
  if constexpr (Group == 6)
    return fabs(-x) * copysign(y, -x) + fmin(x, y + 2) * fmax(x, y + 2) + fdim(x + 2, y) +
           fdim(x, y + 2) + fma(x, y, x);
  if constexpr (Group == 7)
    return fmod(x + 50, y + 20) + remainder(x + 58, y + 20) +
           remquo(x + 58, y + 20, &whole) * T(whole);
  if constexpr (Group == 8)
    return ldexp(x, 2) * scalbn(y, -1) + scalbln(x, 1L) + nextafter(x, y + 5) * nexttoward(y, 0.0L);
  if constexpr (Group == 9) {
    const T z = T(5.2) + x / 10;
    return x *
           (floor(z) + ceil(z) + trunc(z) + round(z) + rint(z) + nearbyint(z) + both::roundeven(z) +
            logb(z) + T(ilogb(z) + lrint(z) + llrint(z) + lround(z) + llround(z))) /
           40;
  }
  if constexpr (Group == 10) {
    const T fraction = frexp(x + 10, &whole), rest = modf(T(-3.5) + y / 10, &part);
    return fraction * T(whole) + rest * part;
  }
  if constexpr (Group == 11) {
    both::sincos(x * y, &part, &other);
    return part * other +
           T(__builtin_powi(x, 3 + (y > 9)) + lgamma_r(-0.25 - x / 4, &whole)) * T(whole);
  }
}

template <int Group, class T>
T apply(T *x, int n) {
  T sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int i = 0; i < n / 2; ++i)
    sum += term<Group>(x[i], x[n / 2 + i]);
  return sum / T(n);
}

template <int... Groups>
void check_all(std::integer_sequence<int, Groups...>) {
  char name[32];
  const auto label = [&](int group, const char *type) {
    std::snprintf(name, sizeof name, "group %d, %s", group, type);
    return name;
  };
  (check<apply<Groups, double>>(label(Groups, "double"), {42}), ...);
  (check<apply<Groups, float>>(label(Groups, "float"), {42}), ...);
}

void special_points() {
  const auto power = [](double x, double y) { return std::pow(x, y); };
  const auto [by_base, by_exponent] =
      cotan::reverse(power, cotan::active(0.0), cotan::active(2.0)).gradient;
  EXPECT(by_base, 0);
  EXPECT(by_exponent, 0);
  EXPECT(cotan::forward(power, cotan::dup(-2.0, 1), cotan::dup(2.0, 0)).tangent, -4);
  EXPECT(cotan::forward(power, cotan::dup(0.0, 1), 0.0).tangent, 0);
#ifndef __FAST_MATH__
  const auto subnormal = [](double x, double y, double scale) { return (x * scale) / (y * scale); };
  EXPECT(cotan::forward(subnormal, 3.0, cotan::dup(2.0, 1), 0x1p-1040).tangent, -0.75);
#endif
}

int main() {
  check_all(std::make_integer_sequence<int, groups>());
  special_points();
  return failures;
}
