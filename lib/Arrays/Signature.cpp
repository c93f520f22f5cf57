#include "Arrays/Signature.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

namespace cotan {

static constexpr Dtype dtypes[] = {
    {"bool", "i1", Dtype::Bool, 1},
    {"int2", "i2", Dtype::Signed, 2},
    {"int4", "i4", Dtype::Signed, 4},
    {"int8", "i8", Dtype::Signed, 8},
    {"int16", "i16", Dtype::Signed, 16},
    {"int32", "i32", Dtype::Signed, 32},
    {"int64", "i64", Dtype::Signed, 64},
    {"uint2", "ui2", Dtype::Unsigned, 2},
    {"uint4", "ui4", Dtype::Unsigned, 4},
    {"uint8", "ui8", Dtype::Unsigned, 8},
    {"uint16", "ui16", Dtype::Unsigned, 16},
    {"uint32", "ui32", Dtype::Unsigned, 32},
    {"uint64", "ui64", Dtype::Unsigned, 64},
    {"float4_e2m1fn", "f4E2M1FN", Dtype::Float, 4},
    {"float6_e2m3fn", "f6E2M3FN", Dtype::Float, 6},
    {"float6_e3m2fn", "f6E3M2FN", Dtype::Float, 6},
    {"float8_e3m4", "f8E3M4", Dtype::Float, 8},
    {"float8_e4m3", "f8E4M3", Dtype::Float, 8},
    {"float8_e4m3b11fnuz", "f8E4M3B11FNUZ", Dtype::Float, 8},
    {"float8_e4m3fn", "f8E4M3FN", Dtype::Float, 8},
    {"float8_e4m3fnuz", "f8E4M3FNUZ", Dtype::Float, 8},
    {"float8_e5m2", "f8E5M2", Dtype::Float, 8},
    {"float8_e5m2fnuz", "f8E5M2FNUZ", Dtype::Float, 8},
    {"float8_e8m0fnu", "f8E8M0FNU", Dtype::Float, 8},
    {"bfloat16", "bf16", Dtype::Float, 16},
    {"float16", "f16", Dtype::Float, 16},
    {"float32", "f32", Dtype::Float, 32},
    {"float64", "f64", Dtype::Float, 64},
    {"complex64", "complex<f32>", Dtype::Complex, 64},
    {"complex128", "complex<f64>", Dtype::Complex, 128},
};

llvm::ArrayRef<Dtype> allDtypes() { return dtypes; }

const Dtype *findDtype(llvm::StringRef name) {
  const Dtype *found = llvm::find_if(
      dtypes, [&](const Dtype &dtype) { return dtype.name == name || dtype.mlirName == name; });
  return found == std::end(dtypes) ? nullptr : found;
}

std::optional<int64_t> ArrayType::checkedBytes() const {
  int64_t bytes = dtype->bytes();
  for (const int64_t extent : shape)
    if (extent < 0 || llvm::MulOverflow(bytes, extent, bytes))
      return std::nullopt;
  return bytes;
}

std::string ArrayType::str() const {
  const auto spell = [](int64_t extent) { return std::to_string(extent); };
  return dtype->name.str() + "[" + llvm::join(llvm::map_range(shape, spell), ",") + "]";
}

std::string describe(llvm::ArrayRef<ArrayType> types) {
  const auto spell = [](const ArrayType &type) { return type.str(); };
  return "(" + llvm::join(llvm::map_range(types, spell), ", ") + ")";
}

} // namespace cotan
