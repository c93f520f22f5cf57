// Ranges, groups, indices, arrays, and the order of launches.
// RUN: %each_device %cxx -Wall -Wextra -Werror %s
#include "devices.h"

#include <thread>

template <class T>
void saxpy(Item<1> it, View<T> z, T a, View<const T> x, View<const T> y) {
  const auto i = it.global(0);
  z(i) = a * x(i) + y(i);
}

template <class T>
void sizes(Device device) {
  for (const int64_t n : {0, 1, 7, 256, 257, 1500, 100'003}) {
    const vector<T> x = sample<T>(n), y = sample<T>(n, 1);
    const Array<T> onX(device, x), onY(device, y);
    // One more element than the range, which must stay as it is.
    vector<T> expected = table<T>(n, [&](int64_t i) { return 2 * x[i] + y[i]; });
    expected.push_back(0);
    const auto check = [&](const auto &range) {
      Array<T> z(device, n + 1);
      launch(device, range, saxpy<T>, z, 2.0, onX, onY);
      SAME(z.to_host(), expected);
    };
    check(Range(n));
    check(Range(n).group(48));
    check(Range(n).group(fixed<1024>));
  }
}

template <int Rank>
void describe(Item<Rank> it, View<int64_t, 2> out) {
  int64_t row = 0;
  for (int d = 0; d < Rank; ++d)
    row = row * it.extent(d) + it.global(d);
  for (int d = 0; d < Rank; ++d)
    out[row][d] += it.global(d) + 100 * it.local(d) + 10'000 * it.group(d) +
                   1'000'000 * it.group_size(d) + 100'000'000 * it.group_count(d);
}

template <int Rank, class Items>
void checkIndices(Device device, const Items &range, std::array<int64_t, Rank> extents,
                  std::array<int64_t, Rank> group) {
  const int64_t count = View<int, Rank>(nullptr, extents).size();
  Array<int64_t, 2> out(device, count, Rank);
  launch(device, range, describe<Rank>, out);
  SAME(out.to_host(), table<int64_t>(count * Rank, [&](int64_t place) {
         const int64_t d = place % Rank;
         int64_t i = place / Rank;
         for (int later = Rank - 1; later > d; --later)
           i /= extents[later];
         i %= extents[d];
         return i + 100 * (i % group[d]) + 10'000 * (i / group[d]) + 1'000'000 * group[d] +
                100'000'000 * ((extents[d] + group[d] - 1) / group[d]);
       }));
}

static void indices(Device device) {
  checkIndices<1>(device, Range(77).group(10), {77}, {10});
  checkIndices<2>(device, Range(19, 45), {19, 45}, {8, 32});
  checkIndices<2>(device, Range(301, 3), {301, 3}, {64, 4});
  checkIndices<2>(device, Range(3, 9001).group(2, 7), {3, 9001}, {2, 7});
  checkIndices<2>(device, Range(0, 5), {0, 5}, {1, 1});
  checkIndices<3>(device, Range(5, 6, 7).group(2, 3, 4), {5, 6, 7}, {2, 3, 4});
  checkIndices<3>(device, Range(31, 32, 33).group(fixed<3, 1, 8>), {31, 32, 33}, {3, 1, 8});
}

static void mark(Item<1> it, View<int> marks) { marks(it.global(0) + 5) += 1 + int(it.local(0)); }

static void rangesOnTheDevice(Device device) {
  constexpr int most = 140'000;
  Array<int> bounds(device, 2), count(device, 1), marks(device, most + 5);
  const auto choose = [](Item<1>, View<int> bounds, View<int> count, int begin, int end) {
    bounds(0) = begin;
    bounds(1) = count(0) = end;
  };
  // The last has more groups than one dispatch may.
  for (const auto [begin, end, group] :
       {std::array{0, 0, 4}, {9, -2, 4}, {-5, 1000, 64}, {3, 4, 1024}, {11, most, 2}}) {
    const auto expect = [&](int first) {
      SAME(marks.to_host(), table<int>(most + 5, [&](int64_t place) {
             return place - 5 >= first && place - 5 < end ? 1 + (place - 5 - first) % group : 0;
           }));
      marks.zero();
    };
    launch(device, Range(1), choose, bounds, count, begin, end);
    launch(device, between(bounds).group(group), mark, marks);
    expect(begin);
    launch(device, Range(count).group(group), mark, marks);
    expect(0);
    launch(device, between(begin, end).group(group), mark, marks);
    expect(begin);
  }
  // The count is that of the moment when the launch starts.
  count.copy_from(vector{3000});
  launch(device, Range(count), [](Item<1>, View<int> count) { atomic_add(count(0), 2); }, count);
  SAME(count.to_host(), {9000});
}

static void order(Device device) {
  const auto step = [](Item<1> it, View<const unsigned> from, View<unsigned> to) {
    to(it.global(0)) = 3 * from((it.global(0) + 1) % from.size()) + 1;
  };
  vector<unsigned> expected = table<unsigned>(300, [](int64_t i) { return i; });
  Array<unsigned> a(device, expected);
  for (int round = 0; round < 100; ++round) {
    Array<unsigned> b(device, 300);
    launch(device, Range(300), step, a, b);
    round % 2 ? a.copy_from(b) : swap(a, b);
    expected = table<unsigned>(300, [&](int64_t i) { return 3 * expected[(i + 1) % 300] + 1; });
  }
  device.synchronize();
  const Array<unsigned> copy = a;
  a.zero();
  for (const char *name : {"cpu", "vulkan", "opengl"}) {
    Array<unsigned> elsewhere(device.is_cpu() ? device : Device(name), 300);
    elsewhere.copy_from(copy);
    SAME(elsewhere.to_host(), expected);
  }
}

static void oneArrayTwice(Device device) {
  Array<float> x(device, {1, 2, 3});
  launch(device, Range(3), saxpy<float>, x, 2, x, x);
  SAME(x.to_host(), {3, 6, 9});
}

static void hostThreads(Device device) {
  vector<float> results[3];
  vector<std::thread> threads;
  threads.reserve(3);
  for (vector<float> &result : results)
    threads.emplace_back([&] {
      Array<float> x(device, {1, 2}), y(device, 2);
      for (int i = 0; i < 50; ++i)
        launch(device, Range(2), saxpy<float>, y, 1, x, y);
      result = y.to_host();
    });
  for (std::thread &thread : threads)
    thread.join();
  for (const vector<float> &result : results)
    SAME(result, {50, 100});
}

int main(int argc, char **argv) {
  return onEachDevice(argc, argv,
                      {sizes<half>, sizes<float>, sizes<double>, indices, rangesOnTheDevice, order,
                       oneArrayTwice, hostThreads});
}
