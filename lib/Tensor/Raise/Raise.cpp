// Turns the loops of a program into the nests that whole-array ops give.
//
//   for %i { %a[%i] = %i; %s = f(%s) }   =>   %a = map [%i] { %i };  for %i { %s = f(%s) }
//
// A tensor that a loop fills, with no need of what else the loop carries, gets a loop of its own.
// That is legal because loops on tensors have no effects. Such a loop becomes a nest, and a sum of
// products in a map a contraction. Other loops are left to cotan-parallelise, which sees their
// addresses.
#include "Tensor/Passes.h"

#include "Analysis/Polynomial.h"
#include "Dialect/Raising.h"
#include "Tensor/Dispatch/Tiles.h"
#include "Tensor/Indices/Tidy.h"
#include "Tensor/Raise/Account.h"
#include "Tensor/Raise/Nests.h"
#include "Tensor/Raise/Strand.h"

namespace cotan {
namespace {

using nest::ReadOp, nest::UpdateOp;

/// The multiply-add that `loop` and the loops that it consists of come down to; null if none.
Operation *termOf(scf::ForOp loop) {
  if (loop.getNumResults() != 1 || !constantOf(loop.getUpperBound()) ||
      !loop.getRegionIterArg(0).hasOneUse())
    return nullptr;
  Operation *next = *loop.getRegionIterArg(0).user_begin();
  if (next != loop.getYieldedValues()[0].getDefiningOp() || !next->hasOneUse())
    return nullptr;
  if (auto inner = dyn_cast<scf::ForOp>(next))
    return termOf(inner);
  const bool multiplies = llvm::any_of(next->getOperands(), [](Value operand) {
    return operand.getDefiningOp<arith::MulFOp>() && sizeOf(operand.getType()) >= 4;
  });
  return isa<arith::AddFOp>(next) && multiplies ? next : nullptr;
}

/// Gives a sum of products the form that a contraction has, which starts from zero.
void raiseProduct(scf::ForOp loop) {
  Operation *term = termOf(loop);
  if (!term || loop->hasAttr(attr::independent))
    return;
  const unsigned side = isa<BlockArgument>(term->getOperand(0));
  Operation *product = term->getOperand(side).getDefiningOp();
  Builder b(term);
  for (Operation *each = term; each != loop; each = each->getParentOp()) {
    each->getParentOp()->setAttr(attr::independent, b.getUnitAttr());
    explainLoop(each->getParentOp()->getLoc(), "is a contraction");
  }
  term->replaceAllUsesWith(
      LLVM::FMulAddOp::create(b, product->getOperand(0), product->getOperand(1),
                              term->getOperand(1 - side), LLVM::FastmathFlags::reassoc));
  term->erase();
  loop->setAttr(attr::product, b.getUnitAttr());
  const Value start = loop.getInitArgs()[0];
  if (!matchPattern(start, m_PosZeroFloat())) {
    b.setInsertionPoint(loop);
    loop.getInitArgsMutable().assign(b.zero(start.getType()));
    b.setInsertionPointAfter(loop);
    auto total = arith::AddFOp::create(b, start, loop.getResult(0));
    loop->getResult(0).replaceAllUsesExcept(total, total);
  }
}

/// The counters that JAX carries beside its own are dead by now.
void dropDeadValues(ModuleOp module) {
  module.walk([](scf::ForOp loop) {
    const auto isLive = [&](unsigned i) {
      return !loop.getResult(i).use_empty() || !loop.getRegionIterArg(i).use_empty();
    };
    const auto live = llvm::filter_to_vector(llvm::seq(loop.getNumResults()), isLive);
    if (live.size() == loop.getNumResults())
      return;
    Builder b(loop);
    const auto pick = [&](ValueRange all) {
      return llvm::map_to_vector(live, [&](unsigned i) { return all[i]; });
    };
    scf::ForOp smaller = b.loop(loop.getLowerBound(), loop.getUpperBound(),
                                pick(loop.getInitArgs()), [&](Value counter, ValueRange carried) {
                                  Values arguments(loop.getBody()->getNumArguments(), counter);
                                  for (const auto [i, value] : llvm::zip_equal(live, carried))
                                    arguments[i + 1] = value;
                                  return Values(pick(b.splice(loop.getBody(), arguments)));
                                });
    smaller->setAttrs(loop->getAttrs());
    for (auto [result, replacement] :
         llvm::zip_equal(pick(loop.getResults()), smaller.getResults()))
      result.replaceAllUsesWith(replacement);
    loop.erase();
  });
}

/// What the indices of `read` are made from within `nest`, for each dimension.
SmallVector<Expression, 0> indicesOf(ReadOp read, Operation *nest) {
  return llvm::map_to_vector<0>(read.getIndices(),
                                [&](Value index) { return Expression(index, nest); });
}

/// Whether two reads follow the same counters in each dimension, but to different places.
bool areNeighbours(ReadOp a, ReadOp b, Operation *nest) {
  const auto counters = [](const Expression &index) {
    return llvm::filter_to_vector(index.inputs, llvm::IsaPred<BlockArgument>);
  };
  return !llvm::equal(a.getIndices(), b.getIndices(), [](Value x, Value y) {
    return Polynomial::of(x) == Polynomial::of(y);
  }) && llvm::equal(indicesOf(a, nest), indicesOf(b, nest), [&](auto &x, auto &y) {
    return counters(x) == counters(y);
  });
}

std::string describe(Operation *nest) {
  bool gathers = false, isStencil = false;
  DenseMap<Value, ReadOp> first;
  nest->walk([&](ReadOp read) {
    gathers |= llvm::any_of(indicesOf(read, nest), [](const Expression &index) {
      return llvm::any_of(index.ops, llvm::IsaPred<ReadOp>);
    });
    isStencil |= areNeighbours(first.try_emplace(read.getTensor(), read).first->second, read, nest);
  });
  return std::string(isa<nest::MapOp>(nest) ? "a map" : "a parallel update") +
         (gathers     ? ", which gathers"
          : isStencil ? ", which is a stencil"
                      : "");
}

/// One sweep over the loops, innermost first.
class Raiser {
public:
  /// Returns whether a loop that is left may now hold a nest.
  bool run(ModuleOp module) {
    module.walk([&](scf::ForOp loop) {
      if (loop.getNumResults() > 1)
        separate(loop);
      else
        raise(loop, "is ");
    });
    for (const Entry &entry : entries)
      explainLoop(entry.location, entry.verb + entry.what);
    return llvm::any_of(entries, [](const Entry &entry) { return entry.mayEnableMore; });
  }

private:
  struct Entry {
    Location location;
    StringRef verb;
    std::string what;
    /// Null if no outer loop can change what this one is.
    Operation *nest;
    bool mayEnableMore;
  };

  bool raise(scf::ForOp loop, StringRef verb) {
    const Location location = loop.getLoc();
    const bool isInLoop = loop->getParentOfType<scf::ForOp>() || verb != "is ";
    const auto filled = raiseFilling(loop);
    if (!filled)
      return false;
    const std::string what = describe(filled->nest);
    for (Entry &inner : entries)
      if (inner.nest == filled->absorbed)
        inner = {inner.location, inner.verb, what, filled->nest, isInLoop};
    entries.push_back({location, verb, filled->isReduction ? "a reduction inside a nest" : what,
                       filled->isReduction ? nullptr : filled->nest, isInLoop});
    return true;
  }

  /// Takes out the tensors that have nothing but arithmetic on indices in common with the rest.
  void separate(scf::ForOp loop) {
    for (OpResult result : loop.getResults()) {
      const unsigned index = result.getResultNumber();
      if (!loop.getYieldedValues()[index].getDefiningOp<UpdateOp>())
        continue;
      const Strand own(loop, result), rest = Strand::without(loop, result);
      if (!own.carriesOnly(result) || rest.contains(Value(result)) ||
          !llvm::all_of(own.operations(), [&](Operation *op) {
            return op == loop || !rest.contains(op) || isa<scf::IfOp>(op) ||
                   op->hasTrait<OpTrait::ConstantLike>() || isOnIndices(op);
          }))
        continue;
      Builder b(loop);
      const scf::ForOp copy = own.clone(b);
      result.replaceAllUsesWith(copy->getResult(0));
      if (raise(copy, "has a part that is ")) {
        loop.getBody()->getTerminator()->setOperand(index, loop.getInitArgs()[index]);
        continue;
      }
      copy->getResult(0).replaceAllUsesWith(result);
      copy->erase();
    }
  }

  static bool isOnIndices(Operation *op) {
    return isa<arith::ArithDialect>(op->getDialect()) &&
           llvm::none_of(op->getOperandTypes(), llvm::IsaPred<FloatType>);
  }

  SmallVector<Entry> entries;
};

} // namespace

LogicalResult raiseLoops(ModuleOp module) {
  dropDeadValues(module);
  tidyNests(module);
  if (module->hasAttr(attr::noRaise))
    return success();
  // A map that an inner loop has become must move to where it is read before the outer can follow.
  constexpr FusionLimits freeOfCost{.repeatedWork = 0, .bodySize = 1500};
  while (Raiser().run(module)) {
    tidyNests(module);
    dropDeadValues(module);
    if (failed(fuse(module, freeOfCost)))
      return failure();
  }
  module.walk(dropOverwrittenStarts);
  tidyNests(module);
  interchangeLoops(module);
  if (!module->hasAttr(attr::strictFp))
    module.walk<WalkOrder::PreOrder>([](nest::MapOp map) {
      for (const scf::ForOp loop : map.getBody()->getOps<scf::ForOp>())
        raiseProduct(loop);
    });
  return success();
}

} // namespace cotan
