// The slopes of smooth functions, as formulas that hold for scalars and for whole arrays, real or
// complex. Quotients are products with a reciprocal, so that the slopes of one op, and often the
// primal, share one division.
#pragma once

#include "mlir/IR/ValueRange.h"
#include "llvm/ADT/StringMap.h"

#include <numbers>

namespace cotan {

/// A value that arithmetic operators emit code for, through the static functions of `Algebra`.
template <class Algebra>
struct BasicTerm {
  using Term = BasicTerm;

  Algebra::Emitter &b;
  mlir::Value value;

  Term constant(double number) const { return {b, Algebra::constant(b, number, value)}; }
  /// A function by its name in libm.
  Term call(llvm::StringRef name) const { return {b, Algebra::call(b, name, value)}; }
  Term call(llvm::StringRef name, Term second) const {
    return {b, Algebra::call(b, name, {value, second.value})};
  }
  mlir::Value is(Algebra::Predicate predicate, Term other) const {
    return Algebra::compare(b, predicate, value, other.value);
  }
  mlir::Value is(Algebra::Predicate predicate, double number) const {
    return is(predicate, constant(number));
  }

  friend Term operator+(Term x, Term y) { return {x.b, Algebra::add(x.b, x.value, y.value)}; }
  friend Term operator-(Term x, Term y) { return {x.b, Algebra::subtract(x.b, x.value, y.value)}; }
  friend Term operator*(Term x, Term y) { return {x.b, Algebra::multiply(x.b, x.value, y.value)}; }
  friend Term operator/(Term x, Term y) { return {x.b, Algebra::divide(x.b, x.value, y.value)}; }
  friend Term operator-(Term x) { return {x.b, Algebra::negate(x.b, x.value)}; }
  friend Term operator+(Term x, double y) { return x + x.constant(y); }
  friend Term operator-(double x, Term y) { return y.constant(x) - y; }
  friend Term operator*(double x, Term y) { return y * y.constant(x); }
  friend Term inverse(Term x) { return x.constant(1) / x; }
  friend Term square(Term x) { return x * x; }
};

/// A `Site` is an op and the `index` of one operand. It has the terms `x()`, `y()` and `result()`.
template <class Site>
struct Slope {
  using Term = decltype(std::declval<Site>().x());

  Term (*at)(const Site &);
  /// It can be infinite or NaN where the result is finite.
  bool singular = false;

  /// By name in libm, or else in StableHLO. Null if there is none.
  static const Slope *of(llvm::StringRef function) {
    const auto found = table().find(function);
    return found == table().end() ? nullptr : &found->second;
  }

private:
  static Term errorDensity(Term x) { return 2 * std::numbers::inv_sqrtpi * (-(x * x)).call("exp"); }
  static Term inverseCircle(Term x) { return inverse(((1 - x) * (x + 1)).call("sqrt")); }

  static const llvm::StringMap<Slope> &table() {
    using std::numbers::ln10, std::numbers::ln2;
#define AT(expression) [](const Site &s) -> Term { return expression; }
    static const llvm::StringMap<Slope> slopes = {
        {"sqrt", {AT(0.5 * inverse(s.result())), true}},
        {"rsqrt", {AT(-0.5 * s.result() * square(s.result())), true}},
        {"cbrt", {AT(inverse(3 * square(s.result()))), true}},
        {"square", {AT(2 * s.x())}},
        {"hypot", {AT((s.index == 0 ? s.x() : s.y()) * inverse(s.result())), true}},
        {"exp", {AT(s.result())}},
        {"exp2", {AT(ln2 * s.result())}},
        {"exp10", {AT(ln10 * s.result())}},
        {"expm1", {AT(s.x().call("exp"))}},
        {"logistic", {AT(s.result() * (1 - s.result()))}},
        {"log", {AT(inverse(s.x()))}},
        {"log2", {AT(inverse(ln2 * s.x()))}},
        {"log10", {AT(inverse(ln10 * s.x()))}},
        {"log1p", {AT(inverse(s.x() + 1))}},
        {"sin", {AT(s.x().call("cos"))}},
        {"cos", {AT(-s.x().call("sin"))}},
        {"tan", {AT(square(s.result()) + 1)}},
        {"asin", {AT(inverseCircle(s.x())), true}},
        {"acos", {AT(-inverseCircle(s.x())), true}},
        {"atan", {AT(inverse(square(s.x()) + 1))}},
        {"atan2",
         {AT((s.index == 0 ? s.y() : -s.x()) * inverse(square(s.x()) + square(s.y()))), true}},
        {"sinh", {AT(s.x().call("cosh"))}},
        {"cosh", {AT(s.x().call("sinh"))}},
        {"tanh", {AT((1 - s.result()) * (s.result() + 1))}},
        {"asinh", {AT(inverse((square(s.x()) + 1).call("sqrt")))}},
        // One root of the product would have the wrong sign in the left half of the plane.
        {"acosh", {AT(inverse((s.x() + -1).call("sqrt") * (s.x() + 1).call("sqrt"))), true}},
        {"atanh", {AT(inverse((1 - s.x()) * (s.x() + 1)))}},
        {"erf", {AT(errorDensity(s.x()))}},
        {"erfc", {AT(-errorDensity(s.x()))}},
        {"erf_inv", {AT(inverse(errorDensity(s.result())))}},
    };
#undef AT
    return slopes;
  }
};

} // namespace cotan
