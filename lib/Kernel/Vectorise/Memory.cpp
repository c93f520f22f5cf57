// Loads, stores, accumulates and the lanes' own arrays.
#include "Kernel/Vectorise/Lanes.h"

namespace cotan {

static unsigned alignmentOf(const Access &access) {
  auto alignment = access.op->getAttrOfType<IntegerAttr>("alignment");
  return llvm::MinAlign(alignment ? alignment.getInt() : access.size, access.size);
}

Value Lanes::maskOrAll() { return mask ? mask : b.integer(1, vectorOf(b.getI1Type())); }

void Lanes::emitAlloc(AllocOp op) {
  const auto alignment = static_cast<int64_t>(op.getAlignment());
  const Value padded = b.add(scalar(op.getBytes()), b.integer(alignment - 1));
  const Value each = interleavedSize(op)
                         ? scalar(op.getBytes())
                         : b.createOrFold<arith::AndIOp>(padded, b.integer(-alignment));
  auto block = cast<AllocOp>(b.clone(*op));
  block.getBytesMutable().assign(Builder(block).mul(each, Builder(block).integer(count)));
  block.setAlignment(std::max<int64_t>(alignment, 64));
  blocks[op] = block;
  // For an interleaved block these are not used: `addresses` works from the offset.
  vectors[op] = b.offset(block, b.mul(laneNumbers(), splat(each)));
}

Value Lanes::firstAddress(const Access &access) {
  const auto [start, stride] = *uniformity.linearAddress(access.address);
  const Value offset = start.offset.emit(b, [&](Value value) { return scalar(value); });
  if (const Value block = blocks.lookup(start.base.getDefiningOp()))
    return b.offset(block, b.mul(offset, b.integer(count)));
  return b.offset(scalar(start.base), b.add(offset, b.mul(first, b.integer(stride))));
}

Value Lanes::addresses(const Access &access) {
  const AllocOp alloc = allocationOf(access);
  if (!blocks.contains(alloc) || !interleavedSize(alloc))
    return vector(access.address);
  const Type integers = vectorOf(b.getI64Type());
  const auto asInteger = [&](Value pointer) {
    return LLVM::PtrToIntOp::create(b, integers, vector(pointer));
  };
  const Value offset = b.sub(asInteger(access.address), asInteger(baseOf(access.address)));
  return b.offset(blocks.at(alloc), b.add(b.mul(offset, b.integer(count, integers)),
                                          b.mul(laneNumbers(), b.integer(access.size, integers))));
}

Value Lanes::loadContiguous(Type type, Value address, Value where, unsigned alignment) {
  if (!where)
    return b.load(type, address, {}, alignment);
  return LLVM::MaskedLoadOp::create(b, type, address, where, b.zero(type), alignment);
}

void Lanes::storeContiguous(Value lanes, Value address, Value where, unsigned alignment) {
  if (where)
    LLVM::MaskedStoreOp::create(b, lanes, address, where, alignment);
  else
    b.store(lanes, address, {}, alignment);
}

/// Without mask registers, a masked store is slow enough to be worth avoiding when it can be.
void Lanes::withFastPath(Value where, function_ref<void(Value)> body) {
  if (!where || target.hasMaskRegisters)
    return body(where);
  const auto side = [&](Value conditions) {
    body(conditions);
    return Values();
  };
  b.branch(all(where), {}, [&] { return side({}); }, [&] { return side(where); });
}

void Lanes::addContiguous(Value lanes, Value address, Value where, unsigned alignment) {
  withFastPath(where, [&](Value conditions) {
    const Value old = loadContiguous(lanes.getType(), address, conditions, alignment);
    storeContiguous(b.sum(old, lanes), address, conditions, alignment);
  });
}

void Lanes::emitLoad(LLVM::LoadOp op) {
  const Access access = accessOf(op);
  const Type type = vectorOf(op.getType());
  const unsigned alignment = alignmentOf(access);
  switch (patternOf(access, loop, uniformity)) {
  case Pattern::Uniform:
    b.clone(*op, scalars);
    break;
  case Pattern::Contiguous:
    vectors[op] = loadContiguous(type, firstAddress(access), mask, alignment);
    break;
  case Pattern::Scattered:
    vectors[op] = !mask && !target.hasMaskRegisters
                      ? loadByLane(op, alignment)
                      : LLVM::masked_gather::create(b, type, addresses(access), maskOrAll(),
                                                    b.zero(type), alignment);
  }
  if (!mask && !uniformity.isUniform(op) && !loaded.contains(op) && isIndex(op))
    loadByLane(op, alignment);
}

void Lanes::emitStore(LLVM::StoreOp op) {
  const Access access = accessOf(op);
  const Value lanes = vector(op.getValue());
  const unsigned alignment = alignmentOf(access);
  if (patternOf(access, loop, uniformity) != Pattern::Contiguous) {
    if (mask || target.hasMaskRegisters)
      LLVM::masked_scatter::create(b, lanes, addresses(access), maskOrAll(), alignment);
    else
      for (const auto [index, address] : llvm::zip(llvm::seq(count), addressInEachLane(access)))
        b.store(lane(lanes, index), address, {}, alignment);
    return;
  }
  const Value address = firstAddress(access);
  withFastPath(mask, [&](Value where) { storeContiguous(lanes, address, where, alignment); });
}

void Lanes::emitAccumulate(AccumulateOp op) {
  const Access access = accessOf(op);
  const Value lanes = masked(vector(op.getValue()));
  const auto addScalar = [&](Value value, Value address, bool sparse) {
    AccumulateOp::create(b, value, address, op.getAlignment(), sparse, /*atomic=*/false);
  };
  switch (patternOf(access, loop, uniformity)) {
  case Pattern::Uniform:
    return addScalar(horizontalSum(lanes), scalar(access.address), op.getSparse());
  case Pattern::Contiguous:
    return addContiguous(lanes, firstAddress(access), op.getSparse() ? b.isNonzero(lanes) : mask,
                         alignmentOf(access));
  case Pattern::Scattered:
    // Lanes may collide, so they add one after another.
    for (const auto [index, address] : llvm::zip(llvm::seq(count), addressInEachLane(access)))
      addScalar(lane(lanes, index), address, mask || op.getSparse());
  }
}

} // namespace cotan
