// Index arithmetic arrives wrapped, clamped and narrowed:
//
//   for %i in 0..8 { min(max(select(%i < 0, %i + 8, %i), 0), 7) }   =>   for %i in 0..8 { %i }
//
// What is left is a polynomial in the counters, which is what the later analyses understand.
#include "Tensor/Indices/Tidy.h"

#include "Tensor/Indices/Ranges.h"
#include "Tensor/Indices/Scale.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace cotan {
namespace {

class Narrower {
public:
  void visit(Operation *op) {
    if (op->getNumResults() != 1 || !isa<arith::ArithDialect>(op->getDialect()) ||
        isa<arith::ConstantOp>(op) || !isa<IntegerType>(op->getResult(0).getType()) ||
        op->getResult(0).getType().getIntOrFloatBitWidth() > 64)
      return;
    Builder b(op);
    if (const Value simpler = simplify(b, op))
      op->getResult(0).replaceAllUsesWith(simpler);
    else if (auto flags = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op);
             flags && staysInRange(op))
      op->setAttr(
          flags.getIntegerOverflowAttrName(),
          arith::IntegerOverflowFlagsAttr::get(op->getContext(), arith::IntegerOverflowFlags::nsw));
  }

private:
  Value simplify(Builder &b, Operation *op) {
    const Value result = op->getResult(0), first = op->getOperand(0);
    if (const auto constant = ranges.bitsOf(result).getConstantValue())
      return b.integer(constant->getSExtValue(), result.getType());
    if (isa<arith::SelectOp>(op) && constantOf(first))
      return op->getOperand(*constantOf(first) ? 1 : 2);
    if (isa<arith::MinSIOp, arith::MaxSIOp>(op))
      for (const unsigned lesser : {0, 1})
        if (isAtMost(op->getOperand(lesser), op->getOperand(1 - lesser), op))
          return op->getOperand(isa<arith::MinSIOp>(op) ? lesser : 1 - lesser);
    if (isa<arith::RemSIOp>(op) && !result.getType().isInteger(64))
      if (const auto division =
              ranges.divide(Polynomial::of(first), constantOf(op->getOperand(1)).value_or(0)))
        return arith::TruncIOp::create(b, result.getType(), division->remainder.emit(b),
                                       arith::IntegerOverflowFlags::nsw);
    if (!result.getType().isInteger(64))
      return {};
    if (isa<arith::ExtUIOp>(op) && ranges.of(first).low >= 0)
      return arith::ExtSIOp::create(b, result.getType(), first);
    // Then indices that are equal are one value, whatever types they came through.
    if (isa<arith::ExtSIOp>(op))
      if (const Polynomial wide = Polynomial::of(first);
          wide.all([](Value x) { return x.getType().isInteger(64); }))
        return wide.emit(b);
    if (isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp>(op))
      if (const auto division =
              ranges.divide(Polynomial::of(first), constantOf(op->getOperand(1)).value_or(0)))
        return (isa<arith::DivSIOp, arith::DivUIOp>(op) ? division->quotient : division->remainder)
            .emit(b);
    return {};
  }

  bool isAtMost(Value x, Value y, Operation *where) {
    if (ranges.of(x).high <= ranges.of(y).low)
      return true;
    if (!where->getParentOfType<scf::IfOp>())
      return false;
    const Polynomial low = Polynomial::of(x), high = Polynomial::of(y);
    return ranges.of(low) && ranges.of(high) && ranges.isNaturalAt(high - low, where);
  }

  /// Whether a narrow result equals what the same op gives in 64 bits.
  bool staysInRange(Operation *op) {
    const unsigned bits = op->getResult(0).getType().getIntOrFloatBitWidth();
    if (bits > 32)
      return false;
    const auto fits = [&](int64_t value) { return llvm::isIntN(bits, value); };
    const Interval x = ranges.of(op->getOperand(0)), y = ranges.of(op->getOperands().back());
    if (isa<arith::TruncIOp>(op))
      return fits(x.low) && fits(x.high);
    if (isa<arith::AddIOp>(op))
      return fits(x.low + y.low) && fits(x.high + y.high);
    if (isa<arith::SubIOp>(op))
      return fits(x.low - y.high) && fits(x.high - y.low);
    return isa<arith::MulIOp>(op) && fits(x.low * y.low) && fits(x.low * y.high) &&
           fits(x.high * y.low) && fits(x.high * y.high);
  }

  Ranges ranges;
};

/// A carried integer that grows by a constant is a function of the counter.
void replaceCounters(scf::ForOp loop) {
  for (auto [argument, init, yield] :
       llvm::zip_equal(loop.getRegionIterArgs(), loop.getInitArgs(), loop.getYieldedValues())) {
    auto next = yield.getDefiningOp<arith::AddIOp>();
    if (!next || next.getLhs() != argument || !constantOf(next.getRhs()) ||
        constantOf(loop.getLowerBound()) != 0)
      continue;
    Builder b(&loop.getBody()->front());
    Value count = loop.getInductionVar();
    if (count.getType() != init.getType())
      count = arith::TruncIOp::create(b, init.getType(), count);
    const Value step = b.integer(*constantOf(next.getRhs()), init.getType());
    argument.replaceAllUsesWith(b.add(b.mul(count, step), init));
  }
}

LogicalResult dropUnusedTensors(nest::MapOp map, PatternRewriter &rewriter) {
  Values used, elements;
  Operation *yield = map.getBody()->getTerminator();
  for (const auto [tensor, element] : llvm::zip_equal(map.getResults(), yield->getOperands()))
    if (!tensor.use_empty()) {
      used.push_back(tensor);
      elements.push_back(element);
    }
  if (used.empty() || used.size() == map.getNumResults())
    return failure();
  auto smaller = nest::MapOp::create(rewriter, map.getLoc(), ValueRange(used).getTypes());
  smaller->setAttrs(map->getAttrs());
  rewriter.modifyOpInPlace(yield, [&] { yield->setOperands(elements); });
  rewriter.inlineRegionBefore(map.getRegion(), smaller.getRegion(), smaller.getRegion().end());
  rewriter.replaceAllUsesWith(used, smaller.getResults());
  rewriter.eraseOp(map);
  return success();
}

LogicalResult readConstant(nest::ReadOp read, PatternRewriter &rewriter) {
  auto constant = read.getTensor().getDefiningOp<nest::ConstantOp>();
  if (!constant || !llvm::all_of(read.getIndices(), constantOf))
    return failure();
  int64_t flat = 0;
  for (const auto [index, size] : llvm::zip(read.getIndices(), shapeOf(constant)))
    flat = flat * size + *constantOf(index);
  // Code that never runs may have any index.
  if (flat < 0 || flat >= constant.getValue().getNumElements())
    return failure();
  rewriter.replaceOpWithNewOp<arith::ConstantOp>(
      read, cast<TypedAttr>(constant.getValue().getValues<Attribute>()[flat]));
  return success();
}

/// A table that is true in one run of indices is a test of bounds.
LogicalResult readBounds(nest::ReadOp read, PatternRewriter &rewriter) {
  auto table = read.getTensor().getDefiningOp<nest::ConstantOp>();
  if (!table || !read.getType().isInteger(1) || read.getIndices().size() != 1)
    return failure();
  const auto flags = llvm::to_vector(table.getValue().getValues<bool>());
  const auto *first = llvm::find(flags, true), *end = std::find(first, flags.end(), false);
  if (std::find(end, flags.end(), true) != flags.end())
    return failure();
  Builder b(read);
  b.setListener(rewriter.getListener());
  const Value index = read.getIndices()[0];
  rewriter.replaceOp(read, b.both(b.less(b.integer(first - flags.begin() - 1), index),
                                  b.less(index, b.integer(end - flags.begin()))));
  return success();
}

/// A choice between two tensors would copy one of them.
LogicalResult readChoice(nest::ReadOp read, PatternRewriter &rewriter) {
  auto choice = read.getTensor().getDefiningOp<arith::SelectOp>();
  // Each of a chain of choices could double the code.
  if (!choice || !llvm::all_of(choice->getUsers(), llvm::IsaPred<nest::ReadOp>) ||
      (choice.getTrueValue().getDefiningOp<arith::SelectOp>() &&
       choice.getFalseValue().getDefiningOp<arith::SelectOp>()))
    return failure();
  Builder b(read);
  b.setListener(rewriter.getListener());
  const auto from = [&](Value tensor) { return Values{emitElement(b, tensor, read.getIndices())}; };
  rewriter.replaceOp(read, b.branch(
                               choice.getCondition(), read.getType(),
                               [&] { return from(choice.getTrueValue()); },
                               [&] { return from(choice.getFalseValue()); }));
  return success();
}

/// A derivative that has the factor already is not zero unless that is finite.
LogicalResult dropNeedlessTest(arith::SelectOp select, PatternRewriter &rewriter) {
  auto scale = Scale::of(select);
  auto earlier = scale ? scale->derivative.getDefiningOp<arith::MulFOp>() : nullptr;
  if (!earlier || !llvm::is_contained(earlier->getOperands(), scale->factor))
    return failure();
  rewriter.replaceOp(select, scale->product);
  return success();
}

/// Kernels of one type have one hash, and comparing them all in pairs would take quadratic time.
void mergeCommon(Operation *root) {
  constexpr StringLiteral number = "nest.number";
  IRRewriter rewriter(root->getContext());
  int64_t count = 0;
  root->walk([&](Operation *op) {
    if (isa<nest::MapOp, nest::UpdateOp>(op))
      op->setAttr(number, rewriter.getI64IntegerAttr(count++));
  });
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, root);
  root->walk([&](Operation *op) { op->removeDiscardableAttr(number); });
}

} // namespace

void tidyNests(Operation *root) {
  MLIRContext *context = root->getContext();
  RewritePatternSet set(context);
  for (const RegisteredOperationName name : context->getRegisteredOperationsByDialect("arith"))
    name.getCanonicalizationPatterns(set, context);
  scf::IfOp::getCanonicalizationPatterns(set, context);
  set.add(dropUnusedTensors)
      .add(readConstant)
      .add(readBounds)
      .add(readChoice)
      .add(dropNeedlessTest);
  const FrozenRewritePatternSet patterns(std::move(set));
  GreedyRewriteConfig config;
  config.setUseTopDownTraversal().setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled);
  config.setMaxIterations(1);
  for (int round = 0; round < 2; ++round) {
    root->walk(replaceCounters);
    Narrower narrower;
    root->walk<WalkOrder::PreOrder>([&](Operation *op) { narrower.visit(op); });
    (void)applyPatternsGreedily(root, patterns, config);
    mergeCommon(root);
  }
}

} // namespace cotan
