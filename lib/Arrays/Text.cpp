#include "Arrays/Text.h"

#include "Arrays/Failure.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/APSInt.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

#include <charconv>
#include <complex>
#include <random>

namespace cotan {
namespace {

using llvm::APFloat;
using llvm::APInt;
using llvm::StringRef;

constexpr int64_t mostPrinted = 1000, edgeElements = 3;

/// Of a float, or of each part of a complex number.
const llvm::fltSemantics &semanticsOf(const Dtype &dtype) {
  return APFloat::EnumToSemantics(llvm::StringSwitch<APFloat::Semantics>(dtype.mlirName)
                                      .Case("f4E2M1FN", APFloat::S_Float4E2M1FN)
                                      .Case("f6E2M3FN", APFloat::S_Float6E2M3FN)
                                      .Case("f6E3M2FN", APFloat::S_Float6E3M2FN)
                                      .Case("f8E3M4", APFloat::S_Float8E3M4)
                                      .Case("f8E4M3", APFloat::S_Float8E4M3)
                                      .Case("f8E4M3B11FNUZ", APFloat::S_Float8E4M3B11FNUZ)
                                      .Case("f8E4M3FN", APFloat::S_Float8E4M3FN)
                                      .Case("f8E4M3FNUZ", APFloat::S_Float8E4M3FNUZ)
                                      .Case("f8E5M2", APFloat::S_Float8E5M2)
                                      .Case("f8E5M2FNUZ", APFloat::S_Float8E5M2FNUZ)
                                      .Case("f8E8M0FNU", APFloat::S_Float8E8M0FNU)
                                      .Case("bf16", APFloat::S_BFloat)
                                      .Case("f16", APFloat::S_IEEEhalf)
                                      .Cases({"f32", "complex<f32>"}, APFloat::S_IEEEsingle)
                                      .Default(APFloat::S_IEEEdouble));
}

void store(const APInt &bits, char *to) {
  StoreIntToMemory(bits, reinterpret_cast<uint8_t *>(to), (bits.getBitWidth() + 7) / 8);
}

APInt load(const char *from, unsigned width) {
  APInt bits(llvm::alignTo(width, 8), 0);
  LoadIntFromMemory(bits, reinterpret_cast<const uint8_t *>(from), bits.getBitWidth() / 8);
  return bits.trunc(width);
}

/// Rounds to nearest. Fails for a value beyond the range of the type.
bool storeFloat(double value, const llvm::fltSemantics &semantics, char *to) {
  if (std::isnan(value) ? !APFloat::semanticsHasNaN(semantics)
                        : (std::isinf(value) && !APFloat::semanticsHasInf(semantics)) ||
                              (value <= 0 && !APFloat::semanticsHasSignedRepr(semantics)))
    return false;
  APFloat rounded(value);
  bool isLossy = false;
  const auto status = rounded.convert(semantics, APFloat::rmNearestTiesToEven, &isLossy);
  store(rounded.bitcastToAPInt(), to);
  // Types without infinities saturate in silence.
  return !(status & APFloat::opOverflow) &&
         (!std::isfinite(value) ||
          std::abs(value) < 1.25 * APFloat::getLargest(semantics).convertToDouble());
}

std::optional<double> consumeReal(StringRef &text) {
  const StringRef rest = text.starts_with("+-") ? text : text.substr(text.starts_with("+") ? 1 : 0);
  double value = 0;
  const auto [end, error] = std::from_chars(rest.begin(), rest.end(), value);
  if (error != std::errc())
    return std::nullopt;
  text = text.substr(end - text.begin());
  return value;
}

std::optional<std::complex<double>> parseNumber(StringRef text) {
  if (text.starts_with("(") && text.ends_with(")"))
    text = text.drop_front().drop_back();
  const std::optional<double> first = consumeReal(text);
  if (!first || text.empty())
    return first;
  if (text == "j")
    return std::complex(0.0, *first);
  const std::optional<double> second =
      text[0] == '+' || text[0] == '-' ? consumeReal(text) : std::nullopt;
  return second && text == "j" ? std::optional(std::complex(*first, *second)) : std::nullopt;
}

bool storeLiteral(StringRef text, const Dtype &dtype, char *to) {
  if (dtype.kind == Dtype::Bool) {
    *to = static_cast<char>(text == "1" || text.equals_insensitive("true"));
    return *to || text == "0" || text.equals_insensitive("false");
  }
  if (dtype.kind == Dtype::Signed || dtype.kind == Dtype::Unsigned) {
    const bool isNegative = text.starts_with("-");
    APInt value;
    if (text.substr(isNegative || text.starts_with("+") ? 1 : 0).getAsInteger(10, value))
      return false;
    value = value.zext(value.getBitWidth() + 65);
    if (isNegative)
      value.negate();
    store(value.trunc(dtype.bits), to);
    return dtype.kind == Dtype::Signed ? value.isSignedIntN(dtype.bits) : value.isIntN(dtype.bits);
  }
  const std::optional<std::complex<double>> value = parseNumber(text);
  return value && storeFloat(value->real(), semanticsOf(dtype), to) &&
         (dtype.kind == Dtype::Complex
              ? storeFloat(value->imag(), semanticsOf(dtype), to + dtype.bytes() / 2)
              : value->imag() == 0);
}

/// With the fewest digits that give the value back, as a float if it is narrower than a double.
std::string spellFloat(const char *from, const llvm::fltSemantics &semantics) {
  const unsigned width = APFloat::getSizeInBits(semantics);
  const double value = APFloat(semantics, load(from, width)).convertToDouble();
  char text[32];
  const auto end = width == 64 ? std::to_chars(text, std::end(text), value)
                               : std::to_chars(text, std::end(text), static_cast<float>(value));
  return std::isnan(value) ? "nan" : std::string(text, end.ptr);
}

std::string spell(const char *from, const Dtype &dtype) {
  if (dtype.kind == Dtype::Bool)
    return *from ? "true" : "false";
  if (dtype.kind == Dtype::Signed || dtype.kind == Dtype::Unsigned)
    return toString(load(from, dtype.bits), 10, dtype.kind == Dtype::Signed);
  std::string real = spellFloat(from, semanticsOf(dtype));
  if (dtype.kind == Dtype::Float)
    return real;
  const std::string imaginary = spellFloat(from + dtype.bytes() / 2, semanticsOf(dtype));
  return real + (imaginary[0] == '-' ? "" : "+") + imaginary + "j";
}

void printAxes(llvm::ArrayRef<char> bytes, llvm::ArrayRef<int64_t> shape, const Dtype &dtype,
               bool isLarge, llvm::raw_ostream &out) {
  if (shape.empty()) {
    out << spell(bytes.data(), dtype);
    return;
  }
  out << '[';
  for (int64_t i = 0; !bytes.empty() && i < shape[0]; ++i) {
    out << (i == 0 ? "" : ", ");
    if (isLarge && i == edgeElements && shape[0] > 2 * edgeElements) {
      out << "..., ";
      i = shape[0] - edgeElements;
    }
    const size_t stride = bytes.size() / shape[0];
    printAxes(bytes.slice(i * stride, stride), shape.drop_front(), dtype, isLarge, out);
  }
  out << ']';
}

} // namespace

bool isLiteral(StringRef text) {
  return parseNumber(text) || text.equals_insensitive("true") || text.equals_insensitive("false");
}

llvm::Expected<Array> parseLiteral(StringRef text, const ArrayType &expected, StringRef what) {
  if (!expected.shape.empty())
    return errorOf(what + " is a scalar, but must be " + expected.str(), "give a .npy file");
  llvm::Expected<Array> array = Array::allocate(expected);
  if (array && !storeLiteral(text, *expected.dtype, array->data()))
    return errorOf(what + " is not a value of " + expected.dtype->name,
                   "give a value of that type, within its range");
  return array;
}

llvm::Expected<Array> ones(const ArrayType &type) {
  llvm::Expected<Array> array = Array::allocate(type);
  if (!array || array->bytes().empty())
    return array;
  const int64_t step = type.dtype->bytes();
  storeLiteral("1", *type.dtype, array->data());
  for (char *to = array->data() + step; to != array->bytes().end(); to += step)
    std::memcpy(to, array->data(), step);
  return array;
}

llvm::Expected<Array> sampleArray(const ArrayType &type) {
  llvm::Expected<Array> array = Array::allocate(type);
  if (!array)
    return array;
  std::ranges::fill(array->bytes(), 0);
  const Dtype &dtype = *type.dtype;
  if (dtype.kind != Dtype::Float && dtype.kind != Dtype::Complex)
    return array;
  // NOLINTNEXTLINE(bugprone-random-generator-seed): every run is to see the same values.
  std::minstd_rand generator;
  std::uniform_real_distribution<double> uniform(0.01, 1);
  const llvm::fltSemantics &semantics = semanticsOf(dtype);
  const int64_t step = dtype.bytes() / (dtype.kind == Dtype::Complex ? 2 : 1);
  for (char *to = array->data(), *end = array->bytes().end(); to != end; to += step)
    storeFloat(uniform(generator), semantics, to);
  return array;
}

void print(const Array &array, llvm::raw_ostream &out) {
  const Dtype &dtype = *array.type.dtype;
  out << array.type.str() << " = ";
  printAxes(array.bytes(), array.type.shape, dtype,
            array.type.bytes() > mostPrinted * dtype.bytes(), out);
  out << '\n';
}

} // namespace cotan
