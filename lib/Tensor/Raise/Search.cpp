// Runs a search for a minimum in vectors and on threads.
//
//   for %i { if x[%i] < %best { %best = x[%i]; %at = %i } }
//     =>   for each chunk %c { t[%c] = the minimum of x over the chunk }
//          for each chunk %c { if t[%c] is the least of all { the loop, over the chunk } }
//
// Whatever a worse chunk would leave, the best element overwrites. The loop itself then settles
// ties, and NaN, which makes all chunks run, so the results are exactly its own.
#include "Tensor/Raise/Search.h"

#include "Analysis/Folds.h"
#include "Tensor/Passes.h"
#include "Tensor/Raise/Strand.h"

namespace cotan {
namespace {

/// What a comparison says of its first operand.
struct Order {
  bool isLess, isStrict, isUnsigned = false;

  static std::optional<Order> of(Operation *op) {
    StringRef name;
    if (auto floats = dyn_cast<arith::CmpFOp>(op))
      name = stringifyEnum(floats.getPredicate());
    else if (auto integers = dyn_cast<arith::CmpIOp>(op))
      name = stringifyEnum(integers.getPredicate());
    if (name.size() != 3 || !llvm::is_contained({"lt", "le", "gt", "ge"}, name.drop_front()))
      return std::nullopt;
    return Order{name[1] == 'l', name[2] == 't', isa<arith::CmpIOp>(op) && name[0] == 'u'};
  }
};

/// What a select or a branch gives if its condition is `truth`.
Value sideOf(OpResult choice, bool truth) {
  Operation *op = choice.getOwner();
  return isa<arith::SelectOp>(op)
             ? op->getOperand(truth ? 1 : 2)
             : yieldsOf(op->getRegion(truth ? 0 : 1).front())[choice.getResultNumber()];
}

/// The position at which `loop` yields `value`, if it does nothing else with it.
std::optional<unsigned> yieldedAt(Value value, scf::ForOp loop) {
  if (!value.hasOneUse() || *value.user_begin() != loop.getBody()->getTerminator())
    return std::nullopt;
  return value.use_begin()->getOperandNumber();
}

} // namespace

/// `choice` must keep its carried value on the same side as the other members do.
bool Search::addMember(OpResult choice, std::optional<bool> &takesIfTrue) {
  const auto index = yieldedAt(choice, loop);
  if (!index)
    return false;
  const Value old = loop.getRegionIterArg(*index);
  const bool takes = sideOf(choice, false) == old;
  if (sideOf(choice, !takes) != old || takesIfTrue.value_or(takes) != takes)
    return false;
  takesIfTrue = takes;
  if (old == best)
    return sideOf(choice, takes) == candidate && isa<arith::SelectOp>(choice.getOwner());
  members.push_back(*index);
  return old.hasOneUse();
}

bool Search::matchStep() {
  best = loop.getRegionIterArg(members[0]);
  next = loop.getYieldedValues()[members[0]];
  const auto users = llvm::to_vector(best.getUsers());
  if (users.size() != 2 || !llvm::is_contained(users, next.getDefiningOp()) || !next.hasOneUse())
    return false;
  Operation *test = users[users[0] == next.getDefiningOp()];
  const auto order = Order::of(test);
  if (!order || test->getBlock() != loop.getBody())
    return false;
  const bool isSwapped = test->getOperand(0) == best;
  candidate = test->getOperand(isSwapped);
  std::optional<bool> takesIfTrue;
  for (OpOperand &use : test->getUses()) {
    Operation *user = use.getOwner();
    if (!isa<arith::SelectOp, scf::IfOp>(user) || use.getOperandNumber() != 0 ||
        user->getNumResults() == 0 || !isMemoryEffectFree(user) ||
        !llvm::all_of(user->getResults(), [&](OpResult r) { return addMember(r, takesIfTrue); }))
      return false;
  }
  if (!takesIfTrue)
    return false;
  least = (order->isLess != isSwapped) == *takesIfTrue;
  isUnsigned = order->isUnsigned;
  Operation *step = next.getDefiningOp();
  if (isa<arith::SelectOp>(step)) {
    ignoresTies = order->isStrict == *takesIfTrue;
    return step->getOperand(0) == test->getResult(0);
  }
  return step->getName() == foldName() && llvm::is_contained(step->getOperands(), candidate);
}

std::optional<Search> Search::of(scf::ForOp loop, unsigned key) {
  const Value argument = loop.getRegionIterArg(key);
  auto inner = argument.hasOneUse() ? dyn_cast<scf::ForOp>(*argument.user_begin()) : nullptr;
  if (!inner) {
    Search search;
    search.loop = loop;
    search.members = {key};
    return search.matchStep() ? std::optional(search) : std::nullopt;
  }
  const auto position = resultIndexOf(*argument.use_begin());
  auto search = position ? of(inner, *position) : std::nullopt;
  if (!search)
    return std::nullopt;
  for (unsigned &member : search->members) {
    const auto index = yieldedAt(inner.getResult(member), loop);
    if (!index || inner.getInitArgs()[member] != loop.getRegionIterArg(*index) ||
        !inner.getInitArgs()[member].hasOneUse())
      return std::nullopt;
    member = *index;
  }
  search->loop = loop;
  return search;
}

std::optional<Search> Search::in(scf::ForOp loop) {
  for (const unsigned key : llvm::seq(loop.getNumResults())) {
    auto search = of(loop, key);
    if (!search)
      continue;
    const Values results = search->results();
    const Strand strand(loop, results);
    if (strand.carriesOnly(results) && strand.canRunAhead(/*areIndependent=*/false))
      return search;
  }
  return std::nullopt;
}

Values Search::results() const {
  return llvm::map_to_vector<6>(members, [&](unsigned i) -> Value { return loop->getResult(i); });
}

OperationName Search::foldName() const {
  const StringRef name = isa<FloatType>(best.getType()) ? least ? "arith.minimumf" : "arith.maximumf"
                         : isUnsigned                   ? least ? "arith.minui" : "arith.maxui"
                         : least                        ? "arith.minsi"
                                                        : "arith.maxsi";
  return {name, best.getContext()};
}

Value Search::isWorse(Builder &b, Value x, Value y, bool orEqual) const {
  if (least)
    std::swap(x, y);
  if (isa<FloatType>(x.getType()))
    return arith::CmpFOp::create(b, orEqual ? arith::CmpFPredicate::OLE : arith::CmpFPredicate::OLT,
                                 x, y);
  using enum arith::CmpIPredicate;
  return b.compare(isUnsigned ? orEqual ? ule : ult : orEqual ? sle : slt, x, y);
}

Search::Loops Search::runIn(const Chunks &chunks) {
  Builder b(loop);
  const Value start = loop.getInitArgs()[members[0]], key = loop.getResult(members[0]);
  llvm::sort(members);
  const Values found = results();
  const size_t slot = llvm::find(found, key) - found.begin();
  scf::ForOp replay = Strand(loop, found).clone(b);
  replay.walk([](Operation *op) { op->removeAttr(attr::written); });
  const Values inits(replay.getInitArgs());

  Builder step(next.getDefiningOp());
  next.replaceAllUsesWith(emitFold(step, foldName(), best, candidate));
  const scf::ForOp reduction = Strand(loop, key).clone(b);
  const Partials partials = chunks.reduce(b, reduction);
  const Value overall = Combiner(reduction, 0).total(b, start, partials, chunks.count);

  const auto visit = [&](Value chunk, ValueRange state) {
    const Value own = partials.load(b, chunk), loses = isWorse(b, own, overall, false);
    const Value isIdle = b.either(loses, isWorse(b, own, state[slot], ignoresTies));
    const auto run = [&] {
      chunks.confine(b, replay, chunk);
      replay.getInitArgsMutable().assign(state);
      return Values(replay.getResults());
    };
    return Values(
        b.branch(isIdle, state.getTypes(), [&] { return Values(state); }, run).getResults());
  };
  scf::ForOp all = b.loop(b.integer(0), b.integer(chunks.count), inits, visit);
  for (auto [result, replacement] : llvm::zip_equal(found, all.getResults()))
    Value(result).replaceAllUsesWith(replacement);
  return {reduction, Strand::without(loop, found).replaceLoop()};
}

} // namespace cotan
