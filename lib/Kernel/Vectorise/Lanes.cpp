// Values and arithmetic.
#include "Kernel/Vectorise/Lanes.h"

namespace cotan {

Lanes::Lanes(Builder &b, scf::ForOp loop, const Uniformity &uniformity, const VectorTarget &target,
             int64_t count, Value first, Value mask)
    : b(b), loop(loop), uniformity(uniformity), target(target), count(count), first(first),
      mask(mask) {
  vectors[loop.getInductionVar()] = b.add(splat(first), laneNumbers());
}

Value Lanes::vector(Value value) {
  return uniformity.isUniform(value) ? splat(scalar(value)) : vectors.at(value);
}

Values Lanes::get(ValueRange values, ValueRange shapes) {
  Values emitted;
  for (const auto [value, shape] : llvm::zip_equal(values, shapes))
    emitted.push_back(get(value, shape));
  return emitted;
}

void Lanes::set(ValueRange values, ValueRange emitted) {
  for (const auto [value, replacement] : llvm::zip(values, emitted)) {
    if (uniformity.isUniform(value))
      scalars.map(value, replacement);
    else
      vectors[value] = replacement;
  }
}

Value Lanes::splat(Value emittedScalar) {
  const VectorType type = vectorOf(emittedScalar.getType());
  if (TypedAttr constant;
      type.getElementType().isIntOrFloat() && matchPattern(emittedScalar, m_Constant(&constant)))
    return arith::ConstantOp::create(b, DenseElementsAttr::get(type, Attribute(constant)));
  const Value poison = LLVM::PoisonOp::create(b, type);
  const Value one = LLVM::InsertElementOp::create(b, poison, emittedScalar, b.integer(0));
  return LLVM::ShuffleVectorOp::create(b, one, poison, SmallVector<int32_t>(count, 0));
}

Value Lanes::laneNumbers() {
  return arith::ConstantOp::create(b, b.getI64VectorAttr(llvm::to_vector(llvm::seq(count))));
}

Value Lanes::lane(Value lanes, int64_t index) {
  return LLVM::ExtractElementOp::create(b, lanes, b.integer(index));
}

Value Lanes::any(Value conditions) {
  return LLVM::vector_reduce_or::create(b, b.getI1Type(), conditions);
}
Value Lanes::all(Value conditions) {
  return LLVM::vector_reduce_and::create(b, b.getI1Type(), conditions);
}
Value Lanes::masked(Value lanes) { return b.select(mask, lanes, b.zero(lanes.getType())); }

Value Lanes::horizontalSum(Value lanes) {
  const Type type = getElementTypeOrSelf(lanes);
  if (isa<IntegerType>(type))
    return LLVM::vector_reduce_add::create(b, type, lanes);
  return LLVM::vector_reduce_fadd::create(b, type, b.real(-0.0, type), lanes,
                                          LLVM::FastmathFlags::reassoc);
}

void Lanes::emit(Block &block, const DenseSet<Operation *> &skipped) {
  for (Operation &op : block.without_terminator())
    if (!skipped.contains(&op)) {
      b.setLoc(op.getLoc());
      emit(&op);
    }
}

void Lanes::emit(Operation *op) {
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](scf::IfOp branch) { emitBranch(branch); })
      .Case([&](scf::ForOp inner) { emitCountedLoop(inner); })
      .Case([&](scf::WhileOp inner) { emitUncountedLoop(Loop(inner)); })
      .Case([&](AllocOp alloc) { emitAlloc(alloc); })
      .Case([&](LLVM::LoadOp load) { emitLoad(load); })
      .Case([&](LLVM::StoreOp store) { emitStore(store); })
      .Case([&](AccumulateOp accumulate) { emitAccumulate(accumulate); })
      .Default([&](Operation *) {
        const LibmFunction *function = libmOf(op);
        if (uniformity.isUniform(op->getResult(0)))
          b.clone(*op, scalars);
        else if (isa<math::ExpOp>(op))
          vectors[op->getResult(0)] = emitExponential(b, masked(vector(op->getOperand(0))));
        else if (target.hasVectorVersion(op))
          emitLibmvec(op);
        else if ((function && !function->native) || isa<math::FPowIOp, LimitThreadsOp>(op) ||
                 !(op->hasTrait<OpTrait::Elementwise>() ||
                   isa<LLVM::GEPOp, LLVM::FMulAddOp, LLVM::FreezeOp, LLVM::ICmpOp, LLVM::PtrToIntOp,
                       LLVM::IntToPtrOp>(op)))
          emitByLane(op);
        else
          emitElementwise(op);
      });
}

void Lanes::emitElementwise(Operation *op) {
  Operation *copy = op->clone();
  for (OpOperand &use : copy->getOpOperands()) {
    const bool staysScalar = use.getOperandNumber() == 0 && isa<LLVM::GEPOp, arith::SelectOp>(op) &&
                             uniformity.isUniform(use.get());
    use.set(staysScalar ? scalar(use.get()) : vector(use.get()));
  }
  // An inactive lane must not divide by zero, nor make poison of what lanes share.
  if (mask && !canSpeculate(op)) {
    const Value divisor = copy->getOperand(1);
    copy->setOperand(1, b.select(mask, divisor, b.integer(1, divisor.getType())));
  }
  if (isa<arith::ArithIntegerOverflowFlagsInterface>(op))
    copy->setAttr("overflowFlags", arith::IntegerOverflowFlagsAttr::get(b.getContext(), {}));
  // LLVM would estimate the reciprocal root apart from the root, which costs more than a division.
  if (auto quotient = dyn_cast<arith::DivFOp>(copy))
    if (auto root = op->getOperand(1).getDefiningOp<math::SqrtOp>(); root && !root->hasOneUse())
      quotient.setFastmath(bitEnumClear(quotient.getFastmath(), arith::FastMathFlags::arcp));
  for (OpResult result : copy->getResults())
    result.setType(vectorOf(result.getType()));
  set(op->getResults(), b.insert(copy)->getResults());
}

void Lanes::emitByLane(Operation *op) {
  Values results;
  for (const Type type : op->getResultTypes())
    results.push_back(LLVM::PoisonOp::create(b, vectorOf(type)));
  for (const int64_t index : llvm::seq(count)) {
    IRMapping operands;
    for (const Value operand : op->getOperands())
      operands.map(operand,
                   uniformity.isUniform(operand) ? scalar(operand) : lane(vector(operand), index));
    Operation *copy = b.clone(*op, operands);
    for (auto [lanes, value] : llvm::zip_equal(results, copy->getResults()))
      lanes = LLVM::InsertElementOp::create(b, lanes, value, b.integer(index));
  }
  set(op->getResults(), results);
}

/// LLVM maps few functions to libmvec itself, so they are called by their names in the vector ABI.
void Lanes::emitLibmvec(Operation *op) {
  const Type type = op->getResult(0).getType();
  const int64_t native = target.bits / (8 * sizeOf(type));
  const auto part = [&](Value first, Value second, int64_t start, int64_t size, int64_t period) {
    return LLVM::ShuffleVectorOp::create(b, first, second,
                                         llvm::map_to_vector(llvm::seq(size), [&](int64_t i) {
                                           return static_cast<int32_t>(start + i % period);
                                         }));
  };
  // What inactive lanes hold could send the whole vector down a slow path for special values.
  const Values operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return b.select(mask, vector(operand), b.real(1, vectorOf(type)));
  });
  const std::string name = (Twine("_ZGV") + Twine(target.libmvecVariant) + "N" + Twine(native) +
                            std::string(operands.size(), 'v') + "_" + libmSymbol(*libmOf(op), type))
                               .str();
  const std::function<Value(int64_t, int64_t)> call = [&](int64_t start, int64_t size) -> Value {
    if (size > native) {
      const Value low = call(start, size / 2);
      return part(low, call(start + size / 2, size / 2), 0, size, size);
    }
    const Values arguments = llvm::map_to_vector(operands, [&](Value lanes) -> Value {
      return count == native ? lanes : part(lanes, lanes, start, native, size);
    });
    const Value result = LibmOp::create(b, arguments.front().getType(), name, arguments);
    return size == native ? result : part(result, result, 0, size, size);
  };
  vectors[op->getResult(0)] = call(0, count);
}

} // namespace cotan
