#include "Tensor/Indices/Ranges.h"

namespace cotan {

ConstantIntRanges Ranges::bitsOf(Value value) {
  if (const auto found = known.find(value); found != known.end())
    return found->second;
  const ConstantIntRanges range = infer(value);
  return known.try_emplace(value, range).first->second;
}

ConstantIntRanges Ranges::infer(Value value) {
  const unsigned bits = ConstantIntRanges::getStorageBitwidth(value.getType());
  ConstantIntRanges range = ConstantIntRanges::maxRange(bits);
  const auto below = [&](int64_t low, int64_t end) {
    return low < end ? ConstantIntRanges::fromSigned(APInt(64, low, true), APInt(64, end - 1, true))
                     : range;
  };
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    Operation *owner = argument.getOwner()->getParentOp();
    if (auto loop = dyn_cast<scf::ForOp>(owner); loop && value == loop.getInductionVar())
      return below(of(loop.getLowerBound()).low, of(loop.getUpperBound()).high);
    return domainOf(owner).empty() ? range : below(0, domainOf(owner)[argument.getArgNumber()]);
  }
  auto op = value.getDefiningOp<InferIntRangeInterface>();
  if (!op || !llvm::all_of(op->getOperandTypes(), llvm::IsaPred<IntegerType>))
    return range;
  SmallVector<ConstantIntRanges, 3> operands;
  for (const Value operand : op->getOperands())
    operands.push_back(bitsOf(operand));
  op.inferResultRanges(operands, [&](Value result, const ConstantIntRanges &found) {
    if (result == value)
      range = found;
  });
  return range;
}

Interval Ranges::of(Value value) {
  const ConstantIntRanges range = bitsOf(value);
  return {range.smin().trySExtValue().value_or(INT64_MIN),
          range.smax().trySExtValue().value_or(INT64_MAX)};
}

/// The factor of each variable, if the polynomial is linear in variables that are signed.
static std::optional<SmallVector<std::pair<Value, int64_t>>> termsOf(const Polynomial &value) {
  SmallVector<std::pair<Value, int64_t>> terms;
  const bool isLinear = value.all([&](Value variable) {
    terms.emplace_back(variable, value.coefficient(variable).asConstant().value_or(0));
    return terms.back().second != 0;
  });
  if (!isLinear || terms.size() + (value.constantTerm() != 0) != value.size() ||
      llvm::any_of(terms, [&](auto term) {
        return llvm::count(llvm::make_first_range(terms), term.first) > 1;
      }))
    return std::nullopt;
  return terms;
}

std::optional<Interval> Ranges::of(const Polynomial &value) {
  constexpr double largest = 1e17;
  const auto terms = termsOf(value);
  if (!terms || std::abs(static_cast<double>(value.constantTerm())) > largest)
    return std::nullopt;
  Interval sum{value.constantTerm(), value.constantTerm()};
  for (const auto [variable, factor] : *terms) {
    const auto [low, high] = of(variable);
    if (std::hypot(low, high) * std::abs(static_cast<double>(factor)) > largest)
      return std::nullopt;
    sum.low += std::min(low * factor, high * factor);
    sum.high += std::max(low * factor, high * factor);
  }
  return sum;
}

/// Adds what is not negative if `test` gives `outcome`.
static void addFacts(Value test, bool outcome, SmallVectorImpl<Polynomial> &facts) {
  using enum arith::CmpIPredicate;
  constexpr size_t mostFacts = 8;
  if (auto both = test.getDefiningOp<arith::AndIOp>();
      both && outcome && facts.size() < mostFacts) {
    // It stands for the op, so that a long chain of them ends.
    facts.emplace_back(0);
    for (const Value each : both->getOperands())
      addFacts(each, true, facts);
  }
  auto compare = test.getDefiningOp<arith::CmpIOp>();
  if (!compare)
    return;
  const auto holds = outcome ? compare.getPredicate() : invertPredicate(compare.getPredicate());
  const Polynomial excess = Polynomial::of(compare.getLhs()) - Polynomial::of(compare.getRhs());
  if (holds == sgt || holds == sge)
    facts.push_back(excess - Polynomial(holds == sgt));
  else if (holds == slt || holds == sle)
    facts.push_back(Polynomial(0) - excess - Polynomial(holds == slt));
}

bool Ranges::isNaturalAt(const Polynomial &value, Operation *op) {
  SmallVector<Polynomial> facts{Polynomial(0)};
  for (Region *region = op->getParentRegion(); region; region = region->getParentRegion())
    if (auto branch = dyn_cast<scf::IfOp>(region->getParentOp()))
      addFacts(branch.getCondition(), region == &branch.getThenRegion(), facts);
  return llvm::any_of(facts, [&](const Polynomial &fact) {
    const auto rest = of(value - fact);
    return rest && rest->low >= 0 && of(fact);
  });
}

std::optional<Ranges::Division> Ranges::divide(const Polynomial &value, int64_t divisor) {
  if (const auto whole = of(value); !whole || whole->low < 0 || divisor <= 0)
    return std::nullopt;
  Polynomial quotient;
  const auto terms = *termsOf(value);
  for (const auto [variable, factor] : terms)
    if (factor % divisor == 0)
      quotient =
          quotient + Polynomial::of(Polynomial::Atom{variable}) * Polynomial(factor / divisor);
  const Interval rest = *of(value - quotient * Polynomial(divisor));
  const int64_t carry = llvm::divideFloorSigned(rest.low, divisor);
  if (rest.high >= (carry + 1) * divisor)
    return std::nullopt;
  quotient = quotient + Polynomial(carry);
  return Division{quotient, value - quotient * Polynomial(divisor)};
}

} // namespace cotan
