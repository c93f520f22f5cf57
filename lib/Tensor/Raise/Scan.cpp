// Gives the chunks of a scan their starting values, after which they are independent.
//
//   for %i { %s += x[%i]; y[%i] = %s }
//     =>   for each chunk %c { t[%c] = the sum of x over the chunk }
//          for each chunk %c { from the sum of t before %c: the loop, over the chunk }
//
// That regroups the steps as a reduction does, and is legal where that is.
#include "Tensor/Raise/Scan.h"

#include "Analysis/Folds.h"
#include "Tensor/Passes.h"
#include "Tensor/Raise/Strand.h"

namespace cotan {

/// The address that `load` reads in the first iteration, if later it reads what `store` just wrote.
static std::optional<AffineAddress> followed(const Access &load, const Access &store,
                                             scf::ForOp loop) {
  if (!isa<LLVM::LoadOp>(load.op) || load.op->getParentOp() != loop ||
      load.op->getResult(0).getType() != store.op->getOperand(0).getType())
    return std::nullopt;
  const auto from = AffineAddress::of(load, loop), to = AffineAddress::of(store, loop);
  if (!from || !to || from->base != to->base)
    return std::nullopt;
  const Polynomial stride = to->strideIn(loop);
  return from->strideIn(loop) == stride && from->start + stride == to->start &&
                 std::abs(stride.asConstant().value_or(0)) >= store.size
             ? from
             : std::nullopt;
}

scf::ForOp carryStoredValues(scf::ForOp loop) {
  if (constantTrips(loop) == 0)
    return loop;
  SmallVector<Access> accesses = accessesOf(loop);
  for (const Access &store : accesses) {
    if (!isa_and_present<LLVM::StoreOp>(store.op) || store.op->getParentOp() != loop ||
        llvm::count_if(accesses, [&](const Access &other) {
          return other.kind != Access::Read && mayAlias(store, other);
        }) != 1)
      continue;
    for (Access &load : accesses) {
      const auto first = load.op ? followed(load, store, loop) : std::nullopt;
      if (!first)
        continue;
      Builder b(loop);
      const Value start =
          b.load(load.op->getResult(0).getType(), b.offset(first->base, first->start.emit(b)),
                 load.places, load.size);
      Loop grown(loop);
      grown.carry(start, [&](Builder &, Value previous) {
        load.op->getResult(0).replaceAllUsesWith(previous);
        return store.op->getOperand(0);
      });
      loop = cast<scf::ForOp>(grown.operation());
      std::exchange(load.op, nullptr)->erase();
    }
  }
  return loop;
}

static scf::ForOp emitReduction(const Strand &strand, Builder &b) {
  scf::ForOp reduction = strand.clone(b);
  reduction.walk([](Operation *op) { op->removeAttr(attr::written); });
  if (!reduction->getParentOfType<ModuleOp>()->hasAttr(attr::strictFp))
    allowReordering(Loop(reduction));
  return reduction;
}

bool carriesScan(scf::ForOp loop, unsigned index) {
  const Strand strand(loop, loop.getResult(index));
  if (!strand.carriesOnly(loop.getResult(index)) || !strand.canRunAhead(/*areIndependent=*/true))
    return false;
  Builder b(loop);
  scf::ForOp trial = emitReduction(strand, b);
  const bool reduces = carriesReduction(Loop(trial), 0);
  trial.erase();
  return reduces;
}

Partials emitStarts(scf::ForOp loop, unsigned index, const Chunks &chunks) {
  Builder b(loop);
  const scf::ForOp reduction = emitReduction(Strand(loop, loop.getResult(index)), b);
  const Combiner combiner(reduction, 0);
  const Partials partials = chunks.reduce(b, reduction);
  b.loop(b.integer(0), b.integer(chunks.count), loop.getInitArgs()[index],
         [&](Value chunk, ValueRange before) {
           const Value after = combiner.combine(b, before[0], partials.load(b, chunk));
           partials.store(b, before[0], chunk);
           return Values{after};
         });
  return partials;
}

} // namespace cotan
