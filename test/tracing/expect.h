// Compares tensors with values that are written out, or computed in plain loops.
#pragma once

#include <cotan/tensor.hpp>

#include <cmath>
#include <iostream>

using cotan::dtype;
using cotan::Shape;
using cotan::Tensor;

inline int failures = 0;

inline void report(int line, bool holds, const char *what) {
  if (!holds)
    std::cout << "line " << line << ": wrong " << what << '\n';
  failures += !holds;
}

/// The expected tensor also gives the shape and the dtype.
inline void compare(int line, const Tensor &actual, const Tensor &expected) {
  const double tolerance = expected.dtype() == dtype::float64   ? 1e-11
                           : expected.dtype() == dtype::float32 ? 1e-5
                                                                : 0;
  const std::vector<double> a = actual.to_vector<double>(), b = expected.to_vector<double>();
  bool same = actual.shape() == expected.shape() && actual.dtype() == expected.dtype();
  for (size_t i = 0; same && i < a.size(); ++i)
    same = std::isfinite(b[i]) ? std::abs(a[i] - b[i]) <= tolerance * (1 + std::abs(b[i]))
                               : a[i] == b[i] || (std::isnan(a[i]) && std::isnan(b[i]));
  if (!same)
    std::cout << "line " << line << ": " << actual << ", not " << expected << '\n';
  failures += !same;
}

#define EXPECT(...) report(__LINE__, static_cast<bool>(__VA_ARGS__), #__VA_ARGS__)
#define SAME(...) compare(__LINE__, __VA_ARGS__)

/// Of float64, between -1 and 1, in no order.
inline Tensor sample(const Shape &shape, double phase = 0) {
  std::vector<double> values(cotan::zeros(shape).size());
  for (double &value : values)
    value = std::sin(phase += 1.7);
  return {values, shape};
}

template <class F>
Tensor each(const Tensor &x, F f) {
  std::vector<double> values = x.to_vector<double>();
  for (double &value : values)
    value = f(value);
  return {values, x.shape()};
}
