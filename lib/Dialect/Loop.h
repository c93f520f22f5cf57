// One view of the two loops that Cotan's passes work on.
#pragma once

#include "Dialect/Builder.h"

namespace cotan {

/// An scf.for over i64, or an scf.while that is a do-while: its first region is the whole body and
/// its second passes every value on. Either way, carried value k is init k, argument k, yield k
/// and result k.
class Loop {
public:
  /// Null if `op` is not a loop.
  explicit Loop(Operation *op) : op(isa_and_present<scf::ForOp, scf::WhileOp>(op) ? op : nullptr) {}

  explicit operator bool() const { return op != nullptr; }
  Operation *operator->() const { return op; }
  Operation *operation() const { return op; }

  Block &body() const { return op->getRegion(0).front(); }
  unsigned carriedCount() const { return op->getNumResults(); }
  OperandRange inits() const { return op->getOperands().take_back(carriedCount()); }
  Block::BlockArgListType arguments() const {
    return body().getArguments().take_back(carriedCount());
  }
  OperandRange yields() const {
    return body().getTerminator()->getOperands().take_back(carriedCount());
  }
  /// The condition of an scf.while to go on; null for an scf.for.
  Value condition() const;

  /// Replaces the op by one that carries one more value. `next` is given its argument, and emits
  /// at the end of the body. Returns the new result.
  Value carry(Value init, function_ref<Value(Builder &, Value)> next);

private:
  Operation *op;
};

/// What a block of a loop or branch hands to the op's results.
OperandRange yieldsOf(Block &block);
/// The position among the parent's results of an operand of a terminator or loop, if it has one.
std::optional<unsigned> resultIndexOf(OpOperand &use);
/// Replaces `op` by a branch with one more result for each pair of values; null stands for zero.
scf::IfOp yieldMore(scf::IfOp op, ArrayRef<std::pair<Value, Value>> extra);
/// The innermost loop around `op`, within its function or team.
Loop enclosingLoop(Operation *op);
Value tripCount(Builder &b, scf::ForOp loop);
/// The number of iterations if it is constant, or else a typical one.
double estimatedTrips(Loop loop);

} // namespace cotan
