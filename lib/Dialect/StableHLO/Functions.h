// The functions that StableHLO and libm call by different names.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace cotan::stablehlo {

constexpr std::pair<llvm::StringLiteral, llvm::StringLiteral> libmNames[] = {
    {"abs", "fabs"},
    {"bessel_i1e", "cotan_bessel_i1e"},
    {"cosine", "cos"},
    {"exponential", "exp"},
    {"exponential_minus_one", "expm1"},
    {"log_plus_one", "log1p"},
    {"maximum", "fmaximum"},
    {"minimum", "fminimum"},
    {"power", "pow"},
    {"remainder", "fmod"},
    {"round_nearest_afz", "round"},
    {"round_nearest_even", "roundeven"},
    {"sine", "sin"},
    {"zeta", "cotan_zeta"}};

/// Of an op's name without its dialect.
inline llvm::StringRef libmNameOf(llvm::StringRef op) {
  for (const auto &[own, libm] : libmNames)
    if (own == op)
      return libm;
  return op;
}

inline llvm::StringRef opNameOf(llvm::StringRef function) {
  for (const auto &[own, libm] : libmNames)
    if (libm == function)
      return own;
  return function;
}

} // namespace cotan::stablehlo
