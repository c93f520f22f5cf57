// Loops, branches and tuples. A while that counts towards a fixed bound becomes a counted loop.
#include "Tensor/Nests/Lowering.h"

#include "Dialect/StableHLO/Counter.h"
#include "Tensor/Passes.h"

namespace cotan {
namespace {

using stablehlo::Counter, stablehlo::scalarConstantOf;

Values lowerCounted(Lowering &l, Operation *op, const Counter &counter) {
  Builder &b = l.b;
  const Type element = elementOf(counter.bound);
  const auto constant = scalarConstantOf(counter.bound);
  const Value start = indexOf(b, l.partsOf(op->getOperand(counter.position))[0], element);
  Value end = constant ? b.integer(*constant) : indexOf(b, l.partsOf(counter.bound)[0], element);
  end = b.add(end, b.integer(counter.includesBound ? (counter.step > 0 ? 1 : -1) : 0));
  const Value low = counter.step > 0 ? start : end, high = counter.step > 0 ? end : start;
  const int64_t stride = std::abs(counter.step);
  const Value trips =
      b.div(b.add(b.sub(b.max(high, low), low), b.integer(stride - 1)), b.integer(stride));
  const auto valueAfter = [&](Value steps) -> Value {
    const Value wide = b.add(b.mul(steps, b.integer(counter.step)), start);
    return element.isInteger(64)
               ? wide
               : arith::TruncIOp::create(b, element, wide, arith::IntegerOverflowFlags::nsw);
  };
  Values inits = l.partsOf(op->getOperands());
  const size_t slot = partTypesOf(op->getOperands().take_front(counter.position).getTypes()).size();
  inits.erase(inits.begin() + slot);
  scf::ForOp loop = b.loop(b.integer(0), trips, inits, [&](Value step, ValueRange carried) {
    Values arguments(carried);
    arguments.insert(arguments.begin() + slot, valueAfter(step));
    Values next = l.call(op->getRegion(1), arguments);
    next.erase(next.begin() + slot);
    return next;
  });
  loop->setAttr(attr::written, b.getUnitAttr());
  Values results(loop.getResults());
  results.insert(results.begin() + slot, valueAfter(trips));
  return results;
}

Values lowerWhile(Lowering &l, Operation *op) {
  if (const auto counter = Counter::of(op))
    return lowerCounted(l, op, *counter);
  const auto step = [&](ValueRange carried) {
    Values next{l.call(op->getRegion(0), carried)[0]};
    const auto body = [&] { return l.call(op->getRegion(1), carried); };
    llvm::append_range(
        next, l.b.branch(next[0], carried.getTypes(), body, [&] { return Values(carried); })
                  .getResults());
    return next;
  };
  scf::WhileOp loop = l.b.repeat(l.partsOf(op->getOperands()), step);
  loop->setAttr(attr::written, l.b.getUnitAttr());
  return Values(loop.getResults());
}

Values lowerIf(Lowering &l, Operation *op) {
  return Values(l.b.branch(
                       l.partsOf(op->getOperand(0))[0], partTypesOf(op->getResultTypes()),
                       [&] { return l.call(op->getRegion(0), {}); },
                       [&] { return l.call(op->getRegion(1), {}); })
                    .getResults());
}

/// As an unsigned number, a negative index is beyond the last branch, which is where it goes.
Values searchCases(Lowering &l, Operation *op, unsigned first, unsigned end) {
  if (end - first == 1)
    return l.call(op->getRegion(first), {});
  const unsigned middle = (first + end) / 2;
  const Value index = l.partsOf(op->getOperand(0))[0];
  const Value isLate = end == 2 && first == 0 ? l.b.differ(index, l.b.zero(index.getType()))
                                              : l.b.compare(arith::CmpIPredicate::uge, index,
                                                            l.b.integer(middle, index.getType()));
  return Values(l.b.branch(
                       isLate, partTypesOf(op->getResultTypes()),
                       [&] { return searchCases(l, op, middle, end); },
                       [&] { return searchCases(l, op, first, middle); })
                    .getResults());
}

Values lowerCase(Lowering &l, Operation *op) { return searchCases(l, op, 0, op->getNumRegions()); }

Values passOn(Lowering &l, Operation *op) { return l.partsOf(op->getOperands()); }

Values lowerTupleElement(Lowering &l, Operation *op) {
  const auto members = cast<TupleType>(op->getOperand(0).getType()).getTypes();
  const Values all = l.partsOf(op->getOperand(0));
  return Values(ArrayRef(all).slice(partTypesOf(members.take_front(integerOf(op, "index"))).size(),
                                    partTypesOf(op->getResultTypes()).size()));
}

} // namespace

ArrayRef<Rule> controlRules() {
  static constexpr Rule rules[] = {{"case", lowerCase}, {"get_tuple_element", lowerTupleElement},
                                   {"if", lowerIf},     {"optimization_barrier", passOn},
                                   {"tuple", passOn},   {"while", lowerWhile}};
  return rules;
}

} // namespace cotan
