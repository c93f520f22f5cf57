// Runs tests on the CPU, Vulkan and OpenGL, which must all be there, and on CUDA if it is.
#pragma once

#include <cotan/kernel.hpp>

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <vector>

using namespace cotan;
using std::int64_t;
using std::vector;

inline int failures = 0;
inline std::string current;

inline void report(int line, const std::string &text) {
  std::printf("%s, line %d: %s\n", current.c_str(), line, text.c_str());
  ++failures;
}

template <class T>
void compare(int line, const vector<T> &actual, const vector<T> &expected, double tolerance = 0) {
  if (actual.size() != expected.size())
    return report(line, "the sizes differ");
  for (size_t i = 0; i < actual.size(); ++i) {
    const auto a = static_cast<double>(actual[i]), b = static_cast<double>(expected[i]);
    if (actual[i] != expected[i] &&
        !(tolerance > 0 && std::abs(a - b) <= tolerance * (1 + std::abs(b))))
      return report(line, "element " + std::to_string(i) + " is " + std::to_string(a) + ", not " +
                              std::to_string(b));
  }
}

#define SAME(...) compare(__LINE__, __VA_ARGS__)
#define EXPECT(...) ((__VA_ARGS__) ? void() : report(__LINE__, #__VA_ARGS__))

template <class T, class F>
vector<T> table(int64_t count, F element) {
  vector<T> values(count);
  for (int64_t i = 0; i < count; ++i)
    values[i] = static_cast<T>(element(i));
  return values;
}

/// Multiples of 1/8 from -4 on, whose sums are exact in any order.
template <class T>
vector<T> sample(int64_t count, int64_t seed = 0) {
  return table<T>(
      count, [&](int64_t i) { return static_cast<double>((i * 37 + seed * 11) % 67) / 8 - 4; });
}

/// The arguments name the devices, if there are any.
inline int onEachDevice(int argc, char **argv, std::initializer_list<void (*)(Device)> tests) {
  vector<std::string> names(argv + 1, argv + argc);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  if (names.empty()) {
    names = {"cpu", "vulkan", "opengl"};
    for (const Device device : Device::all())
      if (device.name() == "cuda:0")
        names.emplace_back("cuda");
  }
  for (const std::string &name : names)
    for (const auto test : tests)
      try {
        test(Device(current = name));
      } catch (const device_error &error) {
        report(0, error.what());
      }
  return failures != 0;
}
