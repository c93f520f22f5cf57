// Finds what is parallel in the loops that a tensor program wrote itself.
//
//   for %i { store %y[%i]; %sum += ... }   =>   the same, independent, and on threads if it is long
//
// Iterations are independent if the dependence analysis says so of their addresses, and all that
// they carry are reductions. The shared passes then give them threads and vectors. Threads add up
// only sums, so a long loop with other reductions, scans or tables runs in chunks.
#include "Tensor/Passes.h"

#include "Analysis/Dependence.h"
#include "Analysis/Folds.h"
#include "Analysis/Sums.h"
#include "Dialect/Raising.h"
#include "Kernel/Passes.h"
#include "Tensor/Raise/Account.h"
#include "Tensor/Raise/Scan.h"
#include "Tensor/Raise/Search.h"
#include "Tensor/Raise/Tables.h"

namespace cotan {
namespace {

/// What ties the iterations of a loop together.
struct Ties {
  /// Why they must run in order; empty if only the following do tie them.
  std::string obstacle;
  SmallVector<unsigned> scans;
  SmallVector<Table, 0> tables;
};

std::string lineOf(Operation *op) {
  auto place = op->getLoc()->findInstanceOf<FileLineColLoc>();
  return "line " + std::to_string(place ? place.getLine() : 0);
}

bool isInside(Operation *op, StringRef mark) {
  return op && (op->hasAttr(mark) || isInside(op->getParentOp(), mark));
}

void findTiesInMemory(scf::ForOp loop, bool isStrict, Ties &ties) {
  const SmallVector<Access> all = accessesOf(loop);
  SmallVector<Access> others = all;
  for (const Access &store : all) {
    if (store.kind != Access::Write ||
        llvm::any_of(ties.tables, [&](const Table &table) { return table.isTouchedBy(store); }))
      continue;
    const auto table = Table::of(store, all, loop);
    const auto touches = [&](const Access &access) { return table->isTouchedBy(access); };
    if (!table || (isStrict && table->holdsFloats()) ||
        findDependences(loop, llvm::filter_to_vector<4>(all, touches)).isIndependent())
      continue;
    ties.tables.push_back(*table);
    llvm::erase_if(others, touches);
  }
  const Dependences found = findDependences(loop, others);
  if (found.isIndependent())
    return;
  Operation *access = found.obstacle ? found.obstacle : found.checks.front().first.op;
  ties.obstacle = isa<CallOpInterface>(access)
                      ? "its iterations run kernels on the same arrays, as at " + lineOf(access)
                      : "another iteration may touch the element of " + lineOf(access);
}

Ties findTies(scf::ForOp loop, bool isStrict) {
  Ties ties;
  findTiesInMemory(loop, isStrict, ties);
  for (const unsigned index : llvm::seq(ties.obstacle.empty() ? loop.getNumResults() : 0)) {
    if (carriesReduction(Loop(loop), index))
      continue;
    Operation *maker = loop.getYieldedValues()[index].getDefiningOp();
    if (Sum::carriedBy(Loop(loop), index))
      return {"its sum must keep its order", {}, {}};
    if (!carriesScan(loop, index))
      return {"each iteration needs a value from the one before, made at " +
                  lineOf(maker ? maker : loop),
              {},
              {}};
    ties.scans.push_back(index);
  }
  return ties;
}

/// As in "reduction: sum, maximum".
std::string describeReductions(scf::ForOp loop) {
  SetVector<StringRef> kinds;
  for (const unsigned index : llvm::seq(loop.getNumResults())) {
    Operation *fold = foldCarriedBy(Loop(loop), index);
    const StringRef name = fold ? fold->getName().stripDialect() : "";
    kinds.insert(!fold                     ? "sum"
                 : name.starts_with("mul") ? "product"
                 : name.starts_with("min") ? "minimum"
                 : name.starts_with("max") ? "maximum"
                                           : name.drop_back());
  }
  return kinds.empty() ? "loop" : "reduction: " + llvm::join(kinds, ", ");
}

/// Replaces `loop` by an independent loop over `chunks`, which holds it.
void runInChunks(scf::ForOp loop, const Chunks &chunks, const Ties &ties) {
  Builder b(loop);
  const Values inits(loop.getInitArgs());
  SmallVector<Combiner> combiners;
  SmallVector<Partials> partials;
  for (const unsigned index : llvm::seq(loop.getNumResults())) {
    combiners.emplace_back(loop, index);
    partials.push_back(llvm::is_contained(ties.scans, index)
                           ? emitStarts(loop, index, chunks)
                           : Partials(b, inits[index].getType(), chunks.count));
  }
  const auto spacing = [](const Table &table) { return llvm::alignTo(table.bytes(), 64); };
  const Values copies = llvm::map_to_vector<6>(ties.tables, [&](const Table &table) -> Value {
    return b.allocate(b.integer(chunks.count * spacing(table)));
  });
  const auto forEachCopy = [&](Value chunk, void (Table::*action)(Builder &, Value) const) {
    for (const auto [table, copy] : llvm::zip_equal(ties.tables, copies))
      (table.*action)(b, b.offset(copy, b.mul(chunk, b.integer(spacing(table)))));
  };
  b.setInsertionPointAfter(loop);
  scf::ForOp outer = chunks.emit(b, {}, [&](Value chunk, ValueRange) {
    forEachCopy(chunk, &Table::redirect);
    for (auto [index, init] : llvm::enumerate(loop.getInitArgsMutable()))
      init.set(llvm::is_contained(ties.scans, index) ? partials[index].load(b, chunk)
                                                     : combiners[index].neutral(b));
    chunks.confine(b, loop, chunk);
    for (const auto [partial, result] : llvm::zip_equal(partials, loop.getResults()))
      partial.store(b, result, chunk);
    return Values();
  });
  for (auto [index, result] : llvm::enumerate(loop.getResults()))
    result.replaceUsesWithIf(
        llvm::is_contained(ties.scans, index)
            ? partials[index].load(b, b.integer(chunks.count - 1))
            : combiners[index].total(b, inits[index], partials[index], chunks.count),
        [&](OpOperand &use) { return !outer->isAncestor(use.getOwner()); });
  b.loop(b.integer(0), b.integer(chunks.count), {}, [&](Value chunk, ValueRange) {
    forEachCopy(chunk, &Table::merge);
    return Values();
  });
}

/// The most chunks whose copies of `tables` are worth clearing and merging, and fit on the stack.
int64_t mostCopiesOf(ArrayRef<Table> tables, double work) {
  constexpr int64_t stackBytes = 256 << 10, workPerElement = 64;
  int64_t bytes = 1, elements = 1;
  for (const Table &table : tables) {
    if (table.bytes() == 0)
      return 0;
    bytes += table.bytes();
    elements += table.count();
  }
  const double affordable = work / static_cast<double>(workPerElement * elements);
  const double fitting = static_cast<double>(stackBytes) / static_cast<double>(bytes);
  return llvm::bit_floor(static_cast<uint64_t>(std::min(affordable, fitting)));
}

/// With fewer chunks, going over the best one again would take most of the gain.
constexpr int64_t fewestSearched = 4;

class Paralleliser {
public:
  Paralleliser(ModuleOp module, int64_t threadedWork)
      : threadedWork(static_cast<double>(threadedWork)), isStrict(module->hasAttr(attr::strictFp)),
        isOff(module->hasAttr(attr::noRaise)), yes(UnitAttr::get(module.getContext())) {}

  /// The loops in `op`, outermost first.
  void visitInside(Operation *op) {
    SmallVector<Operation *> loops;
    op->walk<WalkOrder::PreOrder>([&](Operation *nested) {
      if (nested == op || !Loop(nested))
        return WalkResult::advance();
      loops.push_back(nested);
      return WalkResult::skip();
    });
    for (Operation *loop : loops)
      visit(loop);
  }

private:
  void visit(Operation *op) {
    auto loop = dyn_cast<scf::ForOp>(op);
    if (op->hasAttr(attr::independent)) {
      if (loop && !carriesOnlyFreeSums(Loop(loop)) &&
          llvm::all_of(llvm::seq(loop.getNumResults()),
                       [&](unsigned index) { return carriesReduction(Loop(loop), index); }))
        useThreads(loop);
    } else if (op->hasAttr(attr::written) && (!loop || isOff)) {
      explainLoop(op->getLoc(),
                  isOff ? "stays sequential: raising is turned off"
                        : "stays sequential: its number of iterations is not known when it starts");
    } else if (op->hasAttr(attr::written)) {
      loop->setAttr(attr::role, StringAttr::get(op->getContext(), "primal"));
      if (raiseSearch(loop))
        return;
      op = loop = carryStoredValues(loop);
      explainLoop(loop.getLoc(), raise(loop));
    }
    visitInside(op);
  }

  bool wantsThreads(scf::ForOp loop, double passes = 1) const {
    return constantTrips(loop) > 1 && totalWork(loop) >= passes * threadedWork &&
           !isInside(loop, attr::threads) &&
           !holds(loop, [](Operation *op) { return op->hasAttr(attr::threads); });
  }

  void useThreads(scf::ForOp loop) {
    if (!wantsThreads(loop))
      return;
    if (carriesOnlyFreeSums(Loop(loop)))
      loop->setAttr(attr::threads, yes);
    else
      runInChunks(loop, Chunks::of(loop, /*onThreads=*/true), {});
  }

  bool raiseSearch(scf::ForOp loop) {
    auto search = Search::in(loop);
    const Chunks chunks = Chunks::of(loop, wantsThreads(loop));
    if (!search || chunks.count < fewestSearched)
      return false;
    explainLoop(loop.getLoc(), Twine("is a search for the ") +
                                   (search->seeksLeast() ? "least" : "greatest") + ", in " +
                                   Twine(chunks.count) + " chunks");
    const auto [reduction, rest] = search->runIn(chunks);
    visitInside(reduction);
    if (rest)
      visit(rest);
    return true;
  }

  /// Returns what has become of `loop`.
  std::string raise(scf::ForOp loop) {
    if (!isStrict)
      allowReordering(Loop(loop));
    Ties ties = findTies(loop, isStrict);
    if (!ties.obstacle.empty())
      return Search::in(loop) && Chunks::of(loop, false).count < fewestSearched
                 ? "is a search, in order since it is not known to be long"
                 : "stays sequential: " + ties.obstacle;
    const bool scatters = !ties.tables.empty();
    // Inside another parallel loop, accumulates would have to be kept apart from its iterations.
    if (ties.scans.empty() && carriesOnlyFreeSums(Loop(loop)) &&
        !isInside(loop, attr::independent) &&
        llvm::all_of(ties.tables, [&](const Table &table) { return table.isRegular(loop); })) {
      for (const Table &table : std::exchange(ties.tables, {}))
        table.accumulate();
    }
    if (!ties.scans.empty() || !ties.tables.empty())
      return raiseInChunks(loop, ties);
    const std::string kind = scatters ? "scatter-add" : describeReductions(loop);
    loop->setAttr(attr::independent, yes);
    ascend(loop);
    useThreads(loop);
    return "is a parallel " + kind;
  }

  std::string raiseInChunks(scf::ForOp loop, const Ties &ties) {
    // Threads must make up for a second pass, or for the copies.
    constexpr double overhead = 4;
    const std::string kind = ties.scans.empty() ? "is a scatter-add" : "is a scan";
    if (!wantsThreads(loop, overhead))
      return kind + (isInside(loop, attr::threads) ? ", in order within its thread"
                                                   : ", in order since it is not known to be long");
    Chunks chunks = Chunks::of(loop, /*onThreads=*/true);
    chunks.count = std::min(chunks.count, mostCopiesOf(ties.tables, totalWork(loop)));
    if (chunks.count < 2)
      return kind + ", in order since its table is too large to copy";
    runInChunks(loop, chunks, ties);
    return kind + ", in " + std::to_string(chunks.count) + " chunks on threads";
  }

  double threadedWork;
  bool isStrict, isOff;
  UnitAttr yes;
};

} // namespace

LogicalResult parallelise(ModuleOp module, int64_t threadedWork) {
  Paralleliser(module, threadedWork).visitInside(module);
  return success();
}

} // namespace cotan
