#include "AutoDiff/Rules/Partials.h"

#include "AutoDiff/Rules/Slopes.h"
#include "Dialect/Libm.h"

namespace cotan {
namespace {

using Predicate = arith::CmpFPredicate;
using Result = std::optional<Partial>;

struct ScalarAlgebra {
  using Emitter = Builder;
  using Predicate = arith::CmpFPredicate;

  template <class Op, class... Operands>
  static Value apply(Builder &b, Operands... operands) {
    return b.createOrFold<Op>(operands..., b.fastMath);
  }
  static Value constant(Builder &b, double number, Value like) {
    return b.real(number, like.getType());
  }
  static Value add(Builder &b, Value x, Value y) { return apply<arith::AddFOp>(b, x, y); }
  static Value subtract(Builder &b, Value x, Value y) { return apply<arith::SubFOp>(b, x, y); }
  static Value multiply(Builder &b, Value x, Value y) { return apply<arith::MulFOp>(b, x, y); }
  static Value divide(Builder &b, Value x, Value y) { return apply<arith::DivFOp>(b, x, y); }
  static Value negate(Builder &b, Value x) { return apply<arith::NegFOp>(b, x); }
  static Value compare(Builder &b, Predicate predicate, Value x, Value y) {
    return arith::CmpFOp::create(b, predicate, x, y);
  }
  static Value call(Builder &b, StringRef name, ValueRange operands) {
    return emitLibm(b, name, operands);
  }
};

using Term = BasicTerm<ScalarAlgebra>;

Term sign(Term a) { return a.constant(1).call("copysign", a); }

Result smooth(Term factor) { return Partial{factor.value}; }
Result singular(Term factor, Value where = {}) { return Partial{factor.value, where, true}; }
Result only(Value where) { return Partial{{}, where}; }

/// One op, with respect to one operand. Operands are fetched only if a rule uses them.
struct Site {
  Builder &b;
  Operation *op;
  unsigned index;
  function_ref<Value(Value)> primal;

  Term operand(unsigned position) const { return {b, primal(op->getOperand(position))}; }
  Term x() const { return operand(0); }
  Term y() const { return operand(1); }
  Term own() const { return operand(index); }
  Term other() const { return operand(1 - index); }
  Term result() const { return {b, primal(op->getResult(0))}; }
  Term constant(double number) const { return {b, b.real(number, op->getResult(0).getType())}; }
};

Result identity(const Site &) { return Partial{}; }

Result product(const Site &s) {
  if (s.index == 2)
    return Partial{};
  if (s.op->getOperand(0) != s.op->getOperand(1))
    return smooth(s.other());
  return s.index == 0 ? Result(Partial{.factor = s.x().value, .isDoubled = true}) : std::nullopt;
}

/// The operand that was chosen gets the derivative: the first at a tie, or the one that is not NaN.
Result extremum(const Site &s) {
  const Value first = s.x().is(Predicate::OEQ, s.result());
  return only(s.index == 0 ? first : s.b.negate(first));
}

/// The reciprocal of a subnormal overflows, so it is used only where the primal may do so too.
Result quotient(const Site &s) {
  auto op = cast<arith::DivFOp>(s.op);
  if (bitEnumContainsAll(op.getFastmath(), arith::FastMathFlags::arcp) ||
      matchPattern(op.getLhs(), m_OneFloat()))
    return smooth(s.index == 0 ? inverse(s.y()) : -s.result() * inverse(s.y()));
  return Partial{.factor = s.index == 0 ? Value() : (-s.result()).value, .divisor = s.y().value};
}

/// The partial `small * other`, which is zero where `small` is, whatever the other is there.
Result vanishing(Term small, Term other) {
  if (small.b.strongZero)
    return singular(small.call(pseudo::product, other));
  return singular(small * other, small.is(Predicate::UNE, 0));
}

Result power(const Site &s) {
  if (s.index == 0)
    return vanishing(s.y(), s.x().call("pow", s.y() + -1));
  return vanishing(s.result(), s.x().call("log"));
}

Result integerPower(const Site &s) {
  const Value exponent = s.y().value, one = s.b.integer(1, exponent.getType());
  const Term factor{s.b, arith::SIToFPOp::create(s.b, s.op->getResult(0).getType(), exponent)};
  return vanishing(factor, {s.b, math::FPowIOp::create(s.b, s.x().value, s.b.sub(exponent, one))});
}

Value unlessStrong(Term term) { return term.b.strongZero ? Value() : term.is(Predicate::UNE, 0); }

Result strongQuotient(const Site &s) {
  if (s.index == 0)
    return Partial{{}, {}, true, s.y().value};
  return Partial{(-s.result()).value, unlessStrong(s.result()), true, s.y().value};
}

/// A mask that spares the mantissa changes the sign and scales by a power of two. An exponent of
/// zero is taken to have been cleared, so that the steps of frexp stay within range.
Result masking(const Site &s) {
  Builder &b = s.b;
  auto type = cast<FloatType>(s.op->getResult(0).getType());
  const Type word = b.getIntegerType(type.getWidth());
  const int64_t unit = int64_t{1} << (type.getFPMantissaWidth() - 1);
  const auto keep = [&](Term term, int64_t mask) {
    return b.createOrFold<arith::AndIOp>(
        b.createOrFold<arith::BitcastOp>(word, term.call(pseudo::detach).value),
        b.integer(mask, word));
  };
  const auto hasAny = [&](Term term, int64_t mask) {
    return b.differ(keep(term, mask), b.zero(word));
  };
  const auto scaleOf = [&](Term term) {
    const Term power{b, b.createOrFold<arith::BitcastOp>(type, keep(term, -unit))};
    return Term{b, b.select(power.is(Predicate::OEQ, 0), sign(power).value, power.value)};
  };
  const Term ratio = scaleOf(s.result()) / scaleOf(s.own());
  if (libmOf(s.op)->name == pseudo::bitAnd)
    return singular(ratio, hasAny(s.other(), unit / 2));
  // Two mantissas that are mixed have no derivative.
  const Value mixes = hasAny(s.other(), unit - 1);
  return singular({b, b.select(mixes, s.constant(NAN).value, ratio.value)},
                  b.either(b.negate(mixes), hasAny(s.own(), unit - 1)));
}

/// x = q y + result for a whole number q.
Result modulus(const Site &s) {
  return s.index == 0 ? Partial{} : smooth(((s.result() - s.x()) * inverse(s.y())).call("round"));
}

Result scaling(const Site &s) { return smooth(s.constant(1).call(libmOf(s.op)->name, s.y())); }
Result firstOnly(const Site &s) { return s.index == 0 ? Result(Partial{}) : std::nullopt; }

/// Both kinds of Bessel function have 2 f'(n) = f(n - 1) - f(n + 1).
Term bessel(StringRef name, Value order, Term x) {
  const Value one = x.b.integer(1, order.getType());
  return 0.5 * (Term{x.b, x.b.sub(order, one)}.call(name, x) -
                Term{x.b, x.b.add(order, one)}.call(name, x));
}

Term polygamma(Value order, Term x) { return Term{x.b, order}.call("cotan_polygamma", x); }

using Rule = Result (*)(const Site &);
#define RULE(expression) [](const Site &s) -> Result { return expression; }

/// What Slopes.h lacks, by op name or by name in libm. Functions that are constant between jumps
/// have a null rule.
const llvm::StringMap<Rule> &rules() {
  static const llvm::StringMap<Rule> table = {
      {"arith.addf", identity},
      {"arith.extf", identity},
      {"arith.truncf", identity},
      {"arith.subf", RULE(s.index == 0 ? Partial{} : smooth(s.constant(-1)))},
      {"arith.negf", RULE(smooth(s.constant(-1)))},
      {"arith.mulf", product},
      {"llvm.intr.fmuladd", product},
      {"fma", product},
      {"arith.divf", quotient},
      {"math.fpowi", integerPower},
      {"fabs", RULE(smooth(sign(s.x())))},
      {"copysign", RULE(s.index == 0 ? smooth(sign(s.x()) * sign(s.y())) : std::nullopt)},
      {"fmin", extremum},
      {"fmax", extremum},
      {"fminimum", extremum},
      {"fmaximum", extremum},
      {"fdim",
       RULE((Partial{s.constant(s.index == 0 ? 1 : -1).value, s.x().is(Predicate::OGT, s.y())}))},
      {"fmod", modulus},
      {"remainder", modulus},
      {"ldexp", scaling},
      {"scalbn", scaling},
      {"scalbln", scaling},
      {"nextafter", firstOnly},
      {"nextup", identity},
      {"nextdown", identity},
      {"pow", power},
      {"lgamma", RULE(smooth(polygamma(s.b.integer(0, s.b.getI32Type()), s.x())))},
      {"tgamma", RULE(smooth(s.result() * polygamma(s.b.integer(0, s.b.getI32Type()), s.x())))},
      {"cotan_polygamma",
       RULE(smooth(polygamma(s.b.add(s.x().value, s.b.integer(1, s.b.getI32Type())), s.y())))},
      {"j0", RULE(smooth(-s.x().call("j1")))},
      {"y0", RULE(smooth(-s.x().call("y1")))},
      {"j1", RULE(smooth(bessel("jn", s.b.integer(1, s.b.getI32Type()), s.x())))},
      {"y1", RULE(smooth(bessel("yn", s.b.integer(1, s.b.getI32Type()), s.x())))},
      {"jn", RULE(smooth(bessel("jn", s.x().value, s.y())))},
      {"yn", RULE(smooth(bessel("yn", s.x().value, s.y())))},
      {pseudo::product, RULE(singular(s.other(), unlessStrong(s.other())))},
      {pseudo::quotient, strongQuotient},
      {pseudo::bitAnd, masking},
      {pseudo::bitOr, masking},
      {pseudo::bitXor, masking},
      {pseudo::detach, nullptr},
      {"ceil", nullptr},
      {"floor", nullptr},
      {"round", nullptr},
      {"roundeven", nullptr},
      {"trunc", nullptr},
      {"rint", nullptr},
      {"nearbyint", nullptr},
      {"logb", nullptr},
  };
  return table;
}
#undef RULE

} // namespace

bool Partial::keepsZero() const {
  APFloat constant(0.0);
  return (!factor || (matchPattern(factor, m_ConstantFloat(&constant)) && constant.isFinite())) &&
         (!divisor || (matchPattern(divisor, m_ConstantFloat(&constant)) && constant.isNormal()));
}

Value Partial::scale(Builder &b, Value derivative, Type target) const {
  if (isDoubled)
    derivative = (2 * Term{b, derivative}).value;
  if (divisor)
    derivative = (b.strongZero ? Term{b, derivative}.call(pseudo::quotient, {b, divisor})
                               : Term{b, derivative} / Term{b, divisor})
                     .value;
  if (APFloat constant(0.0);
      factor && matchPattern(factor, m_ConstantFloat(&constant)) && constant.isExactlyValue(-1))
    derivative = (-Term{b, derivative}).value;
  else if (factor && b.strongZero &&
           !(matchPattern(factor, m_ConstantFloat(&constant)) && constant.isFinite()))
    derivative = Term{b, derivative}.call(pseudo::product, {b, factor}).value;
  else if (factor)
    derivative = (Term{b, derivative} * Term{b, factor}).value;
  return b.convertFloat(derivative, target);
}

Result partialOf(Operation *op, unsigned index, Builder &b, function_ref<Value(Value)> primal) {
  const LibmFunction *function = libmOf(op);
  const StringRef name = function ? StringRef(function->name) : op->getName().getStringRef();
  const Site site{b, op, index, primal};
  if (const auto *slope = Slope<Site>::of(name))
    return Partial{slope->at(site).value, {}, slope->singular};
  const Rule rule = rules().at(name);
  return rule ? rule(site) : std::nullopt;
}

} // namespace cotan
