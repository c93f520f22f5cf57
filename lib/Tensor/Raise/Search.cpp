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

/// The predicate of a comparison, such as "ult"; empty for other ops.
StringRef predicateOf(Operation *op) {
  if (auto floats = dyn_cast_if_present<arith::CmpFOp>(op))
    return stringifyEnum(floats.getPredicate());
  auto integers = dyn_cast_if_present<arith::CmpIOp>(op);
  return integers ? stringifyEnum(integers.getPredicate()) : "";
}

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

/// An iteration in which it is known how the candidate compares with the best so far.
struct Outcome {
  Value candidate, best;
  bool isUnsigned;
  /// That of the candidate less the best.
  int sign;

  std::optional<bool> decide(Value condition) const {
    Operation *test = condition.getDefiningOp();
    const StringRef predicate = predicateOf(test), relation = predicate.take_back(2);
    if (!llvm::is_contained({"lt", "le", "gt", "ge", "eq", "ne"}, relation) ||
        !llvm::is_contained(test->getOperands(), candidate) ||
        !llvm::is_contained(test->getOperands(), best) ||
        (isa<arith::CmpIOp>(test) && predicate.starts_with(isUnsigned ? "s" : "u")))
      return std::nullopt;
    const int order = test->getOperand(0) == candidate ? sign : -sign;
    if (order == 0)
      return llvm::is_contained({"le", "ge", "eq"}, relation);
    return relation == "ne" || relation[0] == (order < 0 ? 'l' : 'g');
  }

  /// What `value` is then known to be.
  Value resolve(Value value) const {
    Operation *op = value.getDefiningOp();
    const auto truth =
        isa_and_present<arith::SelectOp, scf::IfOp>(op) ? decide(op->getOperand(0)) : std::nullopt;
    return truth ? resolve(sideOf(cast<OpResult>(value), *truth)) : value;
  }
};

/// Whether `value` is made from none of the values that `loop` carries.
bool isFresh(Value value, scf::ForOp loop) {
  SetVector<Value> needed;
  needed.insert(value);
  for (size_t i = 0; i < needed.size(); ++i)
    if (Operation *op = needed[i].getDefiningOp(); op && loop->isProperAncestor(op))
      op->walk([&](Operation *inner) { needed.insert_range(inner->getOperands()); });
  return llvm::none_of(loop.getRegionIterArgs(), [&](Value old) { return needed.contains(old); });
}

} // namespace

/// The next best is a minimum or a maximum, or a select that amounts to one.
bool Search::matchKey() {
  best = loop.getRegionIterArg(members[0]);
  next = loop.getYieldedValues()[members[0]];
  Operation *step = next.getDefiningOp();
  if (!step || step->getNumOperands() < 2 || !best.getType().isIntOrFloat() ||
      !llvm::is_contained(step->getOperands().take_back(2), best))
    return false;
  const OperandRange rivals = step->getOperands().take_back(2);
  candidate = rivals[rivals[0] == best];
  if (!isa<arith::SelectOp>(step)) {
    least = step->getName().stripDialect().starts_with("min");
    isUnsigned = isa<arith::MinUIOp, arith::MaxUIOp>(step);
    return step->getName() == foldName();
  }
  Operation *test = step->getOperand(0).getDefiningOp();
  isUnsigned = isa<IntegerType>(best.getType()) && predicateOf(test).starts_with("u");
  const Value ifLess = Outcome{candidate, best, isUnsigned, -1}.resolve(next),
              ifGreater = Outcome{candidate, best, isUnsigned, 1}.resolve(next);
  least = ifLess == candidate;
  return ifLess != ifGreater;
}

/// A worse candidate must leave each member as it is, and a better one must replace it.
bool Search::matchStep() {
  if (!matchKey() || !isFresh(candidate, loop))
    return false;
  const auto outcome = [&](int merit) {
    return Outcome{candidate, best, isUnsigned, least ? -merit : merit};
  };
  for (const auto [i, old, now] :
       llvm::enumerate(loop.getRegionIterArgs(), loop.getYieldedValues()))
    if (old != best && outcome(-1).resolve(now) == old && isFresh(outcome(1).resolve(now), loop))
      members.push_back(i);
  ignoresTies = llvm::all_of(members, [&](unsigned i) {
    return outcome(0).resolve(loop.getYieldedValues()[i]) == loop.getRegionIterArg(i);
  });
  return members.size() > 1 || next.getDefiningOp<arith::SelectOp>();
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
    const Strand strand(loop, results), rest = Strand::without(loop, results);
    if (strand.carriesOnly(results) && strand.canRunAhead(/*areIndependent=*/false) &&
        llvm::none_of(results, [&](Value result) { return rest.contains(result); }))
      return search;
  }
  return std::nullopt;
}

Values Search::results() const {
  return llvm::map_to_vector<6>(members, [&](unsigned i) -> Value { return loop->getResult(i); });
}

OperationName Search::foldName() const {
  const StringRef name = isa<FloatType>(best.getType())
                             ? least ? "arith.minimumf" : "arith.maximumf"
                         : isUnsigned ? least ? "arith.minui" : "arith.maxui"
                         : least      ? "arith.minsi"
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
