// The product of a derivative and a factor, which is zero wherever the derivative is.
#pragma once

#include "Dialect/Builder.h"

namespace cotan {

/// `select(derivative != 0, derivative * factor, 0)`. The product is marked as one whose sign of
/// zero does not matter, so it can stand for the whole wherever the factor is finite.
struct Scale {
  arith::SelectOp whole;
  Value product, derivative, factor;

  static Value emit(Builder &b, Value derivative, Value factor, bool divides) {
    const arith::FastMathFlags flags = b.fastMath | arith::FastMathFlags::nsz;
    const Value product = divides ? Value(arith::DivFOp::create(b, derivative, factor))
                                  : arith::MulFOp::create(b, derivative, factor, flags);
    return b.select(b.isNonzero(derivative), product, b.zero(product.getType()));
  }

  static std::optional<Scale> of(arith::SelectOp whole) {
    auto test = whole.getCondition().getDefiningOp<arith::CmpFOp>();
    auto product = whole.getTrueValue().getDefiningOp<arith::MulFOp>();
    if (!test || !product || test.getPredicate() != arith::CmpFPredicate::UNE ||
        !bitEnumContainsAll(product.getFastmath(), arith::FastMathFlags::nsz) ||
        !matchPattern(test.getRhs(), m_AnyZeroFloat()) ||
        !matchPattern(whole.getFalseValue(), m_AnyZeroFloat()) ||
        !llvm::is_contained(product->getOperands(), test.getLhs()))
      return std::nullopt;
    return Scale{whole, product, test.getLhs(),
                 product->getOperand(product.getLhs() == test.getLhs())};
  }
};

} // namespace cotan
