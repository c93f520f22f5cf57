#include "Tensor/Gather/Paths.h"

#include "Analysis/Sums.h"
#include "Tensor/Indices/Scale.h"

namespace cotan {

Value addTerms(Builder &b, Value x, Value y) {
  return x && y ? arith::AddFOp::create(b, x, y, b.fastMath) : x ? x : y;
}

std::optional<Tangents> Tangents::of(Block &body, ValueRange arguments) {
  Tangents tangents;
  tangents.values.insert_range(arguments);
  return tangents.spread(body) ? std::optional(tangents) : std::nullopt;
}

bool Tangents::spread(Block &block) {
  return llvm::all_of(block.without_terminator(), [&](Operation &op) { return spread(&op); });
}

bool Tangents::spread(Operation *op) {
  if (!holds(op, [&](Operation *inner) { return hasAny(inner->getOperands()); }))
    return true;
  if (op->getNumRegions() > 0)
    return op->getNumResults() > 0 && spreadThroughRegions(op);
  values.insert_range(op->getResults());
  if (isa<arith::MulFOp, LLVM::FMulAddOp>(op))
    return !has(op->getOperand(0)) || !has(op->getOperand(1));
  if (isa<arith::DivFOp>(op))
    return !has(op->getOperand(1));
  return isa<arith::AddFOp, arith::NegFOp, arith::SelectOp, arith::SubFOp, nest::ReadOp>(op) &&
         isa<FloatType>(op->getResult(0).getType());
}

bool Tangents::spreadThroughRegions(Operation *op) {
  const bool isMap = isa<nest::MapOp>(op) && isa<func::FuncOp>(op->getParentOp());
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    if (constantOf(loop.getLowerBound()) != 0 || constantOf(loop.getUpperBound()).value_or(0) < 1 ||
        !llvm::all_of(llvm::seq(loop.getNumResults()),
                      [&](unsigned i) { return Sum::carriedBy(Loop(loop), i).has_value(); }))
      return false;
    // A sum of primals that is taken for a tangent fails where it is used.
    values.insert_range(loop.getRegionIterArgs());
  } else if (!isMap && !isa<scf::IfOp>(op)) {
    return false;
  }
  for (Region &region : op->getRegions()) {
    Block &block = region.front();
    if (!spread(block))
      return false;
    for (const auto [element, result] :
         llvm::zip_equal(block.back().getOperands(), op->getResults()))
      if (has(element))
        values.insert(result);
  }
  return llvm::all_of(op->getResults(), [&](Value result) {
    return isMap ? has(result) : !has(result) || isa<FloatType>(result.getType());
  });
}

Value Path::orZero(OpOperand &use) {
  return valueOf(use) ? valueOf(use) : b.zero(use.get().getType());
}

/// Whether anything inside `op` is the source or uses what has come from it.
bool Path::reaches(Operation *op) const {
  return holds(op, [&](Operation *inner) {
    return inner != op && llvm::any_of(inner->getOpOperands(),
                                       [&](OpOperand &use) { return valueOf(use) != nullptr; });
  });
}

MutableArrayRef<OpOperand> Path::emit(Block &block) {
  for (Operation &op : block.without_terminator())
    emit(&op);
  return block.back().getOpOperands();
}

void Path::emitBranch(scf::IfOp branch) {
  const bool isLive = reaches(branch);
  const auto side = [&](Block *block) {
    return Values(llvm::map_to_vector(emit(*block), [&](OpOperand &use) {
      return tangents.has(branch.getResult(use.getOperandNumber())) ? orZero(use)
                                                                    : primals.lookup(use.get());
    }));
  };
  const scf::IfOp copy = b.branch(
      primals.lookup(branch.getCondition()), branch.getResultTypes(),
      [&] { return side(branch.thenBlock()); }, [&] { return side(branch.elseBlock()); });
  for (const auto [result, own] : llvm::zip_equal(branch.getResults(), copy->getResults()))
    if (!tangents.has(result))
      primals.map(result, own);
    else if (isLive)
      live[result] = own;
}

/// A loop around the source runs only the iteration that `primals` names.
void Path::emitSum(scf::ForOp loop) {
  const auto valuesOf = [&](MutableArrayRef<OpOperand> uses, bool fillsZeros) {
    return Values(llvm::map_to_vector(
        uses, [&](OpOperand &use) { return fillsZeros ? orZero(use) : valueOf(use); }));
  };
  const auto step = [&](Value counter, ValueRange sums) {
    primals.map(loop.getInductionVar(), counter);
    for (const auto [argument, sum] : llvm::zip_equal(loop.getRegionIterArgs(), sums))
      live[argument] = sum;
    return valuesOf(emit(*loop.getBody()), /*fillsZeros=*/true);
  };
  Values sums;
  if (source && loop->isProperAncestor(source->getOwner())) {
    sums = valuesOf(emit(*loop.getBody()), /*fillsZeros=*/false);
  } else if (reaches(loop)) {
    scf::ForOp copy = b.loop(b.integer(0), primals.lookup(loop.getUpperBound()),
                             valuesOf(loop.getInitArgsMutable(), /*fillsZeros=*/true), step);
    copy->setAttrs(loop->getAttrs());
    sums = copy.getResults();
  } else {
    sums = valuesOf(loop.getInitArgsMutable(), /*fillsZeros=*/false);
  }
  for (const auto [result, sum] : llvm::zip_equal(loop.getResults(), sums))
    live[result] = sum;
}

/// A zero stays zero, even if its factor is infinite.
Value Path::emitProduct(Operation *op) {
  const unsigned side = tangents.has(op->getOperand(1));
  const Value x = valueOf(op->getOpOperand(side));
  if (!x)
    return {};
  const Value factor = primals.lookup(op->getOperand(1 - side));
  const auto isElement = [](Value value) {
    auto read = value.getDefiningOp<nest::ReadOp>();
    return read && !read.getIndices().empty();
  };
  const bool divides = isa<arith::DivFOp>(op);
  FloatAttr known;
  if (!(matchPattern(factor, m_Constant(&known)) && known.getValue().isNormal()) &&
      !(isSummed && x == seed && !divides && isElement(x) && isElement(factor)))
    return Scale::emit(b, x, factor, divides);
  return divides ? Value(arith::DivFOp::create(b, x, factor))
                 : arith::MulFOp::create(b, x, factor, b.fastMath);
}

/// What is added to a tangent, and is not one itself, is zero.
Value Path::emitArithmetic(Operation *op) {
  const auto operand = [&](unsigned i) { return valueOf(op->getOpOperand(i)); };
  const auto negated = [&](Value x) { return x ? Value(arith::NegFOp::create(b, x)) : x; };
  if (isa<nest::ReadOp>(op))
    return operand(0);
  if (isa<arith::AddFOp, arith::SubFOp>(op))
    return addTerms(b, operand(0), isa<arith::SubFOp>(op) ? negated(operand(1)) : operand(1));
  if (isa<arith::NegFOp>(op))
    return negated(operand(0));
  if (!isa<arith::SelectOp>(op))
    return addTerms(b, emitProduct(op), isa<LLVM::FMulAddOp>(op) ? operand(2) : Value());
  if (!operand(1) && !operand(2))
    return {};
  return b.select(primals.lookup(op->getOperand(0)), orZero(op->getOpOperand(1)),
                  orZero(op->getOpOperand(2)));
}

void Path::emit(Operation *op) {
  if (!tangents.hasAny(op->getResults())) {
    b.clone(*op, primals);
  } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
    emitBranch(branch);
  } else if (auto loop = dyn_cast<scf::ForOp>(op)) {
    emitSum(loop);
  } else if (auto map = dyn_cast<nest::MapOp>(op)) {
    for (auto [tensor, element] : llvm::zip_equal(map.getResults(), emit(*map.getBody())))
      live[tensor] = valueOf(element);
  } else {
    live[op->getResult(0)] = emitArithmetic(op);
  }
}

} // namespace cotan
