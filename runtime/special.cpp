#include "abi.h"

#include <cmath>
#include <numbers>

double cotan_digamma(double x) {
  if (x <= 0) {
    const double fraction = x - std::floor(x);
    if (fraction == 0)
      return NAN;
    return cotan_digamma(1 - x) - std::numbers::pi / std::tan(std::numbers::pi * fraction);
  }
  // psi(x) = psi(x + 1) - 1/x moves x to where the asymptotic series reaches double precision.
  double sum = 0;
  while (x < 12) {
    sum -= 1 / x;
    x += 1;
  }
  // The Bernoulli numbers B(2k) over 2k, from k = 7 down.
  constexpr double coefficients[] = {1.0 / 12,  -691.0 / 32760, 1.0 / 132, -1.0 / 240,
                                     1.0 / 252, -1.0 / 120,     1.0 / 12};
  double series = 0;
  for (const double coefficient : coefficients)
    series = (series + coefficient) / (x * x);
  return sum + std::log(x) - 0.5 / x - series;
}
