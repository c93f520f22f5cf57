// RUN: %each_level %cxx -Werror -Wno-pass-failed -Wno-vla-cxx-extension %s
#include "check.h"

double in_place(double *x, int n) {
#pragma omp parallel for
  for (int i = 0; i < n; ++i)
    x[i] = std::sin(x[i]) * x[i];
  return n > 0 ? x[0] * x[n - 1] : 0;
}

double shared_scalar(double *x, int n) {
  double sum = 0, other = x[0];
  long count = 0;
#pragma omp parallel for schedule(static, 3) reduction(+ : sum, count, other)
  for (int i = 1; i < n; ++i) {
    if (x[i] > 0.8) {
      sum += std::exp(x[0] * x[i]);
      ++count;
    }
    other -= x[i] * x[1];
  }
  return std::log(1 + sum) * other / static_cast<double>(count + n);
}

double private_clauses(double *x, int n) {
  double scale = x[0] * x[1], temporary = 0, scratch[50], table[50], sum = 0;
  const int used = n % 40 + 2;
  for (int k = 0; k < used; ++k)
    table[k] = x[k % n];
#pragma omp parallel for private(temporary, scratch) firstprivate(scale, table) reduction(+ : sum)
  for (int i = 0; i < n; ++i) {
    temporary = scale * x[i];
    table[used - 1] = temporary;
    for (int k = 0; k < used; ++k)
      scratch[k] = std::cos(temporary * table[k]);
    for (int k = 1; k < used; ++k)
      scratch[k] *= scratch[k - 1];
    sum += scratch[i % used];
  }
  return sum;
}

double stencil_steps(double *x, int n) {
  const int side = static_cast<int>(std::sqrt(n));
  double *u = x, *next = new double[n](), *spare = next;
  for (int step = 0; step < 4; ++step) {
#pragma omp parallel for schedule(static)
    for (int j = 1; j < side - 1; ++j)
      for (int i = 2; i < side - 1; ++i) {
        const int at = j * side + i;
        next[at] =
            u[at] + 0.1 * u[at] * (u[at - 2] + u[at + 1] + u[at - side] + u[at + side] - 4 * u[at]);
      }
    std::swap(u, next);
  }
  delete[] spare;
  return x[n / 2];
}

double guarded_line(double *x, int n) {
  double sum = 0;
#pragma omp parallel for simd reduction(+ : sum)
  for (int i = 0; i < n; ++i)
    sum += x[i] * std::sin((i > 0 ? x[i - 1] : 0) - (i + 3 < n ? x[i + 3] : 1));
  return sum;
}

double columns(double *x, int n) {
  const int side = static_cast<int>(std::sqrt(n));
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int j = 0; j < side; ++j) {
    double column = 0;
    for (int i = 0; i < side; ++i)
      column += x[i * side + j] * x[j * side + i];
    sum += std::sqrt(column);
  }
  return sum;
}

double gathered(double *x, int n) {
  int *index = new int[n];
  for (int i = 0; i < n; ++i)
    index[i] = i * i % 7 + i / 9;
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < n; ++i)
    sum += std::exp(-x[index[i]]) * x[index[n - 1 - i]] * x[i];
  delete[] index;
  return sum;
}

/// Few additions over a wide range: private copies would cost more than atomics.
double sparse(double *x, int n) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < 12; ++i)
    sum += x[i % 2 * (n - 1)] * x[(i * 7919L) % n];
  return sum;
}

double triangle(double *x, int n) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(2) if (n > 10)
  for (int i = 0; i < n; ++i)
    for (int j = i + 1; j < n; ++j) {
      const double gap = x[i] - x[j];
      if (gap * gap < 0.3)
        sum += std::exp(gap) * (0.3 - gap * gap) * (0.3 - gap * gap);
    }
  return sum / n;
}

double forces(double *x, int n) {
  double *force = new double[n];
  for (int step = 0; step < 3; ++step) {
#pragma omp parallel for
    for (int i = 0; i < n; ++i) {
      double total = 0;
      for (int j = 0; j < n; ++j)
        if (j != i)
          total += (x[j] - x[i]) / (0.1 + (x[j] - x[i]) * (x[j] - x[i]));
      force[i] = total;
    }
#pragma omp parallel for
    for (int i = 0; i < n; ++i)
      x[i] += 0.1 * force[i] / n;
  }
  delete[] force;
  return x[0];
}

double descend(const double *x, int at) {
  return at == 0 ? x[0] : std::sin(x[at] * descend(x, at / 2));
}

double calls_and_allocations(double *x, int n) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < n; ++i) {
    auto *own = static_cast<double *>(std::malloc((i + 1) * sizeof(double)));
    double local[i + 1];
    for (int k = 0; k <= i; ++k)
      local[k] = own[k] = x[k] * x[i];
    sum += descend(x, i) * descend(own, i) * local[i / 2];
    std::free(own);
  }
  return sum;
}

double newton(double *x, int n) {
#pragma omp parallel for
  for (int i = 0; i < n; ++i) {
    double root = 3 * x[i];
    while (std::fabs(root * root - x[i]) > 1e-13)
      root = 0.5 * (root + x[i] / root);
    x[i] = root;
  }
  return x[0];
}

double one_region(double *x, int n) {
  double sum = 0, *y = new double[n];
#pragma omp parallel
  {
#pragma omp for schedule(monotonic : dynamic, 2)
    for (int i = 0; i < n; ++i)
      y[i] = x[i] * x[n - 1 - i];
#pragma omp for collapse(2)
    for (int i = 0; i < n; ++i)
      for (int j = 0; j < 3; ++j) {
#pragma omp atomic
        sum += y[i] * x[j];
      }
  }
  delete[] y;
  return sum * sum / n / n;
}

float single_precision(float *x, int n) {
  float sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (unsigned i = 1; i < static_cast<unsigned>(n); ++i)
    sum += std::tanh(x[i] - x[i - 1]) * x[i % 5];
  return sum / 8;
}

struct [[gnu::packed]] Packed {
  unsigned char other;
  double value;
};

double misaligned(double *x, int n) {
  Packed items[50];
  for (int i = 0; i < n; ++i)
    items[i] = {static_cast<unsigned char>(i / 2), x[i] * x[i]};
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < n; ++i)
    sum += items[items[i].other].value * items[i].value;
  return sum;
}

/// Lanes that skip the remainder must not divide by zero.
double guarded_remainder(double *x, int n) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < n; ++i) {
    if (i % 4 != 0)
      sum += x[n % (i % 4)] * x[i];
    if (i > 20)
      sum += x[n % (n - 9)] * x[i];
  }
  return sum * sum;
}

double large_private_array(double *x, int n) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < n; ++i) {
    double large[100000];
    for (int k = 0; k <= n; ++k)
      large[k] = x[i] * (k == 0 ? 1 : 0.5 * large[k - 1]) + x[k % n];
    sum += large[n];
  }
  return sum;
}

/// `omp simd` keeps dependences that run forwards.
double simd_dependence(double *x, int n) {
#pragma omp simd
  for (int i = 0; i < n - 1; ++i)
    x[i] *= x[i + 1];
  return x[0];
}

int main() {
  CHECK(misaligned, 40);
  CHECK(guarded_remainder, 9);
  CHECK(large_private_array, 17);
  CHECK(simd_dependence, 21);
  CHECK(in_place, 0, 1, 2, 100);
  CHECK(shared_scalar, 2, 101);
  CHECK(private_clauses, 3, 67);
  CHECK(stencil_steps, 16, 49, 900);
  CHECK(guarded_line, 1, 5, 16, 203);
  CHECK(columns, 4, 400);
  CHECK(gathered, 12, 300);
  CHECK(sparse, 50000);
  CHECK(triangle, 5, 70);
  CHECK(forces, 37);
  CHECK(calls_and_allocations, 29);
  CHECK(newton, 45);
  CHECK(one_region, 33);
  CHECK(single_precision, 77);
  return failures;
}
