#include "Tensor/Indices/Work.h"

#include "Analysis/Cost.h"
#include "Tensor/Indices/Ranges.h"

namespace cotan {

/// The share of all iterations that pass a test of their counters, or more.
static double oddsOf(Value test) {
  if (auto both = test.getDefiningOp<arith::AndIOp>())
    return isa_and_present<arith::CmpIOp>(both.getLhs().getDefiningOp()) ||
                   isa_and_present<arith::CmpIOp>(both.getRhs().getDefiningOp())
               ? std::min(oddsOf(both.getLhs()), oddsOf(both.getRhs()))
               : 1;
  auto compare = test.getDefiningOp<arith::CmpIOp>();
  using enum arith::CmpIPredicate;
  if (!compare || !llvm::is_contained({slt, sgt}, compare.getPredicate()))
    return 1;
  const Polynomial excess = Polynomial::of(compare.getLhs()) - Polynomial::of(compare.getRhs());
  const auto range = Ranges().of(excess * Polynomial(compare.getPredicate() == sgt ? 1 : -1));
  return range && excess.all(llvm::IsaPred<BlockArgument>)
             ? static_cast<double>(std::max<int64_t>(range->high, 0)) /
                   static_cast<double>(range->high - range->low + 1)
             : 1;
}

/// How often `block` runs for each time that its op does.
static double runsOf(Block *block) {
  Operation *parent = block->getParentOp();
  if (auto branch = dyn_cast<scf::IfOp>(parent))
    // Loops at the edge of an array would otherwise seem to be most of the work.
    return block == branch.thenBlock() && !block->getOps<scf::ForOp>().empty()
               ? std::min(0.5, oddsOf(branch.getCondition()))
               : 0.5;
  return Loop(parent) ? estimatedTrips(Loop(parent))
                      : static_cast<double>(countOf(domainOf(parent)));
}

double runsIn(Operation *op, Block *block) {
  double runs = 1;
  for (; op->getBlock() != block; op = op->getParentOp())
    runs *= runsOf(op->getBlock());
  return runs;
}

double workOfNest(Operation *op) {
  const bool isIndex = isa<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op) &&
                       op->getResult(0).getType().isInteger(64);
  double work = isIndex || op->getNumRegions() > 0 ? 0 : costOf(op);
  for (Region &region : op->getRegions())
    for (Block &block : region) {
      double once = 0;
      for (Operation &nested : block)
        once += workOfNest(&nested);
      work += once * runsOf(&block);
    }
  return work;
}

std::string describeArray(Value array) {
  std::string text;
  llvm::raw_string_ostream out(text);
  llvm::interleave(shapeOf(array), out, "x");
  out << (shapeOf(array).empty() ? "" : " ") << getElementTypeOrSelf(array);
  return text;
}

} // namespace cotan
