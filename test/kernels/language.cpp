// Plain C++ gives the same results in a kernel as on the host.
// RUN: %each_device %cxx -Wall -Wextra -Werror %s
#include "devices.h"

#include <algorithm>
#include <bit>
#include <complex>
#include <cstring>

/// `f` maps the index of an item to a number.
template <class F>
void agrees(int line, Device device, F f, double tolerance = 0) {
  using T = decltype(f(int64_t{0}));
  Array<T> out(device, 500);
  launch(
      device, Range(500), [f](Item<1> it, View<T> out) { out(it.global(0)) = f(it.global(0)); },
      out);
  compare(line, out.to_host(), table<T>(500, f), tolerance);
}
#define AGREES(...) agrees(__LINE__, device, __VA_ARGS__)

static uint64_t scrambled(int64_t i) { return (i * 0x9e3779b97f4a7c15) ^ (i << 7); }

template <class T>
void integers(Device device) {
  AGREES([](int64_t i) {
    using U = std::make_unsigned_t<T>;
    const T a = T(scrambled(i) >> 1), b = T(T(scrambled(i + 1) >> (i % 60)) | 2);
    const U mixed =
        U(a / b) + U(a % b) + U(a >> (i % 7)) + U(std::min(a, b)) + U(uint64_t(a) * U(b));
    const U counts = std::popcount(U(a)) + std::countl_zero(U(b)) + std::countr_zero(U(a));
    return T(U(mixed + counts) ^ std::rotl(U(a), int(i)) ^ U(U(a) > U(b) ? U(a) - U(b) : 0));
  });
}

static void conversions(Device device) {
  AGREES([](int64_t i) { return static_cast<half>(static_cast<float>(i - 250) * 263.17f); });
  AGREES([](int64_t i) { return static_cast<half>(1e-8 * static_cast<double>(i * i)); });
  AGREES([](int64_t i) -> half { return half(i) < half(77) ? half(half(i) / half(3)) : -half(i); });
  AGREES([](int64_t i) { return int8_t(float(i - 250) / 2.5f) + uint16_t(double(i) * 131.1); });
  AGREES([](int64_t i) { return double(scrambled(i)) + double(int8_t(i)) * 1e18; });
}

struct Particle {
  float position[3];
  bool isAlive;
  signed char kind;
  short cell;
  double mass;
};

static void move(Item<1> it, View<const Particle> from, View<Particle> to, Particle change) {
  Particle own = from(from.size() - 1 - it.global(0));
  if (own.isAlive)
    own.position[own.kind] += change.position[own.kind];
  own.cell = short(own.cell - change.cell);
  own.mass *= change.mass;
  to(it.global(0)) = own;
}

static void structs(Device device) {
  const auto particle = [](int64_t i) {
    return Particle{{1, 2, 3}, i % 2 == 0, static_cast<signed char>(i % 3), short(i), double(i)};
  };
  const Array<Particle> from(device, table<Particle>(50, particle));
  Array<Particle> to(device, 50);
  launch(device, Range(50), move, from, to, Particle{{10, 20, 30}, false, 0, 7, 0.5});
  const vector<Particle> found = to.to_host();
  for (int i = 0; i < 50; ++i) {
    const Particle &own = found[49 - i];
    EXPECT(own.position[i % 3] == float((i % 3 + 1) * (i % 2 ? 1 : 11)) && own.kind == i % 3);
    EXPECT(own.isAlive == (i % 2 == 0) && own.cell == i - 7 && own.mass == i / 2.0);
  }
}

[[gnu::noinline]] static int collatz(int64_t n) {
  for (int steps = 0;; ++steps) {
    if (n <= 1)
      return steps;
    n = n % 2 ? 3 * n + 1 : n / 2;
  }
}

static void controlFlow(Device device) {
  AGREES([](int64_t i) { return collatz(i); });
  AGREES([](int64_t i) {
    int total = 0;
    for (int a = 0; a < i % 13; ++a)
      for (int b = 0; b < 9; ++b) {
        switch ((a * b + i) % 5) {
        case 0:
          continue;
        case 1:
          total += a;
          [[fallthrough]];
        case 3:
          total += b;
          break;
        default:
          if (total > 200)
            return -total;
        }
        ++total;
      }
    return total;
  });
}

static constexpr short primes[] = {2, 3, 5, 7, 11, 13, 17};

static void privateMemory(Device device) {
  AGREES([](int64_t i) {
    std::array<unsigned char, 21> bytes{};
    for (int k = 0; k < 20; ++k) {
      auto *place = std::upper_bound(bytes.begin(), bytes.begin() + k, scrambled(i + k) % 251);
      std::copy_backward(place, bytes.begin() + k, bytes.begin() + k + 1);
      *place = scrambled(i + k) % 251;
    }
    uint32_t word = 0;
    std::memcpy(&word, bytes.data() + i % 17, 4);
    return word + primes[i % 7];
  });
  AGREES(
      [scale = 0.25f](int64_t i) {
        const std::complex<float> z(float(i) * scale, 2);
        return std::norm(z + std::conj(z) * 3.f);
      },
      1e-6);
}

static void pointers(Device device) {
  Array<float> a(device, {1, 2, 3}), b(device, {10, 20, 30});
  const auto kernel = [](auto it, auto a, auto b, int rounds) {
    float own = 100, *from = &a(it.global(0)), *to = &b(it.global(0));
    for (int round = 0; round < rounds; ++round) {
      *to += *from;
      std::swap(from, to);
    }
    float *const all[] = {from, to, &own};
    *all[it.global(0)] += 1000;
    *to += own;
  };
  launch(device, Range(3), kernel, a, b, 3);
  SAME(a.to_host(), {112, 1124, 1136});
  SAME(b.to_host(), {1023, 46, 69});
}

int main(int argc, char **argv) {
  return onEachDevice(argc, argv,
                      {integers<int8_t>, integers<uint16_t>, integers<int32_t>, integers<int64_t>,
                       conversions, structs, controlFlow, privateMemory, pointers});
}
