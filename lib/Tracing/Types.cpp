#include "Tracing/Types.h"

#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#include <sstream>

namespace cotan::tracing {
namespace {

/// Those of the StableHLO reader.
constexpr int64_t maxRank = 64, maxCount = int64_t{1} << 48;

thread_local const char *blamed = nullptr;

/// Calls `f` with a zero of the C++ type.
template <class F>
auto withHostType(dtype type, const F &f) {
  // clang-format off
  switch (type) {
  case dtype::boolean: return f(bool{});
  case dtype::int8: return f(int8_t{});
  case dtype::int16: return f(int16_t{});
  case dtype::int32: return f(int32_t{});
  case dtype::int64: return f(int64_t{});
  case dtype::uint8: return f(uint8_t{});
  case dtype::uint16: return f(uint16_t{});
  case dtype::uint32: return f(uint32_t{});
  case dtype::uint64: return f(uint64_t{});
  case dtype::float16: return f(_Float16{});
  case dtype::bfloat16: return f(__bf16{});
  case dtype::float32: return f(float{});
  case dtype::float64: return f(double{});
  }
  // clang-format on
  fail(str(static_cast<int64_t>(type)) + " is not a dtype", "use one of cotan::dtype's names");
}

} // namespace

Blame::Blame(const char *name) : outer(blamed) { blamed = name && outer ? outer : name; }
Blame::~Blame() { blamed = outer; }
const char *Blame::current() { return blamed ? blamed : "Tensor"; }

void fail(const std::string &cause, const std::string &remedy) {
  throw tensor_error("cotan: " + std::string(Blame::current()) + ": " + cause +
                     "\n  remedy: " + remedy);
}

Kind kindOf(dtype type) {
  return type == dtype::boolean ? Kind::Bool : type < dtype::float16 ? Kind::Integer : Kind::Float;
}

bool isUnsigned(dtype type) { return type >= dtype::uint8 && type <= dtype::uint64; }

int64_t bytesOf(dtype type) {
  return withHostType(type, [](auto zero) -> int64_t { return sizeof zero; });
}

std::string nameOf(dtype type) {
  if (type == dtype::boolean || type == dtype::bfloat16)
    return type == dtype::boolean ? "bool" : "bfloat16";
  const char *kind = kindOf(type) == Kind::Float ? "float" : isUnsigned(type) ? "uint" : "int";
  return kind + str(8 * bytesOf(type));
}

std::string mlirNameOf(dtype type) {
  if (type == dtype::boolean || type == dtype::bfloat16)
    return type == dtype::boolean ? "i1" : "bf16";
  const char *kind = kindOf(type) == Kind::Float ? "f" : isUnsigned(type) ? "ui" : "i";
  return kind + str(8 * bytesOf(type));
}

long double load(dtype type, const void *from) {
  return withHostType(type, [&]<class T>(T value) -> long double {
    std::memcpy(&value, from, sizeof value);
    // The narrow floats convert only to and from the usual ones.
    return static_cast<std::conditional_t<std::is_integral_v<T>, T, double>>(value);
  });
}

void store(long double value, dtype type, void *to) {
  withHostType(type, [&]<class T>(T result) {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      using Limits = std::numeric_limits<T>;
      if (!(std::trunc(value) >= Limits::min() && std::trunc(value) <= Limits::max())) {
        std::ostringstream text;
        text.precision(20);
        text << value << " does not fit in " << nameOf(type);
        fail(text.str(), "use a wider dtype; astype converts a tensor");
      }
    }
    if constexpr (std::is_integral_v<T> || sizeof(T) > 2)
      result = static_cast<T>(value);
    else
      result = static_cast<T>(static_cast<double>(value));
    std::memcpy(to, &result, sizeof result);
  });
}

int64_t Type::count() const {
  if (std::ssize(shape) > maxRank)
    fail("a tensor cannot have " + tracing::str(std::ssize(shape)) + " axes", "use at most 64");
  int64_t product = 1;
  bool isEmpty = false;
  for (const int64_t extent : shape) {
    if (extent < 0)
      fail("the shape " + tracing::str(shape) + " has a negative extent", "give every extent");
    if (extent > maxCount / product)
      fail(str() + " is too large", "use at most 2^48 elements");
    isEmpty |= extent == 0;
    product *= std::max<int64_t>(extent, 1);
  }
  return isEmpty ? 0 : product;
}

std::string Type::str() const { return nameOf(element) + tracing::str(shape); }

std::string Type::mlir() const {
  std::string text = "tensor<";
  for (const int64_t extent : shape)
    text += std::to_string(extent) + "x";
  return text + mlirNameOf(element) + ">";
}

std::string str(const Dims &dims) {
  const auto spell = [](int64_t number) { return str(number); };
  return "[" + join(dims, spell, ",") + "]";
}

std::string str(const Tensor &x) { return Type{x.dtype(), x.shape()}.str(); }

int64_t axisOf(const Tensor &x, int64_t axis, int64_t added) {
  const int64_t rank = x.rank() + added;
  if (axis < -rank || axis >= rank)
    fail(str(x) + " has no axis " + str(axis),
         rank == 0 ? "a scalar has no axes; expand_dims adds one"
                   : "give an axis from " + str(-rank) + " to " + str(rank - 1));
  return axis < 0 ? axis + rank : axis;
}

Dims sequence(int64_t begin, int64_t end) {
  Dims dims(end - begin);
  std::iota(dims.begin(), dims.end(), begin);
  return dims;
}

} // namespace cotan::tracing
