#include "Analysis/Cost.h"

#include "Dialect/Libm.h"
#include "Dialect/Loop.h"

namespace cotan {

double costOf(Operation *op) {
  if (op->hasTrait<OpTrait::ConstantLike>() || op->hasTrait<OpTrait::IsTerminator>())
    return 0;
  if (isa<arith::DivFOp, math::SqrtOp, arith::DivSIOp, arith::DivUIOp, arith::RemSIOp,
          arith::RemUIOp>(op))
    return 8;
  if (const LibmFunction *function = libmOf(op); function && !function->native)
    return 40;
  if (isa<CallOpInterface, arith::RemFOp>(op))
    return 40;
  return isa<AccumulateOp>(op) ? 3 : 1;
}

double frequencyIn(Operation *op, Block *block) {
  double frequency = 1;
  for (; op->getBlock() != block; op = op->getParentOp())
    if (const Loop loop{op->getParentOp()})
      frequency *= estimatedTrips(loop);
  return frequency;
}

double workOf(Block *block) {
  double work = 0;
  block->walk([&](Operation *op) { work += costOf(op) * frequencyIn(op, block); });
  return work;
}

} // namespace cotan
