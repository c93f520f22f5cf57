#include "Dialect/StableHLO/Counter.h"

#include "Dialect/StableHLO/Arrays.h"

#include "mlir/IR/Matchers.h"

namespace cotan::stablehlo {

std::optional<int64_t> scalarConstantOf(Value value) {
  DenseIntElementsAttr constant;
  if (!matchPattern(value, m_Constant(&constant)) || !constant.isSplat())
    return std::nullopt;
  return constant.getSplatValue<APInt>().trySExtValue();
}

/// 0 unless the body adds a constant to its argument.
static int64_t stepOf(Block &body, unsigned position) {
  Operation *next = body.getTerminator()->getOperand(position).getDefiningOp();
  const bool adds = isa_and_present<AddOp>(next);
  for (const unsigned side : {0, 1})
    if ((adds || (side == 0 && isa_and_present<SubtractOp>(next))) &&
        next->getOperand(side) == body.getArgument(position))
      if (const auto step = scalarConstantOf(next->getOperand(1 - side));
          step && llvm::isInt<32>(*step))
        return adds ? *step : -*step;
  return 0;
}

static bool cannotWrap(const Counter &counter) {
  const auto last = scalarConstantOf(counter.bound);
  return (std::abs(counter.step) == 1 && !counter.includesBound) ||
         (last && llvm::isInt<62>(*last) &&
          llvm::isIntN(bitsOf(elementOf(counter.bound)), *last + counter.step));
}

std::optional<Counter> Counter::of(Operation *op) {
  using enum ComparisonDirection;
  auto loop = cast<WhileOp>(op);
  auto test = loop.getCond().front().back().getOperand(0).getDefiningOp<CompareOp>();
  if (!test || !elementOf(test.getLhs()).isSignlessInteger() || kindOf(test.getLhs()) == 'b')
    return std::nullopt;
  const ComparisonDirection direction = test.getComparisonDirection();
  for (const unsigned side : {0, 1}) {
    auto argument = dyn_cast<BlockArgument>(test.getOperand(side));
    Value bound = test.getOperand(1 - side);
    if (!argument || argument.getParentRegion() != &loop.getCond() ||
        (bound.getParentRegion() == &loop.getCond() && !scalarConstantOf(bound)) ||
        direction == EQ || direction == NE)
      continue;
    const Counter counter{argument.getArgNumber(), bound,
                          stepOf(loop.getBody().front(), argument.getArgNumber()),
                          direction == LE || direction == GE};
    const bool rises = (direction == LE || direction == LT) == (side == 0);
    if (counter.step != 0 && (counter.step > 0) == rises && cannotWrap(counter))
      return counter;
  }
  return std::nullopt;
}

std::optional<int64_t> Counter::tripsOf(Operation *loop) const {
  const auto start = scalarConstantOf(loop->getOperand(position)), end = scalarConstantOf(bound);
  if (!start || !end || !llvm::isInt<48>(*start) || !llvm::isInt<48>(*end))
    return std::nullopt;
  const int64_t distance = (step > 0 ? *end - *start : *start - *end) + includesBound;
  return llvm::divideCeilSigned(std::max<int64_t>(distance, 0), std::abs(step));
}

} // namespace cotan::stablehlo
