#include "Dialect/Libm.h"

namespace cotan {

static constexpr LibmFunction native(StringLiteral name, StringLiteral signature,
                                     StringLiteral op) {
  return {name, signature, op, true, false};
}

static constexpr LibmFunction vector(StringLiteral name, StringLiteral signature,
                                     StringLiteral op = "") {
  return {name, signature, op, false, true};
}

static constexpr LibmFunction table[] = {
    native("sqrt", "ff", "math.sqrt"),
    native("fabs", "ff", "math.absf"),
    native("ceil", "ff", "math.ceil"),
    native("floor", "ff", "math.floor"),
    native("round", "ff", "math.round"),
    native("roundeven", "ff", "math.roundeven"),
    native("trunc", "ff", "math.trunc"),
    native("copysign", "fff", "math.copysign"),
    native("fma", "ffff", "math.fma"),
    native("fmin", "fff", "arith.minnumf"),
    native("fmax", "fff", "arith.maxnumf"),
    native("fminimum", "fff", "arith.minimumf"),
    native("fmaximum", "fff", "arith.maximumf"),
    native("fmod", "fff", "arith.remf"),
    vector("sin", "ff", "math.sin"),
    vector("cos", "ff", "math.cos"),
    vector("tan", "ff", "math.tan"),
    vector("asin", "ff", "math.asin"),
    vector("acos", "ff", "math.acos"),
    vector("atan", "ff", "math.atan"),
    vector("atan2", "fff", "math.atan2"),
    vector("sinh", "ff", "math.sinh"),
    vector("cosh", "ff", "math.cosh"),
    vector("tanh", "ff", "math.tanh"),
    vector("asinh", "ff", "math.asinh"),
    vector("acosh", "ff", "math.acosh"),
    vector("atanh", "ff", "math.atanh"),
    vector("exp", "ff", "math.exp"),
    vector("exp2", "ff", "math.exp2"),
    vector("exp10", "ff"),
    vector("expm1", "ff", "math.expm1"),
    vector("log", "ff", "math.log"),
    vector("log2", "ff", "math.log2"),
    vector("log10", "ff", "math.log10"),
    vector("log1p", "ff", "math.log1p"),
    vector("pow", "fff", "math.powf"),
    vector("cbrt", "ff", "math.cbrt"),
    vector("hypot", "fff"),
    vector("erf", "ff", "math.erf"),
    vector("erfc", "ff", "math.erfc"),
    {"tgamma", "ff"},
    {"lgamma", "ff"},
    {"j0", "ff"},
    {"j1", "ff"},
    {"jn", "fif"},
    {"y0", "ff"},
    {"y1", "ff"},
    {"yn", "fif"},
    {"fdim", "fff"},
    {"remainder", "fff"},
    {"ldexp", "ffi"},
    {"scalbn", "ffi"},
    {"scalbln", "ffl"},
    {"nextafter", "fff"},
    {"nextup", "ff"},
    {"nextdown", "ff"},
    {"logb", "ff"},
    {"rint", "ff"},
    {"nearbyint", "ff"},
    {"ilogb", "if"},
    {"lrint", "lf"},
    {"llrint", "lf"},
    {"lround", "lf"},
    {"llround", "lf"},
    {"cotan_polygamma", "fif"},
    {"cotan_zeta", "fff"},
    {"cotan_bessel_i1e", "ff"},
    native(pseudo::product, "fff", ""),
    native(pseudo::quotient, "fff", ""),
    native(pseudo::detach, "ff", ""),
    native(pseudo::bitAnd, "fff", ""),
    native(pseudo::bitOr, "fff", ""),
    native(pseudo::bitXor, "fff", ""),
};

bool LibmFunction::isOnGpus() const {
  return native || vector ||
         llvm::is_contained<StringRef>(
             {"fdim", "ldexp", "scalbn", "rint", "nearbyint", "lrint", "lround"}, name);
}

ArrayRef<LibmFunction> allLibm() { return table; }

const LibmFunction *findLibm(StringRef name) {
  const auto *found = llvm::find_if(table, [&](auto &entry) { return entry.name == name; });
  return found == std::end(table) ? nullptr : found;
}

const LibmFunction *findLibmSymbol(StringRef symbol) {
  if (const LibmFunction *function = findLibm(symbol))
    return function;
  return symbol.ends_with("f") || symbol.ends_with("l") ? findLibm(symbol.drop_back()) : nullptr;
}

const LibmFunction *libmOf(Operation *op) {
  if (auto call = dyn_cast<LibmOp>(op))
    return findLibm(call.getFunction());
  static const llvm::StringMap<const LibmFunction *> byOp = [] {
    llvm::StringMap<const LibmFunction *> map;
    for (const LibmFunction &entry : table)
      map[entry.op] = &entry;
    return map;
  }();
  return byOp.lookup(op->getName().getStringRef());
}

std::string libmSymbol(const LibmFunction &function, Type type) {
  return (function.name + (type.isF32() ? "f" : type.isF64() ? "" : "l")).str();
}

Value emitLibm(Builder &b, StringRef name, ValueRange arguments) {
  const LibmFunction &function = *findLibm(name);
  Type result = arguments[function.signature.drop_front().find('f')].getType();
  if (function.signature.front() != 'f')
    result = b.getIntegerType(function.signature.front() == 'i' ? 32 : 64);
  if (function.op.empty())
    return LibmOp::create(b, result, name, arguments);
  return b.OpBuilder::create(b.getLoc(), b.getStringAttr(function.op), arguments, result)
      ->getResult(0);
}

} // namespace cotan
