// A remainder that one lane needs, and that is the same for all, which LLVM's vectoriser gets
// wrong.
// RUN: %each_level %cxx -Werror %s
// RUN: %cxx -O3 -Rpass=loop-vectorize -c %s -o %t.o 2>&1 | FileCheck %s
#include "check.h"

[[gnu::noinline]] void patch(double *out, const double *x, double rest, int n) {
  // CHECK-NOT: guarded_division.cpp:[[@LINE+1]]:{{.*}} vectorized loop
#pragma omp simd
  for (long i = 0; i < n; ++i)
    out[i] = i != n / 2 ? rest : x[(i + 4) % n];
}

/// A constant divisor needs no guard.
[[gnu::noinline]] void thirds(int *out, int n) {
  // CHECK: guarded_division.cpp:[[@LINE+1]]:{{.*}} vectorized loop
#pragma omp simd
  for (int i = 0; i < n; ++i)
    out[i] = i != n / 2 ? out[i] / 3 : 0;
}

int main() {
  for (int n = 16; n < 32; ++n) {
    auto x = spread<double>(n, 1, 2, n);
    std::vector<double> out(n), seed(n, 1), gradient(n);
    patch(out.data(), x.data(), -1, n);
    EXPECT(out[n / 2], x[n / 2 + 4]);
    cotan::reverse(patch, cotan::dup(out.data(), seed.data()),
                   cotan::dup(x.data(), gradient.data()), -1.0, n);
    EXPECT(out[n / 2], x[n / 2 + 4]);
    EXPECT(gradient[n / 2 + 4], 1);
  }
  return failures != 0;
}
