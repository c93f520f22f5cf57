// The functions of libm in kernels, against the host's in long double.
// RUN: %each_device %cxx %s
#include "devices.h"

#include <limits>

// clang-format off
#define FUNCTIONS(F)                                                                               \
  F(exp(x)) F(exp2(x)) F(expm1(x)) F(log(x)) F(log2(x)) F(log10(x)) F(log1p(x)) F(cbrt(x))         \
  F(sqrt(x)) F(sin(x)) F(cos(x)) F(tan(x)) F(asin(x)) F(acos(x)) F(atan(x)) F(sinh(x)) F(cosh(x))  \
  F(tanh(x)) F(asinh(x)) F(acosh(x)) F(atanh(x)) F(erf(x)) F(erfc(x)) F(trunc(x)) F(round(x))      \
  F(rint(x)) F(floor(x)) F(ceil(x)) F(fabs(x)) F(pow(x, y)) F(atan2(x, y)) F(hypot(x, y))          \
  F(fmod(x, y)) F(fdim(x, y)) F(fmin(x, y)) F(fmax(x, y)) F(copysign(x, y)) F(ldexp(x, -9))        \
  F(isnan(x)) F(isinf(x)) F(isfinite(x))
// clang-format on

#define NAME(call) #call,
static const char *const names[] = {FUNCTIONS(NAME)};
constexpr int64_t functionCount = std::size(names);

template <class T>
void evaluate(T x, T y, T *out) {
#define STORE(call) *out++ = static_cast<T>(std::call);
  FUNCTIONS(STORE)
}

template <class T>
vector<T> arguments() {
  using limits = std::numeric_limits<T>;
  vector<T> all{0, 0.5, 1, 1.5, 2, 2.5, 3, T(M_PI), T(M_PI / 2), limits::infinity(), limits::max()};
  for (int i = 0; i < 300; ++i)
    all.insert(all.end(),
               {T(std::exp(i * 0.55 - 82)), T(i * 0.0213), T(i * 2.37), T(1 + (i - 150) * 1e-6)});
  for (size_t i = 0, count = all.size(); i < count; ++i)
    all.push_back(-all[i]);
  all.push_back(limits::quiet_NaN());
  return all;
}

template <class T>
void check(Device device) {
  using limits = std::numeric_limits<T>;
  vector<T> x = arguments<T>();
  const int64_t count = std::ssize(x);
  vector<T> y = table<T>(count, [&](int64_t i) { return x[i * 911 % count]; });
  const vector<T> special{0, -T(0), 1, -1, 2, -3, 0.5, INFINITY, -INFINITY, NAN};
  for (const T a : special)
    for (const T b : special) {
      x.push_back(a);
      y.push_back(b);
    }
  Array<T, 2> out(device, x.size(), functionCount);
  const auto kernel = [](Item<1> it, View<const T> x, View<const T> y, View<T, 2> out) {
    evaluate(x(it.global(0)), y(it.global(0)), out[it.global(0)].data());
  };
  launch(device, Range(x.size()), kernel, Array<T>(device, x), Array<T>(device, y), out);
  const vector<T> found = out.to_host();
  bool isWrong[functionCount] = {};
  for (size_t i = 0; i < x.size(); ++i) {
    long double exact[functionCount];
    evaluate<long double>(x[i], y[i], exact);
    for (int f = 0; f < functionCount; ++f) {
      const T actual = found[i * functionCount + f], expected = static_cast<T>(exact[f]);
      // A GPU may flush subnormals.
      const long double allowed = 8 * limits::epsilon() * std::abs(exact[f]) + limits::min();
      if (actual == expected || (std::isnan(actual) && std::isnan(expected)) ||
          (std::isfinite(expected) && std::abs(actual - exact[f]) <= allowed) ||
          std::exchange(isWrong[f], true))
        continue;
      char text[200];
      std::snprintf(text, sizeof(text), "%s of %zu bytes at %.17g, %.17g is %.17g, not %.17g",
                    names[f], sizeof(T), double(x[i]), double(y[i]), double(actual),
                    double(expected));
      report(__LINE__, text);
    }
  }
}

int main(int argc, char **argv) { return onEachDevice(argc, argv, {check<float>, check<double>}); }
