#include "Analysis/Polynomial.h"

#include <numeric>

namespace cotan {
namespace {

using Atom = Polynomial::Atom;

/// Expands one value, within a budget: expressions are DAGs, whose trees can be exponential.
class Expander {
public:
  Polynomial expand(Value value, bool isSigned) {
    const unsigned bits = value.getType().getIntOrFloatBitWidth();
    const Atom atom{value, isSigned || bits == 64};
    if (APInt constant; bits <= 64 && matchPattern(value, m_ConstantInt(&constant)))
      return Polynomial(atom.isSigned ? constant.getSExtValue()
                                      : static_cast<int64_t>(constant.getZExtValue()));
    Operation *op = value.getDefiningOp();
    std::optional<Polynomial> result;
    if (op && bits <= 64 && --budget > 0)
      result = expandOp(op, bits, atom.isSigned);
    return result && result->size() <= mostTerms ? *result : Polynomial::of(atom);
  }

private:
  static bool cannotWrap(Operation *op, unsigned bits, bool isSigned) {
    auto flags = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op);
    return bits == 64 ||
           (flags && (isSigned ? flags.hasNoSignedWrap() : flags.hasNoUnsignedWrap()));
  }

  std::optional<Polynomial> expandOp(Operation *op, unsigned bits, bool isSigned) {
    const auto operand = [&](unsigned index) { return expand(op->getOperand(index), isSigned); };
    if (isa<LLVM::FreezeOp, LimitThreadsOp>(op) || (isa<arith::ExtSIOp>(op) && isSigned))
      return operand(0);
    if (isa<arith::ExtUIOp>(op))
      return expand(op->getOperand(0), false);
    if (isa<arith::XOrIOp>(op) && isSigned && constantOf(op->getOperand(1)) == -1)
      return Polynomial(-1) - operand(0);
    if (!cannotWrap(op, bits, isSigned))
      return std::nullopt;
    if (isa<arith::TruncIOp>(op) && op->getOperand(0).getType().getIntOrFloatBitWidth() <= 64)
      return operand(0);
    if (isa<arith::AddIOp>(op))
      return operand(0) + operand(1);
    if (isa<arith::SubIOp>(op))
      return operand(0) - operand(1);
    if (isa<arith::MulIOp>(op))
      return operand(0) * operand(1);
    if (isa<arith::ShLIOp>(op))
      if (const auto shift = constantOf(op->getOperand(1)); shift && *shift >= 0 && *shift < 63)
        return operand(0) * Polynomial(int64_t{1} << *shift);
    return std::nullopt;
  }

  static constexpr size_t mostTerms = 16;
  int budget = 128;
};

int64_t wrap(uint64_t value) { return static_cast<int64_t>(value); }

} // namespace

Polynomial::Polynomial(int64_t constant) { add({constant, {}}); }

Polynomial Polynomial::of(Value value) { return Expander().expand(value, true); }

Polynomial Polynomial::of(Atom atom) {
  Polynomial result;
  result.add({1, {atom}});
  return result;
}

void Polynomial::add(const Term &term) {
  auto *like = llvm::find_if(terms, [&](const Term &other) {
    return std::ranges::is_permutation(term.atoms, other.atoms);
  });
  if (like == terms.end())
    like = &terms.emplace_back(Term{0, term.atoms});
  like->factor = wrap(static_cast<uint64_t>(like->factor) + term.factor);
  if (like->factor == 0)
    terms.erase(like);
}

Polynomial Polynomial::operator+(const Polynomial &other) const {
  Polynomial result = *this;
  for (const Term &term : other.terms)
    result.add(term);
  return result;
}

Polynomial Polynomial::operator*(const Polynomial &other) const {
  Polynomial result;
  for (const Term &left : terms)
    for (const Term &right : other.terms) {
      Term product{wrap(static_cast<uint64_t>(left.factor) * right.factor), left.atoms};
      product.atoms.append(right.atoms);
      result.add(product);
    }
  return result;
}

std::optional<int64_t> Polynomial::asConstant() const {
  return granularity() == 0 ? std::optional(constantTerm()) : std::nullopt;
}

int64_t Polynomial::constantTerm() const {
  for (const Term &term : terms)
    if (term.atoms.empty())
      return term.factor;
  return 0;
}

int64_t Polynomial::granularity() const {
  int64_t divisor = 0;
  for (const Term &term : terms)
    if (!term.atoms.empty())
      divisor = std::gcd(divisor, term.factor == INT64_MIN ? 1 : term.factor);
  return divisor;
}

Polynomial Polynomial::coefficient(Value variable) const {
  Polynomial result;
  for (Term term : terms)
    if (const auto *found = llvm::find(term.atoms, Atom{variable}); found != term.atoms.end()) {
      term.atoms.erase(found);
      result.add(term);
    }
  return result;
}

Polynomial Polynomial::without(Value variable) const {
  Polynomial result;
  for (const Term &term : terms)
    if (!llvm::is_contained(term.atoms, Atom{variable}))
      result.add(term);
  return result;
}

bool Polynomial::all(function_ref<bool(Value)> predicate) const {
  return llvm::all_of(terms, [&](const Term &term) {
    return llvm::all_of(term.atoms, [&](Atom atom) { return predicate(atom.value); });
  });
}

bool Polynomial::isInvariantIn(Operation *op) const {
  return all([&](Value value) { return !isDefinedIn(value, op); });
}

Value Polynomial::emit(Builder &b, function_ref<Value(Value)> map) const {
  Value total = b.integer(0);
  for (const Term &term : terms) {
    Value product = b.integer(term.factor);
    for (const Atom atom : term.atoms) {
      Value value = map ? map(atom.value) : atom.value;
      if (!value.getType().isInteger(64))
        value = atom.isSigned ? b.createOrFold<arith::ExtSIOp>(b.getI64Type(), value)
                              : b.createOrFold<arith::ExtUIOp>(b.getI64Type(), value);
      product = b.mul(value, product);
    }
    total = b.add(total, product);
  }
  return total;
}

} // namespace cotan
