// Emits the body of a loop for several iterations at once.
#pragma once

#include "Kernel/Vectorise/Legality.h"

namespace cotan {

/// Uniform values stay scalars, and the others become vectors. Control flow that differs between
/// lanes becomes a mask. Code with an access that is the same in every lane runs only while some
/// lane is active, so that access is as safe as it was.
///
/// Values of type Value are those of the scalar loop unless a name says otherwise.
class Lanes {
public:
  /// `first` is the counter of lane 0. A null `mask` is all lanes.
  Lanes(Builder &b, scf::ForOp loop, const Uniformity &uniformity, const VectorTarget &target,
        int64_t count, Value first, Value mask);

  VectorType vectorOf(Type type) const { return VectorType::get(count, type); }
  Value vector(Value value);
  void setVector(Value value, Value lanes) { vectors[value] = lanes; }
  Value splat(Value emittedScalar);
  /// 0, 1, 2, ...
  Value laneNumbers();
  Value horizontalSum(Value lanes);
  /// With zero in the lanes that are not active.
  Value masked(Value lanes);

  /// All of `block` but its terminator and the accumulates in `skipped`.
  void emit(Block &block, const DenseSet<Operation *> &skipped = {});

  /// The address in lane 0 of a contiguous access.
  Value firstAddress(const Access &access);
  /// Adds to consecutive elements, touching only those where `where` holds.
  void addContiguous(Value lanes, Value address, Value where, unsigned alignment);

private:
  // Lanes.cpp
  Value scalar(Value value) const { return scalars.lookupOrDefault(value); }
  Value get(Value value, Value shape) {
    return uniformity.isUniform(shape) ? scalar(value) : vector(value);
  }
  Values get(ValueRange values, ValueRange shapes);
  void set(ValueRange values, ValueRange emitted);
  Value lane(Value lanes, int64_t index);
  Value any(Value conditions);
  Value all(Value conditions);
  void emit(Operation *op);
  void emitElementwise(Operation *op);
  void emitByLane(Operation *op);
  void emitLibmvec(Operation *op);

  // Control.cpp
  Values underMask(Value conditions, function_ref<Values()> body);
  Values keepInactive(ValueRange next, ValueRange previous);
  void emitBranch(scf::IfOp op);
  void emitCountedLoop(scf::ForOp op);
  void emitUncountedLoop(Loop op);

  // Memory.cpp
  Value maskOrAll();
  Value addresses(const Access &access);
  void emitAlloc(AllocOp op);
  void emitLoad(LLVM::LoadOp op);
  void emitStore(LLVM::StoreOp op);
  void emitAccumulate(AccumulateOp op);
  Value loadContiguous(Type type, Value address, Value where, unsigned alignment);
  void storeContiguous(Value lanes, Value address, Value where, unsigned alignment);
  void withFastPath(Value where, function_ref<void(Value)> body);

  // Scattered.cpp
  /// How many ops may lie between an index and its address.
  static constexpr int deepest = 7;
  static bool isIndex(Value value, int depth = deepest);
  /// Needs all lanes to be active.
  Value inLane(Value value, int64_t index, int depth);
  Values addressInEachLane(const Access &access);
  Value loadByLane(LLVM::LoadOp op, unsigned alignment);

  Builder &b;
  scf::ForOp loop;
  const Uniformity &uniformity;
  const VectorTarget &target;
  int64_t count;
  Value first, mask;
  IRMapping scalars;
  DenseMap<Value, Value> vectors;
  /// The scalar of each lane, for the loads that have those too.
  DenseMap<Value, Values> loaded;
  /// The memory of all lanes, for each allocation in the loop.
  DenseMap<Operation *, Value> blocks;
};

/// Of a vector of f32 or f64.
Value emitExponential(Builder &b, Value x);

} // namespace cotan
