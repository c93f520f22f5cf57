// Random numbers from Philox. A key is its state: the cipher's key, and the first counter.
#include "Tracing/Operands.h"

#include <cmath>
#include <numbers>

namespace cotan::inline tensor_v1::random {

using namespace tracing;

namespace {

/// Keys are derived under another cipher key than numbers are drawn, so that the two are unrelated.
constexpr uint64_t derivation = 0x9E3779B97F4A7C15;

void requireKey(const Tensor &key) {
  if (typeOf(key) != Type{dtype::uint64, {2}})
    fail(str(key) + " is not a key", "make one with random::key, split or fold_in");
}

Tensor bits(const Tensor &key, const Type &type) {
  requireKey(key);
  return emitAll("rng_bit_generator", {key}, {typeOf(key), type},
                 "rng_algorithm = #stablehlo<rng_algorithm PHILOX>")[1];
}

int digitsOf(dtype type) {
  if (kindOf(type) != Kind::Float)
    fail(nameOf(type) + " is not a floating dtype", "use random::integers");
  return type == dtype::float64   ? 53
         : type == dtype::float32 ? 24
         : type == dtype::float16 ? 11
                                  : 8;
}

/// Multiples of 2^-digits below 1, in float32 or float64.
Tensor fractions(const Tensor &key, const Shape &shape, int digits) {
  const bool isWide = digits > 24;
  const Type words{isWide ? dtype::uint64 : dtype::uint32, shape};
  const Tensor top = emit("shift_right_logical",
                          {bits(key, words), constant((isWide ? 64 : 32) - digits, words)}, words);
  return convert(top, isWide ? dtype::float64 : dtype::float32) * std::ldexp(1.0, -digits);
}

} // namespace

Tensor key(uint64_t seed) { return Tensor({seed, uint64_t{0}}); }

Tensor fold_in(const Tensor &key, const TensorOrNumber &integer) {
  Op op("random::fold_in");
  requireKey(key);
  const Tensor counter = convert(integerScalar(integer, "what is folded in"), dtype::uint64);
  return op.finish(
      bits(key + stack({constant(derivation, typeOf(counter)), counter}), typeOf(key)));
}

std::vector<Tensor> split(const Tensor &key, int64_t count) {
  const Blame blame("random::split");
  if (count < 0)
    fail("cannot make " + str(count) + " keys", "give a count of 0 or more");
  Tensors keys;
  for (int64_t i = 0; i < count; ++i)
    keys.push_back(fold_in(key, i));
  return keys;
}

Tensor uniform(const Tensor &key, const Shape &shape, dtype type) {
  Op op("random::uniform");
  return op.finish(convert(fractions(key, shape, digitsOf(type)), type));
}

Tensor normal(const Tensor &key, const Shape &shape, dtype type) {
  Op op("random::normal");
  const int digits = std::max(digitsOf(type), 24);
  // The middles of the steps between -1 and 1, which leaves out both infinities.
  const Tensor centred = (2 * fractions(key, shape, digits) - 1) + std::ldexp(1.0, -digits);
  return op.finish(
      convert(std::numbers::sqrt2 * emit("chlo.erf_inv", {centred}, typeOf(centred)), type));
}

Tensor integers(const Tensor &key, const Shape &shape, int32_t low, int32_t high) {
  Op op("random::integers");
  if (low >= high)
    fail("there is no integer from " + str(low) + " up to " + str(high),
         "the upper bound is left out, so it must be the greater");
  // With 64 bits, the bias of the remainder is under 2^-32.
  const Tensor offsets = bits(key, {dtype::uint64, shape}) % (int64_t{high} - low);
  return op.finish(convert(convert(offsets, dtype::int64) + low, dtype::int32));
}

Tensor permutation(const Tensor &key, int64_t count) {
  Op op("random::permutation");
  return op.finish(argsort(bits(key, {dtype::uint64, {count}})));
}

} // namespace cotan::inline tensor_v1::random
