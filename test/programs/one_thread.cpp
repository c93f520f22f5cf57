// OpenMP loops that the derivative runs on one thread are still right, and say why.
// RUN: %each_level %cxx -w %s
// RUN: %cxx -O2 -c %s -o %t 2>&1 | FileCheck --check-prefix=WARN %s
#include "check.h"

#include <omp.h>

double largest(double *x, int n) {
  double best = 0;
  // WARN-DAG: :[[@LINE+1]]:{{.*}} warning: cotan: in the derivative, this OpenMP loop runs on one thread: it passes on a value that is not a sum
#pragma omp parallel for reduction(max : best)
  for (int i = 0; i < n; ++i)
    best = std::fmax(best, x[i] * x[0]);
  return best;
}

double by_thread(double *x, int n) {
  double partial[64] = {}, sum = 0;
  // WARN-DAG: :[[@LINE+1]]:{{.*}} runs on one thread: it uses thread numbers, thread-local variables, locks or critical sections
#pragma omp parallel for num_threads(3)
  for (int i = 0; i < n; ++i) {
    partial[omp_get_thread_num()] += x[i] * x[i];
#pragma omp critical
    sum += x[i];
  }
  return sum * (partial[0] + partial[1] + partial[2]);
}

double private_heap(double *x, int n) {
  double sum = 0;
#pragma omp parallel
  {
    auto *scratch = new double[n];
    // WARN-DAG: :[[@LINE+1]]:{{.*}} runs on one thread: it may write memory that each thread sets up for itself outside the loop
#pragma omp for reduction(+ : sum)
    for (int i = 0; i < n; ++i) {
      for (int k = 0; k < n; ++k)
        scratch[k] = x[k] * x[i];
      sum += scratch[i / 2] * scratch[i / 3];
    }
    delete[] scratch;
  }
  return sum;
}

/// `row` must stay the thread's, since `key` says that it is still valid.
double cached_row(double *x, int n) {
  double sum = 0, row[4] = {};
  int key = -1;
#pragma omp parallel for firstprivate(key) private(row) reduction(+ : sum)
  for (int i = 0; i < n; ++i) {
    if (key != i / 8) {
      key = i / 8;
      for (int k = 0; k < 4; ++k)
        row[k] = std::sin(x[key + k]);
    }
    sum += row[i % 4] * x[i];
  }
  return sum;
}

int main() {
  CHECK(cached_row, 40);
  CHECK(largest, 30);
  CHECK(by_thread, 30);
  CHECK(private_heap, 30);
  return failures;
}
