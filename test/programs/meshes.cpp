// Loops that gather from arrays and add to them through indices: dense and sparse, apart and not.
// RUN: %each_level %cxx %s
// RUN: %cxx -O2 -ffast-math -Rpass=cotan -c %s -o %t.o 2>&1 | FileCheck %s
#include "check.h"

constexpr int corners = 6;
static std::vector<int> nodes;
static int cells = 0;

struct Fields {
  double *x, *y, *force;
};

/// Its adjoint needs all that it reads.
[[gnu::always_inline]] inline double strain(const Fields &fields, const int *own) {
  double x[corners], y[corners], sum = 0;
#pragma unroll
  for (int k = 0; k < corners; ++k)
    x[k] = fields.x[own[k]], y[k] = fields.y[own[k]];
#pragma unroll
  for (int k = 0; k < corners; ++k)
    sum += std::sin(x[k] * y[(k + 1) % corners]) * x[(k + 2) % corners];
  return sum / 30;
}

static void push(const Fields &fields) {
  const int *all = nodes.data(), count = cells;
  // CHECK-DAG: :[[@LINE+2]]:3: remark: primal loop: is independent if its arrays do not overlap
  // CHECK-DAG: :[[@LINE+1]]:3: remark: forward loop: copies 2 array(s) that it gathers from
  for (int cell = 0; cell < count; ++cell) {
    const int *own = all + corners * cell;
    const double amount = strain(fields, own);
    fields.force[own[0]] += amount;
    fields.force[own[1]] -= amount * amount;
  }
}

static void overwrite(const Fields &fields, int count) {
  for (int i = 0; i < count; ++i)
    fields.x[i] *= fields.y[i], fields.y[i] = fields.force[i] * fields.force[i];
}

static double sequential(const Fields &fields, int count) {
  push(fields);
  overwrite(fields, count);
  return fields.x[0];
}

static int forceStart = 0;

static Fields fieldsOf(double *x, int n) { return {x, x + n / 3, x + forceStart}; }

static void checkSequential(int size) {
  compare<double>(
      "sequential", size, [](double *x, int n) { return sequential(fieldsOf(x, n), n / 3); },
      [](double *x, double *dx, int n) {
        Fields fields = fieldsOf(x, n), shadows = fieldsOf(dx, n);
        return cotan::reverse(sequential, cotan::dup(fields, shadows), n / 3).value;
      },
      [](double *x, double *dx, int n) {
        Fields fields = fieldsOf(x, n), shadows = fieldsOf(dx, n);
        return cotan::forward(sequential, cotan::dup(fields, shadows), n / 3);
      });
}

static double parallel(double *x, int n) {
  const Fields fields{x, x + n / 3, x + 2 * (n / 3)};
  const int *all = nodes.data(), count = cells;
  double sum = 0;
  for (int step = 0; step < 2; ++step) {
    // CHECK-DAG: :[[@LINE+1]]:1: remark: forward loop: copies 1 array(s) that it gathers from
#pragma omp parallel for reduction(+ : sum)
    for (int cell = 0; cell < count; ++cell)
      sum += strain(fields, all + corners * cell);
    overwrite(fields, n / 3);
  }
  return sum * sum;
}

/// Its tape is one number for each cell already.
static double linear(double *x, int n) {
  const int *all = nodes.data(), count = cells;
  double sum = 0;
  for (int cell = 0; cell < count; ++cell) {
    const int *own = all + corners * cell;
    sum += std::sin(x[own[0]] + x[own[1]] + x[own[2]] + x[own[3]]);
  }
  overwrite({x, x + n / 3, x}, n / 3);
  return sum * sum;
}
// RUN: %cxx -O2 -ffast-math -Rpass=cotan -c %s -o %t.o 2>&1 | grep -E 'gathers from|is independent' \
// RUN:   | cut -d: -f2 | sort -u | count 2

// Without leave to reorder the additions, the sequential loop stays as it is.
// RUN: %cxx -O2 -Rpass=cotan -c %s -o %t.o 2>&1 | not grep 'is independent'

int main() {
  for (const auto [count, size] : {std::pair{0, 30}, {1, 30}, {37, 30}, {9, 600}}) {
    cells = count;
    nodes = spread<int>(corners * count, 2, size / 3.0, count);
    for (const int start : {2 * size / 3, 0, size / 3 + 3}) {
      forceStart = start;
      checkSequential(size);
    }
    CHECK(parallel, size);
    CHECK(linear, size);
  }
  return failures != 0;
}
