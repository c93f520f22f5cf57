// Accesses whose lanes are not neighbours in memory, one lane at a time.
//
// A processor without fast gathers makes these as scalars anyway, and taking each address out of a
// vector costs it more than the access. So the addresses are worked out in scalars from the start.
// Whichever form of an index is then not used is dead code.
#include "Kernel/Vectorise/Lanes.h"

namespace cotan {

static bool isIndexArithmetic(Operation *op) {
  return isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::ShLIOp, arith::OrIOp,
                         arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp, arith::SelectOp,
                         LLVM::GEPOp>(op);
}

bool Lanes::isIndex(Value value, int depth) {
  return depth > 0 && !isa<FloatType>(value.getType()) &&
         llvm::any_of(value.getUsers(), [&](Operation *user) {
           return isa<LLVM::GEPOp>(user) ||
                  (isIndexArithmetic(user) && isIndex(user->getResult(0), depth - 1));
         });
}

Value Lanes::inLane(Value value, int64_t index, int depth) {
  if (uniformity.isUniform(value))
    return scalar(value);
  if (value == loop.getInductionVar())
    return b.add(first, b.integer(index));
  if (const auto known = loaded.find(value); known != loaded.end())
    return known->second[index];
  Operation *op = value.getDefiningOp();
  if (depth == 0 || !isIndexArithmetic(op) ||
      (isa<arith::SelectOp>(op) && !uniformity.isUniform(op->getOperand(0))))
    return lane(vector(value), index);
  IRMapping operands;
  for (const Value operand : op->getOperands())
    if (!operands.contains(operand))
      operands.map(operand, inLane(operand, index, depth - 1));
  return b.clone(*op, operands)->getResult(0);
}

Values Lanes::addressInEachLane(const Access &access) {
  const auto indices = llvm::seq(count);
  if (mask || blocks.contains(allocationOf(access))) {
    const Value all = addresses(access);
    return Values(llvm::map_range(indices, [&](int64_t index) { return lane(all, index); }));
  }
  if (const auto linear = uniformity.linearAddress(access.address)) {
    const Value start = firstAddress(access);
    return Values(
        llvm::map_range(indices, [&](int64_t i) { return b.offset(start, i * linear->stride); }));
  }
  return Values(
      llvm::map_range(indices, [&](int64_t i) { return inLane(access.address, i, deepest); }));
}

Value Lanes::loadByLane(LLVM::LoadOp op, unsigned alignment) {
  Values scalars;
  Value all = LLVM::PoisonOp::create(b, vectorOf(op.getType()));
  for (const auto [index, address] : llvm::enumerate(addressInEachLane(accessOf(op)))) {
    scalars.push_back(b.load(op.getType(), address, {}, alignment));
    all = LLVM::InsertElementOp::create(b, all, scalars.back(),
                                        b.integer(static_cast<int64_t>(index)));
  }
  loaded[op] = scalars;
  return all;
}

} // namespace cotan
