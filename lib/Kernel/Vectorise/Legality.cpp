#include "Kernel/Vectorise/Legality.h"

#include "Analysis/Cost.h"
#include "Analysis/Folds.h"
#include "Analysis/Sums.h"
#include "Kernel/Passes.h"
#include "Transforms/Report.h"

namespace cotan {

static bool fitsInLane(Type type) {
  return type.isF16() || type.isF32() || type.isF64() || isa<LLVM::LLVMPointerType>(type) ||
         (isa<IntegerType>(type) && type.getIntOrFloatBitWidth() <= 64);
}

static std::string obstacleIn(Operation *op, const Uniformity &uniformity) {
  if (isa<CallOpInterface, FreeOp>(op))
    return "it makes a call";
  if (isa<TeamOp>(op))
    return "it holds a loop that runs on threads";
  if (auto accumulate = dyn_cast<AccumulateOp>(op); accumulate && accumulate.getAtomic())
    return "it accumulates atomically";
  if (!llvm::all_of(op->getResultTypes(), fitsInLane) ||
      !llvm::all_of(op->getOperandTypes(), fitsInLane))
    return "it uses a type that does not fit in a lane";
  if (isa<LLVM::LoadOp, LLVM::StoreOp>(op)) {
    const Type type = (isa<LLVM::LoadOp>(op) ? op->getResult(0) : op->getOperand(0)).getType();
    const auto isPlain = [](auto access) {
      return !access.getVolatile_() && access.getOrdering() == LLVM::AtomicOrdering::not_atomic;
    };
    if (!llvm::TypeSwitch<Operation *, bool>(op).Case<LLVM::LoadOp, LLVM::StoreOp>(isPlain))
      return "it makes a volatile or atomic access";
    if (isa<IntegerType>(type) &&
        (type.isInteger(1) || !llvm::isPowerOf2_32(type.getIntOrFloatBitWidth())))
      return "it accesses an integer of an odd size";
  } else if (auto alloc = dyn_cast<AllocOp>(op)) {
    if (!uniformity.isUniform(alloc.getBytes()))
      return "it allocates memory of a size that varies";
    constexpr int64_t largestPerLane = 16384;
    if (!alloc.getTape() && constantOf(alloc.getBytes()).value_or(INT64_MAX) > largestPerLane)
      return "a copy of its local arrays for each lane might not fit on the stack";
  } else if (auto inner = dyn_cast<scf::ForOp>(op)) {
    if (constantOf(inner.getStep()) != 1)
      return "it holds a vector loop";
  } else if (!isa<AccumulateOp, scf::IfOp, scf::WhileOp>(op) &&
             (op->getNumRegions() > 0 || !isMemoryEffectFree(op))) {
    return "it holds the operation '" + op->getName().getStringRef().str() + "'";
  }
  return {};
}

std::string obstacleToVectors(scf::ForOp loop) {
  if (auto vectors = loop->getAttrOfType<IntegerAttr>(attr::vectors); vectors && !vectors.getInt())
    return "its iterations are far apart in memory, or take paths of their own";
  const Uniformity uniformity(loop);
  std::string obstacle;
  loop.getBody()->walk([&](Operation *op) {
    obstacle = obstacleIn(op, uniformity);
    return obstacle.empty() ? WalkResult::advance() : WalkResult::interrupt();
  });
  if (!obstacle.empty())
    return obstacle;
  for (const unsigned index : llvm::seq(loop.getNumResults())) {
    const auto sum = Sum::carriedBy(Loop(loop), index);
    if (!sum && !foldCarriedBy(Loop(loop), index))
      return "each iteration needs a value from the one before";
    if (sum && !sum->mayReorder())
      return "it would reorder a sum, which needs -ffast-math or a reduction clause";
  }
  return loop->hasAttr(attr::independent)
             ? ""
             : "its iterations may depend on each other through memory";
}

int64_t laneCount(scf::ForOp loop, const VectorTarget &target) {
  bool hasDoubles = false, hasFloats = false;
  int64_t widestAccess = 1;
  loop.getBody()->walk([&](Operation *op) {
    for (const Type type : op->getOperandTypes()) {
      hasDoubles |= type.isF64();
      hasFloats |= type.isF32();
    }
    if (isa<LLVM::LoadOp, LLVM::StoreOp>(op))
      widestAccess = std::max(widestAccess, accessOf(op).size);
  });
  return target.bits / ((hasFloats || widestAccess <= 4) && !hasDoubles ? 32 : 64);
}

static bool collectSizes(Value pointer, SetVector<int64_t> &sizes) {
  return llvm::all_of(pointer.getUsers(), [&](Operation *user) {
    if (isa<LLVM::GEPOp>(user))
      return baseOf(user->getResult(0)) == baseOf(pointer) &&
             collectSizes(user->getResult(0), sizes);
    const Access access = accessOf(user);
    const Polynomial offset = Address::of(pointer).offset;
    sizes.insert(access.size);
    return offset.constantTerm() % access.size == 0 && offset.granularity() % access.size == 0;
  });
}

std::optional<int64_t> interleavedSize(AllocOp alloc) {
  SetVector<int64_t> sizes;
  if (escapes(alloc) || !collectSizes(alloc, sizes) || sizes.size() != 1)
    return std::nullopt;
  return sizes.front();
}

Pattern patternOf(const Access &access, scf::ForOp loop, const Uniformity &uniformity) {
  if (uniformity.isUniform(access.address))
    return Pattern::Uniform;
  const auto linear = uniformity.linearAddress(access.address);
  if (!linear)
    return Pattern::Scattered;
  if (const AllocOp alloc = allocationOf(access); alloc && loop->isAncestor(alloc))
    return linear->stride == 0 && interleavedSize(alloc) ? Pattern::Contiguous : Pattern::Scattered;
  return linear->stride == access.size ? Pattern::Contiguous : Pattern::Scattered;
}

namespace {

struct CostModel {
  scf::ForOp loop;
  double lanes;
  const VectorTarget &target;
  Uniformity uniformity{loop};

  double horizontalSum() const { return 2 * std::log2(lanes) + 2; }

  bool isMasked(Operation *op) const {
    for (op = op->getParentOp(); op != loop; op = op->getParentOp())
      if (!uniformity.hasUniformControl(op))
        return true;
    return false;
  }

  double ofAccess(const Access &access) const {
    const double scalar = costOf(access.op);
    switch (patternOf(access, loop, uniformity)) {
    case Pattern::Uniform:
      return scalar + (access.kind == Access::Read ? 0 : horizontalSum());
    case Pattern::Contiguous:
      return target.hasMaskedMemory || !isMasked(access.op) ? scalar : 2 * lanes * scalar;
    case Pattern::Scattered:
      return lanes * (scalar + (access.kind == Access::Read ? 0.5 : 1.5));
    }
    llvm_unreachable("an access with no pattern");
  }

  double of(Operation *op) const {
    if (isa<LLVM::LoadOp, LLVM::StoreOp, AccumulateOp>(op))
      return ofAccess(accessOf(op));
    const double scalar = costOf(op);
    if (op->getNumRegions() > 0)
      return scalar + (uniformity.hasUniformControl(op) ? 0 : 2 + op->getNumResults());
    if (op->getNumResults() == 0 || uniformity.isUniform(op->getResult(0)))
      return scalar;
    const LibmFunction *function = libmOf(op);
    const bool byLane = isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp>(op)
                            ? !constantOf(op->getOperand(1))
                            : isa<arith::RemFOp>(op) ||
                                  (function && !function->native && !target.hasVectorVersion(op));
    return byLane ? lanes * (scalar + 1) : scalar * (scalar > 1 ? 1.5 : 1);
  }
};

} // namespace

double vectorCost(scf::ForOp loop, int64_t lanes, const VectorTarget &target) {
  const CostModel model{loop, static_cast<double>(lanes), target};
  double body = 1;
  loop.getBody()->walk(
      [&](Operation *op) { body += model.of(op) * frequencyIn(op, loop.getBody()); });
  return std::ceil(estimatedTrips(Loop(loop)) / model.lanes) * body +
         loop.getNumResults() * model.horizontalSum();
}

} // namespace cotan
