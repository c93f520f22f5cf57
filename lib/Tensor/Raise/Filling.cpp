// Turns loops that fill a tensor element by element into the nests that whole-array ops give.
//
//   for %j { for %i { %t = update %t { store f(%i, %j) to [%i, %j] } } }   =>   map [%i, %j] { f }
//
// A loop joins the nest inside it if its counter picks the element, so that no two iterations touch
// the same one. If the element is the same in each iteration, the loop moves inside the nest, which
// keeps the order of the steps for each element. The nest's dimensions follow the tensor's,
// whatever the order of the loops.
#include "Tensor/Raise/Nests.h"

#include "Analysis/Polynomial.h"
#include "Tensor/Indices/Work.h"

namespace cotan {
namespace {

using nest::ForallOp, nest::UpdateOp;

/// A loop whose one effect is an update that sets one element at each index of a nest.
class Filling {
public:
  static std::optional<Filling> of(scf::ForOp loop) {
    Filling filling(loop);
    return filling.matches() ? std::optional(filling) : std::nullopt;
  }

  Filled raise() {
    Builder b(loop);
    const Value original = loop.getInitArgs()[0];
    const Shape shape = llvm::map_to_vector(axes, [](Axis axis) { return axis.size; });
    const bool isWhole = llvm::equal(shape, shapeOf(original)) && llvm::all_of(axes, [](Axis axis) {
                           return axis.size == 1 || axis.start == 0;
                         });
    Operation *raised =
        isWhole ? emitMap(b, shape, [&](ValueRange at) { return Values{element(b, at, original)}; })
                : emitUpdate(b, original, [&](ValueRange buffer) {
                    emitForall(b, shape, [&](ValueRange at) { element(b, at, buffer[0]); });
                  }).getOperation();
    const Filled filled{raised, update, !picksElement()};
    loop->replaceAllUsesWith(raised);
    loop.erase();
    return filled;
  }

private:
  /// A dimension of the tensor, whose index is `counter + start`, or fixed if `counter` is null.
  struct Axis {
    Value counter;
    int64_t size = 1, start = 0;
  };

  explicit Filling(scf::ForOp loop) : loop(loop) {}

  bool picksElement() const {
    return llvm::any_of(
        axes, [&](Axis axis) { return axis.counter == scf::ForOp(loop).getInductionVar(); });
  }

  bool matches() {
    if (loop.getNumResults() != 1 || !constantOf(loop.getUpperBound()))
      return false;
    update = loop.getYieldedValues()[0].getDefiningOp<UpdateOp>();
    if (!update || update->getOperands() != ValueRange(loop.getRegionIterArgs()) ||
        !update->hasOneUse())
      return false;
    for (Operation *user : update.getBody()->getArgument(0).getUsers())
      if (isa<nest::StoreOp>(user) && std::exchange(store, cast<nest::StoreOp>(user)))
        return false;
    if (!store || Subscript::of(store)->isFlat())
      return false;
    nest = dyn_cast<ForallOp>(store->getParentOp());
    return (nest ? nest->getParentOp() : store->getParentOp()) == update && findAxes() &&
           touchesOnlyItsElement() && isCheapOutsideNest() && (picksElement() || isSum());
  }

  bool findAxes() {
    llvm::SmallDenseMap<Value, int64_t> sizes{
        {loop.getInductionVar(), *constantOf(loop.getUpperBound())}};
    if (nest)
      for (const auto [index, size] :
           llvm::zip_equal(nest.getBody()->getArguments(), nest.getShape()))
        if (size != 1)
          sizes[index] = size;
    for (const Value index : store.getIndices()) {
      const Polynomial position = Polynomial::of(index);
      Axis &axis = axes.emplace_back();
      if (position.isInvariantIn(loop))
        continue;
      position.all([&](Value variable) { return !(axis.counter = variable); });
      const auto start = (position - Polynomial::of(axis.counter)).asConstant();
      if (!start || !sizes.contains(axis.counter))
        return false;
      axis.size = sizes[axis.counter];
      axis.start = *start;
      sizes.erase(axis.counter);
    }
    sizes.erase(loop.getInductionVar());
    return sizes.empty();
  }

  /// The tensor is read only where it is about to be written.
  bool touchesOnlyItsElement() {
    for (const Value array : {loop.getRegionIterArg(0), update.getBody()->getArgument(0)})
      for (Operation *user : array.getUsers()) {
        if (user == update || user == store)
          continue;
        const auto subscript = Subscript::of(user);
        if (!subscript ||
            !llvm::equal(subscript->indices, store.getIndices(),
                         [](Value a, Value b) { return Polynomial::of(a) == Polynomial::of(b); }))
          return false;
        Operation *sibling = store->getBlock()->findAncestorOpInBlock(*user);
        if (isa<nest::LoadOp>(user) && (!sibling || !sibling->isBeforeInBlock(store)))
          return false;
        olds.push_back(user);
      }
    return true;
  }

  /// What is outside the nest moves into it, and may not be hoisted out again.
  bool isCheapOutsideNest() {
    constexpr double mostWork = 128;
    double work = 0;
    const WalkResult result = loop.getBody()->walk([&](Operation *op) {
      if (op == update || op == nest || op == store || llvm::is_contained(olds, op))
        return WalkResult::advance();
      if (op->getNumRegions() == 0 && nest && !nest->isAncestor(op))
        work += workOfNest(op) * runsIn(op, loop.getBody());
      const bool isScalar = llvm::none_of(op->getResultTypes(), llvm::IsaPred<ShapedType>);
      return isScalar && (op->getNumRegions() > 0 || isMemoryEffectFree(op)) && !isa<ForallOp>(op)
                 ? WalkResult::advance()
                 : WalkResult::interrupt();
    });
    return !result.wasInterrupted() && work <= mostWork;
  }

  /// Other recurrences would wait for each step, where the nest ran many side by side.
  bool isSum() {
    Operation *last = store.getValue().getDefiningOp();
    return !nest || (last &&
                     llvm::any_of(last->getOperands(),
                                  [&](Value operand) {
                                    return llvm::is_contained(olds, operand.getDefiningOp());
                                  }) &&
                     isa<arith::AddFOp, arith::AddIOp, scf::ForOp>(last));
  }

  /// One iteration's value for an element that holds `old`.
  Value step(Builder &b, IRMapping mapping, Value old) {
    const std::function<void(Block *)> cloneAll = [&](Block *block) {
      for (Operation &op : block->without_terminator())
        if (&op == update || &op == nest)
          cloneAll(&op.getRegion(0).front());
        else if (&op != store)
          b.clone(op, mapping);
    };
    cloneAll(loop.getBody());
    Value value = mapping.lookupOrDefault(store.getValue());
    for (Operation *read : olds) {
      Operation *copy = mapping.lookup(read);
      value = value == copy->getResult(0) ? old : value;
      copy->getResult(0).replaceAllUsesWith(old);
      copy->erase();
    }
    return value;
  }

  /// The element at `at` in the new nest. It is stored too, if `array` is a buffer.
  Value element(Builder &b, ValueRange at, Value array) {
    IRMapping mapping;
    if (nest)
      mapping.map(nest.getBody()->getArguments(), Values(nest.getShape().size(), b.integer(0)));
    Values indices;
    for (const auto [axis, counter, index] : llvm::zip_equal(axes, at, store.getIndices())) {
      if (axis.counter)
        mapping.map(axis.counter, counter);
      indices.push_back(axis.counter ? b.add(counter, b.integer(axis.start))
                                     : Polynomial::of(index).emit(b));
    }
    Value value = emitElement(b, array, indices);
    if (picksElement())
      value = step(b, mapping, value);
    else
      value =
          b.loop(loop.getLowerBound(), loop.getUpperBound(), value, [&](Value i, ValueRange old) {
             mapping.map(loop.getInductionVar(), i);
             return Values{step(b, mapping, old[0])};
           }).getResult(0);
    if (isa<MemRefType>(array.getType()))
      nest::StoreOp::create(b, value, array, indices);
    return value;
  }

  scf::ForOp loop;
  UpdateOp update;
  /// Null if the update sets one element.
  ForallOp nest;
  nest::StoreOp store;
  SmallVector<Axis> axes;
  /// The reads and loads of the element.
  SmallVector<Operation *> olds;
};

/// Whether `store` reaches each element of its buffer, as the loops around it run up to `loop`.
bool coversBuffer(nest::StoreOp store, scf::ForOp loop) {
  llvm::SmallDenseMap<Value, int64_t> sizes{
      {loop.getInductionVar(), constantOf(loop.getUpperBound()).value_or(0)}};
  Operation *parent = store->getParentOp();
  if (auto nest = dyn_cast<ForallOp>(parent)) {
    sizes.insert_range(llvm::map_range(llvm::seq(nest.getShape().size()), [&](size_t i) {
      return std::pair<Value, int64_t>(nest.getBody()->getArgument(i), nest.getShape()[i]);
    }));
    parent = nest->getParentOp();
  }
  if (parent->getParentOp() != loop || Subscript::of(store)->isFlat() ||
      llvm::any_of(sizes, [](auto entry) { return entry.second <= 0; }))
    return false;
  return llvm::all_of(llvm::zip_equal(store.getIndices(), shapeOf(store.getBuffer())),
                      [&](auto at) {
                        const auto [index, size] = at;
                        const Polynomial position = Polynomial::of(index);
                        const auto counter = llvm::find_if(sizes, [&](auto entry) {
                          const Polynomial step = Polynomial::of(entry.first);
                          return entry.second == size &&
                                 (position == step || position == Polynomial(size - 1) - step);
                        });
                        return size == 1 || (counter != sizes.end() && sizes.erase(counter->first));
                      });
}

} // namespace

void dropOverwrittenStarts(scf::ForOp loop) {
  for (auto [start, carried, next] : llvm::zip_equal(
           loop.getInitArgsMutable(), loop.getRegionIterArgs(), loop.getYieldedValues())) {
    auto update = next.getDefiningOp<UpdateOp>();
    if (!update || update->getOperands() != ValueRange(carried) || !carried.hasOneUse() ||
        !next.hasOneUse() || !update.getBody()->getArgument(0).hasOneUse())
      continue;
    auto store = dyn_cast<nest::StoreOp>(*update.getBody()->getArgument(0).user_begin());
    if (Builder b(loop);
        store && constantOf(loop.getLowerBound()) == 0 && coversBuffer(store, loop))
      start.set(nest::EmptyOp::create(b, carried.getType()));
  }
}

std::optional<Filled> raiseFilling(scf::ForOp loop) {
  auto filling = Filling::of(loop);
  return filling ? std::optional(filling->raise()) : std::nullopt;
}

} // namespace cotan
