// Loops that treat their ends apart, at every length around a few vectors and with limits anywhere.
// RUN: %each_level %cxx %s
#include "check.h"

#include <climits>

static long limit = 0;

static double guarded(double *x, int n) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (long i = 0; i < n; ++i) {
    double value = 3 * x[i];
    if (i + 2 < n)
      value -= x[i + 2];
    if (i > 4)
      value -= x[i - 1] * x[i - 5];
    if (i != 0)
      value += x[i - 1];
    sum += value * x[i];
  }
  return sum;
}

static double limited(double *x, int n) {
  const long own = limit;
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (long i = 0; i < n; ++i) {
    if (i + 1 < own)
      sum += x[i] * x[i];
    if (i - 1 >= own)
      sum += std::sin(x[i]);
    if (i == own)
      sum += 5 * x[i];
    if (static_cast<unsigned long>(i - 2) < static_cast<unsigned long>(own))
      sum += std::sqrt(x[i]);
    if (static_cast<unsigned long>(i - 3) > 2)
      sum += 1 / x[i];
  }
  return sum;
}

/// Its window reaches one element past the last that the loop may touch.
static double neighbours(double *x, int n) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (long i = 0; i < n; ++i)
    sum += x[i] * (i > 0 ? x[i - 1] : 1) * (i + 1 < n ? x[i + 1] : 1);
  return sum;
}

int main() {
  for (int n = 1; n < 36; ++n) {
    CHECK(guarded, n);
    CHECK(neighbours, n);
    for (const long each : {LONG_MIN, -1L, 0L, 3L, 8L, n / 2L, n - 1L, long{n}, LONG_MAX}) {
      limit = each;
      CHECK(limited, n);
    }
  }
  return failures != 0;
}
