// The functions of libm for GPUs, whose own are rough for floats and missing for doubles.
#include "GpuMath.h"

namespace cotan::gpu {
namespace {

template <class T>
T trunc(T x) {
  return withSignOf(roundDown(magnitude(x)), x);
}

template <class T>
T round(T x) {
  const T whole = roundDown(magnitude(x));
  return withSignOf(magnitude(x) - whole >= T(0.5) ? whole + 1 : whole, x);
}

template <class T>
bool isOdd(T whole) {
  return whole - 2 * roundDown(whole / 2) == 1;
}

template <class T>
T rint(T x) {
  const T whole = roundDown(magnitude(x)), part = magnitude(x) - whole;
  return withSignOf(part > T(0.5) || (part == T(0.5) && isOdd(whole)) ? whole + 1 : whole, x);
}

template <class T>
T fdim(T x, T y) {
  return x <= y ? 0 : x - y;
}

/// Long division of the digits, as many bits at a time as 64 have room for.
template <class T>
T fmod(T x, T y) {
  T a = magnitude(x), b = magnitude(y);
  if (!(a < infinity<T>) || !(b > 0))
    return notANumber<T>;
  if (a < b)
    return x;
  const int exponent = takeExponent(b);
  int left = takeExponent(a) - exponent;
  const T unit = powerOfTwo<T>(fractionBits<T>);
  const auto divisor = static_cast<uint64_t>(b * unit);
  auto rest = static_cast<uint64_t>(a * unit);
  do {
    const int step = left < 63 - fractionBits<T> ? left : 63 - fractionBits<T>;
    rest = (rest << step) % divisor;
    left -= step;
  } while (left > 0);
  return withSignOf(scaled(static_cast<T>(rest), exponent - fractionBits<T>), x);
}

template <class T>
T exp(T x) {
  return Exponential<T>(x).value();
}

/// exp(x * factor), where the factor has more bits than a T.
template <class T>
T exponentialOf(T x, Pair<T> factor) {
  const Pair<T> product = longProduct(x, factor.high);
  return Exponential<T>(product.high, product.low + x * factor.low).value();
}

template <class T, long double Factor>
constexpr Pair<T> longConstant{static_cast<T>(Factor),
                               static_cast<T>(Factor - static_cast<T>(Factor))};

template <class T>
T exp2(T x) {
  return exponentialOf(x, longConstant<T, std::numbers::ln2_v<long double>>);
}

template <class T>
T exp10(T x) {
  return exponentialOf(x, longConstant<T, std::numbers::ln10_v<long double>>);
}

template <class T>
T expm1(T x) {
  const Exponential<T> e(x);
  if (x == 0 || e.exponent == 0)
    return x == 0 ? x : e.rest;
  if (e.exponent > 2 * fractionBits<T> || e.exponent < -2 * fractionBits<T>)
    return e.value() - 1;
  const T unit = powerOfTwo<T>(e.exponent);
  return (unit - 1) + unit * e.rest;
}

/// log(x) * factor
template <class T>
T logarithmOf(T x, Pair<T> factor) {
  if (!(x > 0 && x < infinity<T>))
    return x == 0 ? -infinity<T> : x > 0 ? x : notANumber<T>;
  const Pair<T> natural = longLogarithm(x);
  if (factor.high == 1)
    return natural.high;
  const Pair<T> product = longProduct(natural.high, factor.high);
  return product.high + (product.low + natural.high * factor.low + natural.low * factor.high);
}

template <class T>
T log(T x) {
  return logarithmOf(x, Pair<T>{1, 0});
}

template <class T>
T log2(T x) {
  return logarithmOf(x, longConstant<T, std::numbers::log2e_v<long double>>);
}

template <class T>
T log10(T x) {
  return logarithmOf(x, longConstant<T, std::numbers::log10e_v<long double>>);
}

template <class T>
T log1p(T x) {
  const Pair<T> sum = exactSum(T(1), x);
  if (sum.high == 1)
    return x;
  return log(sum.high) + (sum.high > 0 && x < infinity<T> ? sum.low / sum.high : 0);
}

template <class T>
T pow(T x, T y) {
  const T size = magnitude(x);
  if (y == 0 || x == 1 || (size == 1 && magnitude(y) == infinity<T>))
    return 1;
  const bool isOrdinary = size > 0 && size < infinity<T>;
  if (__builtin_isunordered(x, y) || (x < 0 && isOrdinary && y - roundDown(y) > 0))
    return notANumber<T>;
  const T result = isOrdinary              ? exponentialOf(y, longLogarithm(size))
                   : (size > 0) == (y > 0) ? infinity<T>
                                           : 0;
  return isOdd(y) ? withSignOf(result, x) : result;
}

template <class T>
T cbrt(T x) {
  const T size = magnitude(x);
  if (!(size > 0 && size < infinity<T>))
    return x;
  const T guess = exp(log(size) / 3);
  return withSignOf(guess + (size / (guess * guess) - guess) / 3, x);
}

template <class T>
T hypot(T x, T y) {
  x = magnitude(x);
  y = magnitude(y);
  if (x == infinity<T> || y == infinity<T>)
    return infinity<T>;
  const T larger = x > y ? x : y, ratio = (x > y ? y : x) / larger;
  return larger == 0 ? x + y : larger * root(1 + ratio * ratio);
}

template <class T>
T sin(T x) {
  return withSignOf(T(1), x) * Angle<T>(magnitude(x)).sine();
}

template <class T>
T cos(T x) {
  return Angle<T>(magnitude(x)).sine(1);
}

template <class T>
T tan(T x) {
  const Angle<T> angle(magnitude(x));
  return withSignOf(T(1), x) * angle.sine() / angle.sine(1);
}

/// Turns the argument back by a quarter and by a twelfth of a turn, until its series is short.
template <class T>
T atan(T x) {
  constexpr T root3 = std::numbers::sqrt3_v<T>;
  const bool isSteep = magnitude(x) > 1;
  T r = isSteep ? 1 / magnitude(x) : magnitude(x);
  const bool isFar = r > 2 - root3;
  r = isFar ? (root3 * r - 1) / (root3 + r) : r;
  const T square = -r * r;
  T angle = r + r * square * series<[](int k) { return 1.0L / (2 * k + 3); }, 13, 6>(square);
  angle = isFar ? pi<T> / 6 + angle : angle;
  return withSignOf(isSteep ? pi<T> / 2 - angle : angle, x);
}

template <class T>
T atan2(T y, T x) {
  const T up = magnitude(y), across = magnitude(x);
  const T angle = atan(up == across ? T(up != 0) : up / across);
  return withSignOf(withSignOf(T(1), x) < 0 ? pi<T> - angle : angle, y);
}

template <class T>
T cosineOfArcsine(T x) {
  return magnitude(x) <= 1 ? root((1 - x) * (1 + x)) : notANumber<T>;
}

template <class T>
T asin(T x) {
  return atan2(x, cosineOfArcsine(x));
}

template <class T>
T acos(T x) {
  return atan2(cosineOfArcsine(x), x);
}

template <class T>
T sinh(T x) {
  if (magnitude(x) > 20)
    return withSignOf(Exponential<T>(magnitude(x)).value(-1), x);
  const T grown = expm1(magnitude(x));
  return withSignOf((grown + grown / (grown + 1)) / 2, x);
}

template <class T>
T cosh(T x) {
  const T half = Exponential<T>(magnitude(x)).value(-1);
  return half + T(0.25) / half;
}

template <class T>
T tanh(T x) {
  const T shrunk = expm1(-2 * magnitude(x));
  return withSignOf(-shrunk / (2 + shrunk), x);
}

/// Beyond it a square plus one is the square.
template <class T>
constexpr T huge = isDouble<T> ? 0x1p28 : 0x1p14;

template <class T>
T asinh(T x) {
  const T size = magnitude(x), square = x * x;
  const bool isHuge = size > huge<T>;
  return withSignOf(
      log1p(isHuge ? size - 1 : size + square / (1 + root(1 + square))) + (isHuge ? ln2<T> : 0), x);
}

template <class T>
T acosh(T x) {
  const T excess = x - 1;
  if (!(excess >= 0))
    return notANumber<T>;
  const bool isHuge = x > huge<T>;
  return log1p(isHuge ? excess : excess + root(excess * (x + 1))) + (isHuge ? ln2<T> : 0);
}

template <class T>
T atanh(T x) {
  const T size = magnitude(x);
  return size > 1 ? notANumber<T> : withSignOf(log1p(2 * size / (1 - size)) / 2, x);
}

template <class T>
T errorFunctionNearZero(T x) {
  return x * series<[](int k) {
           return 2 * std::numbers::inv_sqrtpi_v<long double> * overFactorial(k) / (2 * k + 1);
         },
                    13, 7>(-x * x);
}

constexpr long double gaussianOfHalves(int k) {
  long double step = 0, value = 1;
  for (int n = 24; n >= 0; --n)
    step = overFactorial(n) - step / 4;
  for (int n = 0; n < k * k; ++n)
    value *= step;
  return value;
}

template <int K, class T>
[[gnu::always_inline]] inline T trapezoids(T square) {
  constexpr auto weight = static_cast<T>(gaussianOfHalves(K));
  if constexpr (K > (isDouble<T> ? 12 : 8))
    return 0;
  else
    return weight / (square + T(K * K) / 4) + trapezoids<K + 1>(square);
}

/// From 1/2 on: the trapezoid rule for its integral over the real line, and the term for the pole.
template <class T>
T complementOfError(T x) {
  if (x > 28)
    return 0;
  const Pair<T> square = longProduct(x, x);
  const T sum = x / pi<T> * (1 / (2 * square.high) + trapezoids<1>(square.high));
  const T pole = x < 2 * pi<T> ? 2 / (1 - exp(4 * pi<T> * x)) : 0;
  return sum * Exponential<T>(-square.high, -square.low).value() + pole;
}

template <class T>
T erf(T x) {
  const T size = magnitude(x);
  return size < T(0.5) ? errorFunctionNearZero(x) : withSignOf(1 - complementOfError(size), x);
}

template <class T>
T erfc(T x) {
  if (magnitude(x) < T(0.5))
    return 1 - errorFunctionNearZero(x);
  const T tail = complementOfError(magnitude(x));
  return x < 0 ? 2 - tail : tail;
}

} // namespace

#define COTAN_MODEL(name, body)                                                                    \
  extern "C" double cotan_gpu_##name(double x) noexcept { return body(x); }                        \
  extern "C" float cotan_gpu_##name##f(float x) noexcept { return body(x); }
#define COTAN_UNARY(name) COTAN_MODEL(name, name)
#define COTAN_BINARY(name)                                                                         \
  extern "C" double cotan_gpu_##name(double x, double y) noexcept { return name(x, y); }           \
  extern "C" float cotan_gpu_##name##f(float x, float y) noexcept { return name(x, y); }

// clang-format off
COTAN_UNARY(trunc) COTAN_UNARY(round) COTAN_UNARY(rint) COTAN_MODEL(nearbyint, rint)
COTAN_MODEL(roundeven, rint) COTAN_UNARY(exp) COTAN_UNARY(exp2) COTAN_UNARY(exp10)
COTAN_UNARY(expm1) COTAN_UNARY(log) COTAN_UNARY(log2) COTAN_UNARY(log10) COTAN_UNARY(log1p)
COTAN_UNARY(cbrt) COTAN_UNARY(sin) COTAN_UNARY(cos) COTAN_UNARY(tan) COTAN_UNARY(asin)
COTAN_UNARY(acos) COTAN_UNARY(atan) COTAN_UNARY(sinh) COTAN_UNARY(cosh) COTAN_UNARY(tanh)
COTAN_UNARY(asinh) COTAN_UNARY(acosh) COTAN_UNARY(atanh) COTAN_UNARY(erf) COTAN_UNARY(erfc)
COTAN_BINARY(fdim) COTAN_BINARY(fmod) COTAN_BINARY(pow) COTAN_BINARY(hypot) COTAN_BINARY(atan2)
    // clang-format on

    extern "C" {
  double cotan_gpu_ldexp(double x, int exponent) noexcept { return scaled(x, exponent); }
  float cotan_gpu_ldexpf(float x, int exponent) noexcept { return scaled(x, exponent); }
  double cotan_gpu_scalbn(double x, int exponent) noexcept { return scaled(x, exponent); }
  float cotan_gpu_scalbnf(float x, int exponent) noexcept { return scaled(x, exponent); }
  int64_t cotan_gpu_lround(double x) noexcept { return static_cast<int64_t>(round(x)); }
  int64_t cotan_gpu_lroundf(float x) noexcept { return static_cast<int64_t>(round(x)); }
  int64_t cotan_gpu_lrint(double x) noexcept { return static_cast<int64_t>(rint(x)); }
  int64_t cotan_gpu_lrintf(float x) noexcept { return static_cast<int64_t>(rint(x)); }
}

} // namespace cotan::gpu
