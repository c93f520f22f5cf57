// Local memory, barriers on any path, reductions and atomics.
// RUN: %each_device %cxx -Wall -Wextra -Werror %s
#include "devices.h"

#include <algorithm>
#include <numeric>
#include <tuple>

static void reverseEachGroup(Item<1> it, View<short> x) {
  const auto tile = it.local_memory<short, 64>();
  const int64_t count = std::min(it.group_size(0), it.extent(0) - it.group(0) * it.group_size(0));
  tile(it.local(0)) = x(it.global(0));
  it.barrier();
  x(it.global(0)) = tile(count - 1 - it.local(0));
}

static void partialGroups(Device device) {
  for (const auto [n, group] : {std::pair{1, 64}, {200, 64}, {200, 7}, {140'001, 2}}) {
    vector<short> expected = table<short>(n, [](int64_t i) { return i; });
    Array<short> x(device, expected);
    launch(device, Range(n).group(group), reverseEachGroup, x);
    for (int first = 0; first < n; first += group)
      std::reverse(expected.begin() + first, expected.begin() + std::min(n, first + group));
    SAME(x.to_host(), expected);
  }
}

[[gnu::noinline]] static double shifted(const Item<1> &it, View<double> tile, double x, int by) {
  tile(it.local(0)) = x;
  it.barrier();
  const double found = it.local(0) >= by ? tile(it.local(0) - by) : 0;
  it.barrier();
  return found;
}

static void scanEachGroup(Item<1> it, View<double> x) {
  const auto tile = it.local_memory<double, 128>();
  double history[8] = {}, total = x(it.global(0));
  int steps = 0;
  for (int by = 1; by < it.group_size(0); by *= 2)
    total += history[steps++] = shifted(it, tile, total, by);
  for (int step = 0; step < steps; ++step)
    x(it.global(0)) += history[step];
}

static void barriersInALoop(Device device) {
  for (const int group : {1, 50, 128}) {
    vector<double> expected = sample<double>(333);
    Array<double> x(device, expected);
    launch(device, Range(333).group(group), scanEachGroup, x);
    for (int i = 0; i < 333; ++i)
      expected[i] += i % group ? expected[i - 1] : 0;
    SAME(x.to_host(), expected);
  }
}

/// Pairs of neighbours exchange values, as often as their own data says.
static void exchange(Item<1> it, View<const int> rounds, View<int> x, int more) {
  const auto tile = it.local_memory<int, 32>();
  const int count = rounds(it.global(0) / 2);
  if (count == 1)
    return;
  int own = x(it.global(0));
  const auto step = [&] {
    tile(it.local(0)) = own;
    it.barrier();
    own += 2 * tile(it.local(0) ^ 1);
    it.barrier();
  };
  for (int round = 0; round < count; ++round)
    step();
  for (int left = count; left > 2; left = left % 2 ? left + 1 : left / 2)
    step();
  if (more > 0)
    step();
  x(it.global(0)) = own;
}

static void barriersOnDifferentPaths(Device device) {
  const vector<int> rounds = table<int>(45, [](int64_t i) { return i * i % 7; });
  for (const int more : {0, 1}) {
    vector<int> expected = table<int>(90, [](int64_t i) { return i % 5; });
    Array<int> x(device, expected);
    launch(device, Range(90).group(32), exchange, Array<int>(device, rounds), x, more);
    for (int i = 0; i < 90; i += 2) {
      int steps = rounds[i / 2] == 1 ? 0 : rounds[i / 2] + more;
      for (int left = rounds[i / 2]; left > 2; left = left % 2 ? left + 1 : left / 2)
        ++steps;
      for (int &a = expected[i], &b = expected[i + 1]; steps > 0; --steps)
        std::tie(a, b) = std::pair(a + 2 * b, b + 2 * a);
    }
    SAME(x.to_host(), expected);
  }
}

struct Best {
  float value;
  int place;
};

static void reduce(Item<2> it, View<const float, 2> x, View<float, 3> out) {
  const auto i = it.global(0), j = it.global(1);
  const Best best = it.group_reduce(Best{x(i, j), int(i * 100 + j)}, [](Best a, Best b) {
    return a.value > b.value || (a.value == b.value && a.place < b.place) ? a : b;
  });
  out(i, j, 0) = it.group_sum(x(i, j));
  out(i, j, 1) = it.group_min(x(i, j));
  out(i, j, 2) = static_cast<float>(it.group_max(j));
  out(i, j, 3) = static_cast<float>(best.place);
}

static void reductions(Device device) {
  constexpr int rows = 21, columns = 45;
  const vector<float> x = sample<float>(rows * columns);
  for (const auto [height, width] : {std::pair{1, 1}, {4, 5}, {16, 32}}) {
    Array<float, 3> out(device, rows, columns, 4);
    launch(device, Range(rows, columns).group(height, width), reduce,
           Array<float, 2>(device, x, rows, columns), out);
    SAME(out.to_host(), table<float>(rows * columns * 4, [&](int64_t place) {
           const int top = place / 4 / columns / height * height;
           const int left = place / 4 % columns / width * width;
           float found[] = {0, 99, 0, 0}, best = -99;
           for (int i = top; i < std::min(top + height, rows); ++i)
             for (int j = left; j < std::min(left + width, columns); ++j) {
               const float value = x[i * columns + j];
               found[0] += value;
               found[1] = std::min(found[1], value);
               found[2] = static_cast<float>(j);
               found[3] = value > best ? static_cast<float>(i * 100 + j) : found[3];
               best = std::max(best, value);
             }
           return found[place % 4];
         }));
  }
}

template <class T>
void contend(Item<1> it, View<const T> x, View<T> totals, View<T> seen) {
  const auto own = it.template local_memory<T, 1>();
  const T value = x(it.global(0));
  if (it.local(0) == 0)
    own(0) = 0;
  it.barrier();
  atomic_add(own(0), value);
  it.barrier();
  if (it.local(0) == 0)
    atomic_add(totals(0), own(0));
  atomic_min(totals(1), value);
  atomic_max(totals(2), value);
  seen(static_cast<int64_t>(atomic_add(totals(3), 1))) += 1;
  atomic_add(totals(4), atomic_exchange(totals(5), value));
  if (atomic_compare_exchange(totals(6), 0, 7) == 0)
    atomic_add(totals(7), 1);
}

template <class T>
void atomics(Device device) {
  constexpr int n = 20'000;
  const vector<T> x = table<T>(n, [](int64_t i) {
    return (i * 37 % 67 - (std::is_signed_v<T> ? 30 : 0)) * (sizeof(T) == 8 ? 1'000'000'007 : 1);
  });
  Array<T> totals(device, 8), seen(device, n);
  launch(device, Range(n).group(100), contend<T>, Array<T>(device, x), totals, seen);
  const vector<T> found = totals.to_host();
  const T sum = std::accumulate(x.begin(), x.end(), T());
  SAME(found, {sum, std::ranges::min(x), std::ranges::max(x), n, sum - found[5], found[5], 7, 1});
  SAME(seen.to_host(), vector<T>(n, 1));
}

static void bits(Device device) {
  Array<uint64_t> words(device, {~uint64_t{0}, 0, 0});
  const auto kernel = [](Item<1> it, View<uint64_t> words) {
    const uint64_t bit = uint64_t{1} << it.global(0) % 60;
    atomic_and(words(0), ~bit);
    atomic_or(words(1), bit);
    atomic_xor(words(2), bit);
  };
  launch(device, Range(125), kernel, words);
  SAME(words.to_host(), {uint64_t{15} << 60, ~uint64_t{0} >> 4, 31});
}

int main(int argc, char **argv) {
  return onEachDevice(argc, argv,
                      {partialGroups, barriersInALoop, barriersOnDifferentPaths, reductions,
                       atomics<int>, atomics<uint64_t>, atomics<float>, atomics<double>, bits});
}
