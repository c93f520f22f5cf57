// The tangents of ops that work element by element. Where there is no derivative, they are JAX's.
#include "Tensor/Derive/Forward/Tangents.h"

#include "AutoDiff/Rules/Slopes.h"
#include "Dialect/StableHLO/Functions.h"

#include "llvm/ADT/TypeSwitch.h"

namespace cotan::stablehlo {
namespace {

using enum ComparisonDirection;

struct ArrayAlgebra {
  using Emitter = Arrays;
  using Predicate = ComparisonDirection;

  static Value constant(Arrays &b, double number, Value like) { return b.like(like, number); }
  static Value add(Arrays &b, Value x, Value y) { return b.add(x, y); }
  static Value subtract(Arrays &b, Value x, Value y) { return b.subtract(x, y); }
  static Value multiply(Arrays &b, Value x, Value y) { return b.multiply(x, y); }
  static Value divide(Arrays &b, Value x, Value y) { return b.divide(x, y); }
  static Value negate(Arrays &b, Value x) { return b.apply<NegOp>(x); }
  static Value compare(Arrays &b, Predicate direction, Value x, Value y) {
    return b.compare(direction, x, y);
  }
  static Value call(Arrays &b, StringRef function, ValueRange operands) {
    StringAttr name = b.getStringAttr("stablehlo." + opNameOf(function));
    if (!RegisteredOperationName::lookup(name, b.getContext()))
      name = b.getStringAttr("chlo." + opNameOf(function));
    return b.OpBuilder::create(b.getLoc(), name, operands, operands[0].getType())->getResult(0);
  }
};

using Term = BasicTerm<ArrayAlgebra>;

/// One op, with respect to one operand.
struct Site {
  Tangents &t;
  Operation *op;
  unsigned index;

  Term operand(unsigned position) const { return {t.b, op->getOperand(position)}; }
  Term x() const { return operand(0); }
  Term y() const { return operand(1); }
  Term own() const { return operand(index); }
  Term other() const { return operand(1 - index); }
  Term result() const { return {t.b, op->getResult(0)}; }
  Value tangent() const { return t.of(op->getOperand(index)); }
  Value times(Term factor) const { return t.times(tangent(), factor.value); }
};

Term choose(Value condition, Term onTrue, Term onFalse) {
  return {onTrue.b, onTrue.b.select(condition, onTrue.value, onFalse.value)};
}

Value realPart(Arrays &b, Value z) {
  return RealOp::create(b, typeOf(z).clone(cast<ComplexType>(elementOf(z)).getElementType()), z);
}

/// The change of |z|, which is 0 at z = 0.
Value radial(const Site &s) { return realPart(s.t.b, s.times(s.x().call("sign").call("conj"))); }

Value ofAbs(const Site &s) {
  if (kindOf(s.x().value) == 'c')
    return radial(s);
  return s.t.b.select(s.x().is(GE, 0), s.tangent(), s.t.b.apply<NegOp>(s.tangent()));
}

Value ofSign(const Site &s) {
  if (kindOf(s.x().value) != 'c')
    return nullptr;
  Arrays &b = s.t.b;
  const Value outwards = radial(s);
  const Type element = elementOf(s.x().value);
  const Value along = s.t.times(b.convert(outwards, element), s.result().value);
  const Value size = AbsOp::create(b, outwards.getType(), s.x().value);
  return s.t.where(s.x().is(NE, 0),
                   s.t.over(b.subtract(s.tangent(), along), b.convert(size, element)));
}

/// Operands that tie get half each.
Value ofExtremum(const Site &s) {
  const Term r = s.result();
  const Value share = choose(s.other().is(EQ, r), r.constant(0.5), r.constant(1)).value;
  return s.t.where(s.own().is(EQ, r), s.t.b.multiply(s.tangent(), share));
}

/// The same for two tangents, in the form of a search, so that a loop's running maximum stays one.
Value ofRivals(Tangents &t, Operation *op) {
  Arrays &b = t.b;
  const Value x = op->getOperand(0), y = op->getOperand(1);
  const ComparisonDirection wins = isa<MaxOp>(op) ? GT : LT;
  const Value mean = b.multiply(b.add(t.of(x), t.of(y)), b.like(x, 0.5));
  const Value otherwise =
      b.select(b.compare(wins, y, x), t.of(y), t.where(b.compare(EQ, x, y), mean));
  return b.select(b.compare(wins, x, y), t.of(x), otherwise);
}

/// Nothing passes where the operand equals a bound.
Value ofClamp(const Site &s) {
  Arrays &b = s.t.b;
  const auto whole = [&](Value value) {
    return rankOf(value) == 0 ? b.broadcast(value, shapeOf(s.result().value), {}) : value;
  };
  const Term low{b, whole(s.x().value)}, x = s.y(), high{b, whole(s.operand(2).value)};
  const Value isChosen = s.index == 2   ? high.is(LT, x.call("fmaximum", low))
                         : s.index == 1 ? b.apply<AndOp>(x.is(GT, low), x.is(LT, high))
                                        : b.apply<AndOp>(low.is(GT, x), low.is(LT, high));
  return s.t.where(isChosen, whole(s.tangent()));
}

Value ofPower(const Site &s) {
  const Term one = s.x().constant(1);
  if (s.index == 0)
    return s.times(s.y() * s.x().call("pow", choose(s.y().is(EQ, 0), one, s.y() + -1)));
  return s.times(s.result() * choose(s.x().is(EQ, 0), one, s.x()).call("log"));
}

Value ofProduct(const Site &s) {
  if (s.x().value != s.y().value)
    return s.times(s.other());
  return s.index == 0 ? s.times(2 * s.x()) : nullptr;
}

Value ofQuotient(const Site &s) {
  return s.t.over(s.index == 0 ? s.tangent() : s.times(-s.result()), s.y().value);
}

/// It stays zero where the first operand is, as the op does.
Value ofScale(const Site &s) {
  if (cast<nn::ScaleOp>(s.op).getDivides())
    return ofQuotient(s);
  return s.times(s.other());
}

Value same(const Site &s) { return s.tangent(); }

/// The op itself, on the tangent.
Value linear(const Site &s) { return s.t.b.repeat(s.op, s.tangent(), shapeOf(s.tangent())); }

/// The part of the tangent of the result that comes from one operand; nothing if there is no rule.
std::optional<Value> termOf(const Site &s) {
  using Result = std::optional<Value>;
  if (const auto *slope = Slope<Site>::of(libmNameOf(s.op->getName().stripDialect())))
    return s.times(slope->at(s));
  const auto by = [&](Value (*rule)(const Site &)) { return [&s, rule](auto) { return rule(s); }; };
  return TypeSwitch<Operation *, Result>(s.op)
      .Case<AddOp, ReducePrecisionOp>(by(same))
      .Case<chlo::ConjOp, ConvertOp, ImagOp, NegOp, RealOp>(by(linear))
      .Case<CeilOp, FloorOp, RoundOp, RoundNearestEvenOp>([](auto) { return Value(); })
      .Case<MaxOp, MinOp>(by(ofExtremum))
      .Case<AbsOp>(by(ofAbs))
      .Case<ClampOp>(by(ofClamp))
      .Case<DivOp>(by(ofQuotient))
      .Case<MulOp>(by(ofProduct))
      .Case<PowOp>(by(ofPower))
      .Case<SignOp>(by(ofSign))
      .Case<nn::ScaleOp>(by(ofScale))
      .Case([&](chlo::NextAfterOp) { return s.index == 0 ? s.tangent() : nullptr; })
      .Case([&](RemOp) {
        return s.index == 0 ? s.tangent() : s.times(((s.result() - s.x()) / s.y()).call("round"));
      })
      .Case([&](chlo::LgammaOp) { return s.times(s.x().call("digamma")); })
      .Case([&](chlo::DigammaOp) { return s.times(s.x().constant(1).call("polygamma", s.x())); })
      .Case([&](chlo::PolygammaOp) {
        return s.index == 1 ? Result(s.times((s.x() + 1).call("polygamma", s.y()))) : std::nullopt;
      })
      .Case([&](chlo::ZetaOp) {
        return s.index == 1 ? Result(s.times(-s.x() * (s.x() + 1).call("zeta", s.y())))
                            : std::nullopt;
      })
      .Default(std::nullopt);
}

} // namespace

Values pointwiseTangents(Tangents &t, Operation *op) {
  if (!op->hasTrait<Pointwise>())
    return {};
  const Value result = op->getResult(0);
  if (auto select = dyn_cast<SelectOp>(op))
    return {
        t.b.select(select.getPred(), t.orZero(select.getOnTrue()), t.orZero(select.getOnFalse()))};
  if (isa<ComplexOp, SubtractOp>(op)) {
    const Value x = op->getOperand(0), y = op->getOperand(1);
    if (isa<SubtractOp>(op) && !(t.of(x) && t.of(y)))
      return {t.of(x) ? t.of(x) : t.b.apply<NegOp>(t.of(y))};
    return {t.b.repeat(op, {t.orZero(x), t.orZero(y)}, shapeOf(result))};
  }
  if (isa<MaxOp, MinOp>(op) && t.of(op->getOperand(0)) && t.of(op->getOperand(1)))
    return {ofRivals(t, op)};
  Value total;
  for (OpOperand &use : op->getOpOperands()) {
    if (!t.of(use.get()))
      continue;
    const std::optional<Value> term = termOf({t, op, use.getOperandNumber()});
    if (!term)
      return {};
    total = t.add(total, *term);
  }
  return {total};
}

} // namespace cotan::stablehlo
