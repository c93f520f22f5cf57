// RUN: %each_level %cxx -Wno-vla-cxx-extension %s
#include "check.h"

double stack_arrays(double *x, int n) {
  double sum = 0;
  for (int i = 1; i < n; ++i) {
    double powers[n], fixed[40];
    powers[0] = x[i];
    for (int k = 1; k <= i; ++k)
      powers[k] = powers[k - 1] * x[k];
    for (int k = 0; k <= i; ++k)
      fixed[k] = std::sin(powers[i - k]);
    for (int k = 1; k <= i; ++k)
      fixed[k] *= fixed[k - 1];
    sum += fixed[i / 2] * powers[i];
  }
  return sum;
}

double freed_before_reverse(double *x, int n) {
  double sum = 0;
  for (int round = 0; round < 4; ++round) {
    auto *scratch = static_cast<double *>(std::calloc(n, sizeof(double)));
    auto *weights = new double[n];
    for (int i = 0; i < n; ++i) {
      weights[i] = 1.0 / (1 + i + round);
      scratch[(i * 3) % n] += x[i] + sum;
    }
    for (int i = 0; i < n; ++i)
      sum += 0.05 * weights[i] * scratch[i] * scratch[n - 1 - i];
    delete[] weights;
    std::free(scratch);
  }
  return sum;
}

struct Node {
  int key;
  double value;
  Node *next;
};

double linked_list(double *x, int n) {
  Node *head = nullptr;
  for (int i = 0; i < n; ++i)
    head = new Node{i, x[i] * (head ? head->value : 1), head};
  double sum = 0;
  while (head) {
    Node *next = head->next;
    sum += head->key * std::sin(head->value);
    delete head;
    head = next;
  }
  return sum;
}

double rows_of_pointers(double *x, int n) {
  auto **rows = static_cast<double **>(std::malloc(3 * sizeof(double *)));
  void *aligned = nullptr;
  if (posix_memalign(&aligned, 64, n * sizeof(double)) != 0)
    std::abort();
  rows[0] = x;
  rows[1] = static_cast<double *>(aligned);
  rows[2] = static_cast<double *>(std::malloc(n * sizeof(double)));
  std::memset(rows[1], 0, n * sizeof(double));
  for (int step = 0; step < n / 3; ++step) {
    for (int i = 0; i < n; ++i)
      rows[2][i] = std::sin(rows[0][i] * rows[0][(i + 1) % n]) + 0.5 * rows[1][i];
    double *oldest = rows[1];
    rows[1] = rows[0];
    rows[0] = rows[2];
    rows[2] = oldest;
  }
  const double result = rows[0][0] * rows[1][n - 1];
  for (int k = 0; k < 3; ++k)
    if (rows[k] != x)
      std::free(rows[k]);
  std::free(static_cast<void *>(rows));
  return result;
}

double grown(double *x, int n) {
  Node *nodes = nullptr;
  double *values = nullptr;
  for (int i = 0; i < n; ++i) {
    // NOLINTBEGIN(bugprone-suspicious-realloc-usage)
    nodes = static_cast<Node *>(std::realloc(nodes, (i + 1) * sizeof(Node)));
    values = static_cast<double *>(std::realloc(values, (i + 1) * sizeof(double)));
    // NOLINTEND(bugprone-suspicious-realloc-usage)
    values[i] = x[i] * (i > 0 ? values[i / 2] : 1);
    nodes[i] = {i, values[i] * (i > 0 ? nodes[i - 1].value : 1), nullptr};
  }
  double sum = 0;
  for (int i = 0; i < n; ++i)
    sum += nodes[i].value * values[nodes[n - 1 - i].key];
  std::free(nodes);
  std::free(values);
  return sum;
}

double moved_and_cleared(double *x, int n) {
  const double before = x[1] * x[n - 1];
  std::memmove(x + 2, x, (n - 2) * sizeof(double));
  x[0] *= x[3];
  std::memmove(x, x + 1, (n - 3) * sizeof(double));
  std::memcpy(x, x + n - 3, 3 * sizeof(double));
  const double middle = x[4] * x[5];
  std::memset(x + 4, 0, (n / 4) * sizeof(double));
  return before * middle + x[0] * x[n / 2] + x[4];
}

[[gnu::noinline]] void copy_bytes(void *to, const void *from, size_t bytes) {
  std::memcpy(to, from, bytes);
}

struct Body {
  float mass;
  int id;
  double at[3];
  const double *charge;
};

double untyped_copies(double *x, int n) {
  const int count = n / 4;
  Body *bodies = new Body[2 * static_cast<size_t>(count)];
  for (int i = 0; i < count; ++i)
    bodies[i] = {2, i, {x[i], x[i + 1], x[i + 2]}, x + n - 1 - i};
  copy_bytes(bodies + count, bodies, count * sizeof(Body));
  std::memmove(bodies + 1, bodies, (2 * count - 1) * sizeof(Body));
  double sum = 0;
  for (int i = 0; i < 2 * count; ++i)
    sum += bodies[i].mass * bodies[i].at[0] * bodies[i].at[2] * *bodies[i].charge * bodies[i].id;
  delete[] bodies;
  return sum;
}

double through_integers(double *x, int n) {
  uint64_t bits[32], copies[32];
  for (int i = 0; i < n; ++i)
    std::memcpy(&bits[i], &x[i], sizeof(double));
  for (int i = 0; i < n; ++i)
    copies[n - 1 - i] = bits[i];
  double sum = 0;
  for (int i = 0; i < n; ++i) {
    double value = 0;
    std::memcpy(&value, &copies[i], sizeof value);
    const uintptr_t address = reinterpret_cast<uintptr_t>(x) + sizeof(double) * (i / 2);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    sum += value * *reinterpret_cast<double *>(address);
  }
  return sum;
}

double as_words(double *x, int n) {
  uint64_t words[32];
  std::memcpy(words, x, n * sizeof(double));
  for (int i = 0; i < n / 2; ++i)
    std::swap(words[i], words[n - 1 - i]);
  std::memcpy(x, words, n * sizeof(double));
  return x[0] * x[1];
}

struct Header {
  long count;
};

[[gnu::noinline]] void copy_message(Header *to, const Header *from, size_t bytes) {
  std::memcpy(to, from, bytes);
}

/// The declared type of the copy says nothing of the doubles that follow it.
double after_a_header(double *x, int n) {
  const size_t bytes = sizeof(Header) + n * sizeof(double);
  auto *first = static_cast<Header *>(std::malloc(bytes)),
       *second = static_cast<Header *>(std::malloc(bytes));
  first->count = n;
  for (int i = 0; i < n; ++i)
    reinterpret_cast<double *>(first + 1)[i] = x[i] * x[i];
  copy_message(second, first, bytes);
  const double result = reinterpret_cast<double *>(second + 1)[second->count / 2];
  std::free(first);
  std::free(second);
  return result;
}

void swap_bytes(void *a, void *b, size_t bytes) {
  char spare[64];
  std::memcpy(spare, a, bytes);
  std::memcpy(a, b, bytes);
  std::memcpy(b, spare, bytes);
}

double one_swap_for_two_types(double *x, int n) {
  int order[4] = {1, 2, 3, 4};
  double some[16];
  swap_bytes(x, x + 1, sizeof(double));
  swap_bytes(order, order + n % 3 + 1, sizeof(int));
  std::memcpy(static_cast<void *>(some), x, n * sizeof(double));
  return some[1] * some[2] * x[order[0]];
}

struct Variant {
  int kind;
  union {
    double real;
    long whole;
    double *pointer;
  };
};

double unions(double *x, int n) {
  Variant slots[3];
  double sum = 0;
  for (int i = 0; i < n; ++i) {
    Variant &slot = slots[i / 4 % 3];
    slot.kind = i % 3;
    if (slot.kind == 0)
      slot.real = x[i] * x[i];
    else if (slot.kind == 1)
      slot.whole = i;
    else
      slot.pointer = x + i;
    const Variant &same = slots[(i / 4 + 3 * n) % 3];
    sum += x[0] * (same.kind == 0   ? same.real
                   : same.kind == 1 ? static_cast<double>(same.whole)
                                    : *same.pointer);
  }
  return sum;
}

double history[32];
double gain = 1.5;
struct {
  int calls;
  const double *source;
  double total;
} state = {0, &gain, 0};

[[gnu::noinline]] void remember(int i, double value) {
  history[i] = value * (i > 0 ? history[i - 1] : 1);
  state.total += history[i] * *state.source;
  ++state.calls;
}

double globals(double *x, int n) {
  state.total = 0;
  state.source = &gain;
  for (int i = 0; i < n; ++i) {
    if (i == n / 2)
      state.source = x;
    remember(i, x[i]);
  }
  return state.total * history[n / 2];
}

long double extended(long double *x, int n) {
  for (int i = 1; i < n; ++i)
    x[i] *= std::sin(x[i - 1]) + 1;
  return x[n - 1];
}

int main() {
  CHECK(stack_arrays, 12);
  CHECK(freed_before_reverse, 10);
  CHECK(linked_list, 9);
  CHECK(rows_of_pointers, 14);
  CHECK(grown, 11);
  CHECK(moved_and_cleared, 16);
  CHECK(untyped_copies, 16);
  CHECK(through_integers, 13);
  CHECK(after_a_header, 9);
  CHECK(one_swap_for_two_types, 9);
  CHECK(as_words, 9);
  CHECK(unions, 20);
  CHECK(globals, 10);
  CHECK(extended, 6);
  return failures;
}
