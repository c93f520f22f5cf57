#include "Tensor/Raise/Chunks.h"

#include "Analysis/Cost.h"
#include "Analysis/Folds.h"
#include "Kernel/Passes.h"

namespace cotan {

int64_t constantTrips(scf::ForOp loop) {
  const int64_t trips = constantOf(loop.getUpperBound()).value_or(0);
  // The ends of chunks are products of this and their numbers.
  return constantOf(loop.getLowerBound()) == 0 && llvm::isUInt<48>(trips) ? trips : 0;
}

double totalWork(scf::ForOp loop) {
  return workOf(loop.getBody()) * static_cast<double>(constantTrips(loop));
}

Partials::Partials(Builder &b, Type type, int64_t count)
    : type(type), memory(b.allocate(b.integer(count * sizeOf(type)))) {}

Value Partials::at(Builder &b, Value chunk) const {
  return b.offset(memory, b.mul(chunk, b.integer(sizeOf(type))));
}

Value Partials::load(Builder &b, Value chunk) const {
  return b.load(type, at(b, chunk), wholeObject(b.getContext(), RuntimeObject));
}

void Partials::store(Builder &b, Value value, Value chunk) const {
  b.store(value, at(b, chunk), wholeObject(b.getContext(), RuntimeObject));
}

Combiner::Combiner(scf::ForOp loop, unsigned index) : type(loop.getResult(index).getType()) {
  if (Operation *op = foldCarriedBy(Loop(loop), index)) {
    fold = op->getName();
    identity = *arith::getNeutralElement(op);
  }
}

Value Combiner::neutral(Builder &b) const {
  return fold ? Value(arith::ConstantOp::create(b, identity)) : b.zero(type);
}

Value Combiner::combine(Builder &b, Value x, Value y) const {
  return fold ? emitFold(b, *fold, x, y) : b.sum(x, y);
}

Value Combiner::total(Builder &b, Value start, const Partials &partials, int64_t count) const {
  const auto step = [&](Value chunk, ValueRange sofar) {
    return Values{combine(b, sofar[0], partials.load(b, chunk))};
  };
  return b.loop(b.integer(0), b.integer(count), start, step).getResult(0);
}

Chunks Chunks::of(scf::ForOp loop, bool onThreads) {
  constexpr double mostChunks = 256;
  const double leastWork = onThreads ? 2048 : 512;
  const auto wanted =
      static_cast<uint64_t>(std::clamp(totalWork(loop) / leastWork, 1., mostChunks));
  const int64_t trips = constantTrips(loop);
  return {std::min<int64_t>(trips, llvm::bit_floor(wanted)), trips, onThreads};
}

scf::ForOp Chunks::emit(Builder &b, ValueRange sums,
                        function_ref<Values(Value, ValueRange)> body) const {
  scf::ForOp loop = b.loop(b.integer(0), b.integer(count), sums, body);
  loop->setAttr(attr::independent, b.getUnitAttr());
  loop->setAttr(attr::vectors, b.getI64IntegerAttr(0));
  if (onThreads)
    loop->setAttr(attr::threads, b.getUnitAttr());
  return loop;
}

void Chunks::confine(Builder &b, scf::ForOp loop, Value chunk) const {
  const auto startOf = [&](Value number) {
    return b.div(b.mul(number, b.integer(trips)), b.integer(count));
  };
  loop.setLowerBound(startOf(chunk));
  loop.setUpperBound(startOf(b.add(chunk, b.integer(1))));
  loop->moveBefore(b.getBlock(), b.getInsertionPoint());
}

Partials Chunks::reduce(Builder &b, scf::ForOp reduction) const {
  const Partials partials(b, reduction.getResult(0).getType(), count);
  reduction.getInitArgsMutable().assign(Combiner(reduction, 0).neutral(b));
  reduction->setAttr(attr::independent, b.getUnitAttr());
  emit(b, {}, [&](Value chunk, ValueRange) {
    confine(b, reduction, chunk);
    partials.store(b, reduction.getResult(0), chunk);
    return Values();
  });
  return partials;
}

} // namespace cotan
