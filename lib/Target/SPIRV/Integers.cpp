// Keeps each integer in the next of 32 and 64 bits, with zeros above its own.
//
//   %c = addi %a, %b : i8   =>   %c = andi (addi %a, %b), 255 : i32
//
// MLIR's own emulation neither wraps nor extends signs.
#include "Target/SPIRV/Steps.h"

namespace cotan {
namespace {

/// 0 unless it must be widened.
unsigned oddWidthOf(Type type) {
  const unsigned bits = isa<IntegerType>(type) ? type.getIntOrFloatBitWidth() : 1;
  return bits == 1 || bits == 32 || bits == 64 ? 0 : bits;
}

bool readsSigns(Operation *op) {
  using enum arith::CmpIPredicate;
  if (auto test = dyn_cast<arith::CmpIOp>(op))
    return llvm::is_contained({slt, sle, sgt, sge}, test.getPredicate());
  return isa<arith::DivSIOp, arith::ExtSIOp, arith::MaxSIOp, arith::MinSIOp, arith::MulSIExtendedOp,
             arith::RemSIOp, arith::ShRSIOp, arith::SIToFPOp, math::AbsIOp>(op);
}

struct Patch {
  Operation *op;
  unsigned operandBits, resultBits;

  void apply() const {
    Builder b(op);
    if (operandBits != 0 && readsSigns(op))
      for (OpOperand &use : op->getOpOperands()) {
        const Type type = use.get().getType();
        const Value spare = b.integer(type.getIntOrFloatBitWidth() - operandBits, type);
        use.set(arith::ShRSIOp::create(b, arith::ShLIOp::create(b, use.get(), spare), spare));
      }
    for (auto [result, value] : llvm::zip_equal(op->getResults(), compute(b)))
      result.replaceAllUsesWith(
          resultBits == 0 ? value
                          : b.createOrFold<arith::AndIOp>(
                                value, b.integer((int64_t{1} << resultBits) - 1, value.getType())));
    op->erase();
  }

  Values compute(Builder &b) const {
    const Type type = op->getResult(0).getType();
    if (auto constant = dyn_cast<arith::ConstantOp>(op))
      return {b.integer(cast<IntegerAttr>(constant.getValue()).getValue().getSExtValue(), type)};
    if (isa<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp, arith::BitcastOp>(op) &&
        op->getOperand(0).getType() == type)
      return {op->getOperand(0)};
    if (!isa<arith::MulSIExtendedOp, arith::MulUIExtendedOp>(op))
      return Values(b.clone(*op)->getResults());
    const Value product = arith::MulIOp::create(b, op->getOperand(0), op->getOperand(1));
    return {product, arith::ShRUIOp::create(b, product, b.integer(resultBits, type))};
  }
};

} // namespace

void retypeAll(Operation *root, function_ref<Type(Type)> convert) {
  root->walk([&](Block *block) {
    for (BlockArgument argument : block->getArguments())
      argument.setType(convert(argument.getType()));
    for (Operation &op : *block)
      for (OpResult result : op.getResults())
        result.setType(convert(result.getType()));
  });
}

void widenIntegers(Operation *root) {
  SmallVector<Patch> patches;
  root->walk([&](Operation *op) {
    if (isa<arith::ArithIntegerOverflowFlagsInterface>(op))
      op->setAttr("overflowFlags", arith::IntegerOverflowFlagsAttr::get(op->getContext(), {}));
    if (!isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) || isa<arith::SelectOp>(op))
      return;
    const Patch patch{op, op->getNumOperands() > 0 ? oddWidthOf(op->getOperand(0).getType()) : 0,
                      oddWidthOf(op->getResult(0).getType())};
    if (patch.operandBits != 0 || patch.resultBits != 0)
      patches.push_back(patch);
  });
  retypeAll(root, [](Type type) {
    const unsigned bits = oddWidthOf(type);
    return bits == 0 ? type : IntegerType::get(type.getContext(), bits < 32 ? 32 : 64);
  });
  for (const Patch &patch : patches)
    patch.apply();
}

} // namespace cotan
