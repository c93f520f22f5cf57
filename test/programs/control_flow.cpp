// RUN: %each_level %cxx %s
#include "check.h"

#include <cassert>
#include <stdexcept>

double nested_branches(double *x, int n) {
  double sum = 0;
  for (int i = 0; i + 1 < n; ++i) {
    if (x[i] > 1 && (x[i + 1] < 1.2 || i % 3 == 0))
      sum += std::sin(x[i] * sum);
    else if (x[i] < 0.7)
      sum *= x[i + 1];
    else
      x[i + 1] = std::exp(-x[i]) + 0.1 * sum;
  }
  return sum;
}

double switches(double *x, int n) {
  double value = 1;
  for (int i = 0; i < n; ++i)
    switch (i % 5 + (i == 7 ? 4294967296L : 0L)) {
    case 0:
      value += x[i];
      [[fallthrough]];
    case 1:
      value *= x[i];
      break;
    case 2:
      continue;
    case 4294967298L:
      value = std::cos(value * x[i]);
      break;
    default:
      value = std::sqrt(value * value + x[i]);
    }
  return value;
}

double uncounted(double *x, int n) {
  double sum = 0;
  for (int i = 0; i < n; ++i) {
    double y = 10 * x[i];
    while (y > 1.1)
      y = y * 0.7 + 0.01 * x[0];
    do
      y *= 1 + x[i];
    while (y < 9);
    sum += y;
  }
  return sum;
}

double early_returns(double *x, int n) {
  double product = 1;
  for (int i = 0; i < n; ++i)
    for (int j = i; j < n; ++j) {
      product *= 1 + 0.01 * x[i] * x[j];
      if (product > 3)
        return std::log(product) * x[j];
      if (x[j] > 1.4)
        break;
    }
  return product;
}

double irreducible(double *x, int n) {
  double value = x[0];
  int i = 1;
  if (n % 2 == 0)
    goto second;
first:
  value = std::sin(value) + x[i];
  if (++i == n)
    return value;
second:
  value *= x[i];
  if (++i < n)
    goto first;
  return value;
}

double strided_backwards(double *x, int n) {
  for (int i = n - 1; i >= 3; i -= 3)
    x[i - 3] *= std::tanh(x[i]);
  for (unsigned i = 1; i < static_cast<unsigned>(n); i *= 2)
    x[i] += x[i / 2] * x[i];
  double sum = 0;
  for (const double *p = x; p != x + n; ++p)
    sum += *p * *p;
  return sum;
}

double swapped_state(double *x, int n) {
  double a = x[0], b = x[1];
  for (int i = 0; i < n; ++i) {
    const double next = std::sin(a * x[i]) + b;
    b = a;
    a = next;
  }
  return a * b;
}

double running_maximum(double *x, int n) {
  double best = x[0], sum = 0;
  for (int i = 0; i < n; ++i) {
    best = x[i] > best ? x[i] : best;
    sum += best * x[i];
    x[i] = sum;
  }
  return best;
}

double assertions(double *x, int n) {
  double sum = 0;
  for (int i = 0; i < n; ++i) {
    assert(x[i] > 0);
    if (x[i] > 100)
      throw std::range_error("too large");
    if (x[i] > 50)
      std::printf("%g is large\n", x[i]);
    sum += std::log(x[i]) * sum + x[i];
  }
  return sum;
}

/// Each of these has an infinite partial derivative on the side that is not taken.
double untaken(double *x, int n) {
  double sum = 0, roots[64];
  const double zero = x[0] * (n < 0);
  for (int i = 0; i < n; ++i) {
    const double gap = i % 2 ? x[i] : zero;
    roots[i] = std::sqrt(gap);
    if (zero > 0)
      sum += x[i] / zero;
    sum += gap > 0 ? std::log(gap) * x[i] : x[i];
  }
  for (int i = 1; i < n; i += 2)
    sum += roots[i];
  return sum;
}

int main() {
  CHECK(nested_branches, 2, 31);
  CHECK(switches, 23);
  CHECK(uncounted, 1, 19);
  CHECK(early_returns, 4, 40);
  CHECK(irreducible, 8, 9);
  CHECK(strided_backwards, 1, 20);
  CHECK(swapped_state, 2, 17);
  CHECK(running_maximum, 21);
  CHECK(assertions, 12);
  CHECK(untaken, 24);
  return failures;
}
