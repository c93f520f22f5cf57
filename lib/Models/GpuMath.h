// The arithmetic under the GPUs' libm: bits, series and reductions of arguments.
//
// It counts on nothing but rounded sums, products and quotients, since a shader's multiply-add need
// not be fused.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <numbers>

#pragma clang fp contract(off)

namespace cotan::gpu {

template <class T>
constexpr bool isDouble = sizeof(T) == 8;
template <class T>
using Bits = std::conditional_t<isDouble<T>, uint64_t, uint32_t>;
template <class T>
constexpr int fractionBits = std::numeric_limits<T>::digits - 1;
template <class T>
constexpr int bias = std::numeric_limits<T>::max_exponent - 1;
template <class T>
constexpr T infinity = std::numeric_limits<T>::infinity();
template <class T>
constexpr T notANumber = std::numeric_limits<T>::quiet_NaN();
template <class T>
constexpr T pi = std::numbers::pi_v<T>;
template <class T>
constexpr T ln2 = std::numbers::ln2_v<T>;

template <class T>
T magnitude(T x) {
  return __builtin_elementwise_abs(x);
}
template <class T>
T roundDown(T x) {
  return __builtin_elementwise_floor(x);
}
template <class T>
T root(T x) {
  return __builtin_elementwise_sqrt(x);
}
template <class T>
T withSignOf(T x, T sign) {
  return __builtin_elementwise_copysign(x, sign);
}

/// A number as the exact sum of two.
template <class T>
struct Pair {
  T high, low;
};

template <class T>
Pair<T> exactSum(T a, T b) {
  const T sum = a + b, part = sum - a;
  return {sum, (a - (sum - part)) + (b - part)};
}

template <class T>
Pair<T> halves(T x) {
  const T high =
      std::bit_cast<T>(std::bit_cast<Bits<T>>(x) & ~Bits<T>{0} << (fractionBits<T> + 2) / 2);
  return {high, x - high};
}

/// The second is wrong only in the product of the two low halves.
template <class T>
Pair<T> longProduct(T a, T b) {
  const auto [a1, a0] = halves(a);
  const auto [b1, b0] = halves(b);
  const T product = a * b;
  return {product, a1 * b1 - product + a1 * b0 + a0 * b1 + a0 * b0};
}

template <class T>
T powerOfTwo(int exponent) {
  return std::bit_cast<T>(static_cast<Bits<T>>(exponent + bias<T>) << fractionBits<T>);
}

/// For any exponent. The largest factor comes last, so a subnormal is rounded about once.
template <class T>
T scaled(T x, int exponent) {
  constexpr int most = bias<T> - 1;
  const auto take = [&] {
    const int part = exponent > most ? most : exponent < -most ? -most : exponent;
    exponent -= part;
    return powerOfTwo<T>(part);
  };
  const T last = take(), middle = take();
  return x * take() * middle * last;
}

/// Leaves a positive finite `x` from 1 up to 2, and returns the exponent that it had.
template <class T>
int takeExponent(T &x) {
  const bool isSubnormal = x < std::numeric_limits<T>::min();
  const auto bits = std::bit_cast<Bits<T>>(isSubnormal ? x * T(0x1p64) : x);
  constexpr Bits<T> fraction = (Bits<T>{1} << fractionBits<T>)-1;
  x = std::bit_cast<T>((bits & fraction) | std::bit_cast<Bits<T>>(T(1)));
  return static_cast<int>(bits >> fractionBits<T>) - bias<T> - (isSubnormal ? 64 : 0);
}

constexpr long double overFactorial(int n) { return n < 2 ? 1 : overFactorial(n - 1) / n; }

/// The sum of `Coefficient(k) * x^k`, with as many terms as a double or a float needs.
template <auto Coefficient, int ForDouble, int ForFloat, int K = 0, class T>
[[gnu::always_inline]] inline T series(T x) {
  constexpr auto own = static_cast<T>(Coefficient(K));
  if constexpr (K + 1 == (isDouble<T> ? ForDouble : ForFloat))
    return own;
  else
    return own + x * series<Coefficient, ForDouble, ForFloat, K + 1>(x);
}

/// The first has so few bits that its products with exponents are exact.
template <class T>
constexpr Pair<T> splitLn2 = isDouble<T> ? Pair<T>{T(0x1.62e42ffp-1), T(-0x1.718432a1b0e26p-35)}
                                         : Pair<T>{T(0x1.62e8p-1), T(-0x1.e8082e3086543p-16)};

/// exp(x + small) is 2^exponent * (1 + rest).
template <class T>
struct Exponential {
  int exponent;
  T rest;

  explicit Exponential(T x, T small = 0) {
    constexpr T far = 2 * bias<T>;
    if (!(magnitude(x) < far)) {
      exponent = x > 0 ? 3 * bias<T> : x < 0 ? -3 * bias<T> : 0;
      rest = __builtin_isnan(x) ? x : 0;
      return;
    }
    const T count = roundDown(x * std::numbers::log2e_v<T> + T(0.5));
    const T r = x - count * splitLn2<T>.high + (small - count * splitLn2<T>.low);
    exponent = static_cast<int>(count);
    rest = r + r * r * series<[](int k) { return overFactorial(k + 2); }, 12, 6>(r);
  }

  T value(int more = 0) const { return scaled(1 + rest, exponent + more); }
};

/// Of a positive finite number, with some bits more than a T has.
template <class T>
Pair<T> longLogarithm(T x) {
  int exponent = takeExponent(x);
  if (x > std::numbers::sqrt2_v<T>) {
    x *= T(0.5);
    ++exponent;
  }
  // It is twice the inverse hyperbolic tangent of s.
  const Pair<T> below = exactSum(x, T(1));
  const T s = (x - 1) / below.high, square = s * s;
  const Pair<T> back = longProduct(s, below.high);
  const T error = (x - 1 - back.high - back.low - s * below.low) / below.high;
  const T tail = s * square * series<[](int k) { return 2.0L / (2 * k + 3); }, 11, 5>(square);
  const auto count = static_cast<T>(exponent);
  const Pair<T> sum = exactSum(count * splitLn2<T>.high, 2 * s);
  return exactSum(sum.high, tail + (sum.low + 2 * error * (1 + square) + count * splitLn2<T>.low));
}

/// The fraction of 2 / pi, after two words for the bits before its point.
inline constexpr uint64_t twoOverPi[] = {0,
                                         0,
                                         0xa2f9836e4e441529,
                                         0xfc2757d1f534ddc0,
                                         0xdb6295993c439041,
                                         0xfe5163abdebbc561,
                                         0xb7246e3a424dd2e0,
                                         0x06492eea09d1921c,
                                         0xfe1deb1cb129a73e,
                                         0xe88235f52ebb4484,
                                         0xe99c7026b45f7e41,
                                         0x3991d639835339f4,
                                         0x9c845f8bbdf9283b,
                                         0x1ff897ffde05980f,
                                         0xef2f118b5a0a6d1f,
                                         0x6d367ecf27cb09b7,
                                         0x4f463f669e5fea2d,
                                         0x7527bac7ebe5f17b,
                                         0x3d0739f78a5292ea,
                                         0x6bfb5fb11f8d5d08};

/// A positive x is `quarter` quarter turns, up to whole turns, and `rest`.
template <class T>
struct Angle {
  int quarter;
  T rest;

  explicit Angle(T x) {
    if (x < (isDouble<T> ? T(0x1p20) : T(0x1p8))) {
      const T count = roundDown(x * (2 / pi<T>)+T(0.5));
      quarter = static_cast<int>(count);
      // All but the last have room for the bits of the count.
      constexpr T first = isDouble<T> ? 0x1.921fb544p+0 : 0x1.922p+0,
                  second = isDouble<T> ? 0x1.0b4611a6p-34 : -0x1.2aeep-18,
                  third = isDouble<T> ? 0x1.3198a2e037073p-69 : -0x1.e973dcb3b399dp-35;
      rest = x - count * first - count * second - count * third;
    } else if (x < infinity<T>) {
      reduceLarge(x);
    } else {
      quarter = 0;
      rest = notANumber<T>;
    }
  }

  /// Of the angle after `more` quarter turns.
  T sine(int more = 0) const {
    const T square = -rest * rest;
    const T value =
        (quarter + more) & 1
            ? 1 + square * series<[](int k) { return overFactorial(2 * k + 2); }, 8, 5>(square)
            : rest + rest * square *
                         series<[](int k) { return overFactorial(2 * k + 3); }, 8, 4>(square);
    return (quarter + more) & 2 ? -value : value;
  }

private:
  /// Multiplies the digits of x by those 128 bits of 2 / pi that give neither whole turns nor dust.
  void reduceLarge(T x) {
    const int first = takeExponent(x) - fractionBits<T> - 2 + 128;
    const auto digits = static_cast<uint64_t>(x * powerOfTwo<T>(fractionBits<T>));
    const auto wordAt = [&](int word) {
      const uint64_t *at = twoOverPi + first / 64 + word;
      return at[0] << first % 64 | at[1] >> 1 >> (63 - first % 64);
    };
    const uint64_t low = wordAt(1), a0 = digits & UINT32_MAX, a1 = digits >> 32,
                   b0 = low & UINT32_MAX, b1 = low >> 32;
    const uint64_t middle = a1 * b0 + (a0 * b0 >> 32), other = a0 * b1 + (middle & UINT32_MAX);
    const uint64_t high = digits * wordAt(0) + a1 * b1 + (middle >> 32) + (other >> 32);
    quarter = static_cast<int>((high + (uint64_t{1} << 61)) >> 62);
    const T fraction = static_cast<T>(static_cast<int64_t>(high << 2)) * T(0x1p-64) +
                       static_cast<T>(digits * low >> 1) * T(0x1p-125);
    rest = fraction * (pi<T> / 2);
  }
};

} // namespace cotan::gpu
