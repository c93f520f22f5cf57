#include "Tensor/Dispatch/Locality.h"

#include "Analysis/Polynomial.h"
#include "Analysis/Sums.h"
#include "Tensor/Dispatch/Tiles.h"

namespace cotan {

using nest::MapOp, nest::ReadOp;

/// Smaller tensors stay in the cache, in whatever order they are read.
static constexpr int64_t cachedElements = 1 << 16;

/// How many elements further `read` goes for each step of `counter`; 0 if that is not constant.
static int64_t strideOf(ReadOp read, Value counter) {
  Polynomial flat;
  for (const auto [index, size] : llvm::zip(read.getIndices(), shapeOf(read.getTensor())))
    flat = flat * Polynomial(size) + Polynomial::of(index);
  return flat.coefficient(counter).asConstant().value_or(0);
}

static bool readsLarge(Operation *root, function_ref<bool(ReadOp)> matches) {
  return holds(root, [&](Operation *op) {
    auto read = dyn_cast<ReadOp>(op);
    return read && countOf(shapeOf(read.getTensor())) > cachedElements && matches(read);
  });
}

static scf::ForOp sumIn(MapOp map) {
  for (scf::ForOp loop : map.getBody()->getOps<scf::ForOp>())
    if (loop->hasAttr(attr::independent) && loop.getNumResults() == 1 &&
        carriesOnlyFreeSums(Loop(loop)))
      return loop;
  return {};
}

/// The steps of the loops that `loop` holds, for each of its own.
static int64_t stepsInside(scf::ForOp loop) {
  auto inner = loop.getYieldedValues()[0].getDefiningOp<scf::ForOp>();
  return inner ? constantOf(inner.getUpperBound()).value_or(1) * stepsInside(inner) : 1;
}

int64_t chunkOfSum(MapOp map) {
  scf::ForOp loop = sumIn(map);
  if (!loop || domainOf(map).empty())
    return 0;
  const int64_t trips = *constantOf(loop.getUpperBound()), inside = stepsInside(loop),
                count = countOf(domainOf(map));
  int64_t steps = 0;
  if (loop->hasAttr(attr::product) && count > domainOf(map).back()) {
    // The factors of one chunk stay in the cache while all its tiles are done.
    constexpr int64_t deep = 2048, largestResult = 1 << 18;
    steps = trips * inside >= deep && count <= largestResult ? 384 : 0;
  } else if (readsLarge(loop, [&](ReadOp read) {
               return strideOf(read, map.getBody()->getArguments().back()) == 1 &&
                      strideOf(read, loop.getInductionVar()) >= count;
             })) {
    // The processor fetches ahead along only so many rows at once.
    constexpr int64_t fewRows = 16, shortRowsTogether = 8192;
    steps = std::max(fewRows, shortRowsTogether / count);
  }
  const int64_t chunk = std::max<int64_t>(steps / inside, 1);
  return steps > 0 && trips >= 4 * chunk ? chunk : 0;
}

static void shift(scf::ForOp loop, int64_t trips, Value start) {
  Builder before(loop), inside(&loop.getBody()->front());
  loop.setUpperBound(before.integer(trips));
  auto counter = arith::AddIOp::create(inside, loop.getInductionVar(), start);
  loop.getInductionVar().replaceAllUsesExcept(counter, counter);
}

MapOp splitSum(MapOp map, int64_t chunk) {
  scf::ForOp loop = sumIn(map);
  const int64_t trips = *constantOf(loop.getUpperBound()), chunks = trips / chunk;
  Value total = loop.getResult(0);
  Builder b(map);
  Shape shape{chunks};
  llvm::append_range(shape, domainOf(map));
  MapOp parts = emitMap(b, shape, [&](ValueRange indices) {
    IRMapping mapping;
    mapping.map(map.getBody()->getArguments(), indices.drop_front());
    const Value start = b.mul(indices[0], b.integer(chunk)), zero = b.zero(total.getType());
    const Expression expression(total, map);
    for (Operation *op : expression.ops)
      b.clone(*op, mapping);
    auto part = mapping.lookup(total).getDefiningOp<scf::ForOp>();
    part.getInitArgsMutable().assign(zero);
    shift(part, chunk, start);
    return Values(part.getResults());
  });
  b.setInsertionPoint(loop);
  shift(loop, trips % chunk, b.integer(chunks * chunk));
  b.setInsertionPointAfter(loop);
  const Value rest = trips % chunk == 0 ? loop.getInitArgs()[0] : total;
  scf::ForOp all = b.loop(b.integer(0), b.integer(chunks), rest, [&](Value part, ValueRange sum) {
    Values indices{part};
    llvm::append_range(indices, map.getBody()->getArguments());
    return Values{b.sum(sum[0], emitElement(b, parts.getResult(0), indices))};
  });
  all->setAttr(attr::independent, b.getUnitAttr());
  total.replaceAllUsesExcept(all.getResult(0), all);
  if (total.use_empty())
    loop.erase();
  return parts;
}

/// The nearest op on one side of `op` that is a kernel or a loop.
static Operation *neighbourOf(Operation *op, bool isAfter) {
  do
    op = isAfter ? op->getNextNode() : op->getPrevNode();
  while (op && op->getNumRegions() == 0);
  return op;
}

static bool feeds(scf::ForOp sum, Operation *later) {
  return holds(later, [&](Operation *op) {
    return llvm::any_of(op->getOperands(), [&](Value operand) {
      Operation *maker = operand.getDefiningOp();
      return maker && maker->getBlock() == sum->getBlock() && !maker->isBeforeInBlock(sum);
    });
  });
}

static bool sharesRows(scf::ForOp sum, MapOp map) {
  if (domainOf(map).size() < 2 || constantOf(sum.getUpperBound()) != domainOf(map)[0])
    return false;
  return readsLarge(sum, [&](ReadOp own) {
    return own.getIndices()[0] == sum.getInductionVar() &&
           (own.getTensor().getDefiningOp() == map || readsLarge(map, [&](ReadOp other) {
              return other.getTensor() == own.getTensor() && Subscript::of(other)->follows(map, 1);
            }));
  });
}

MapOp partnerOf(scf::ForOp sum) {
  constexpr int64_t shortestRow = 64;
  if (!sum->hasAttr(attr::independent) || sum.getNumResults() != 1 ||
      !carriesOnlyFreeSums(Loop(sum)) || constantOf(sum.getLowerBound()) != 0 ||
      sum->hasAttr(attr::product) || stepsInside(sum) < shortestRow)
    return {};
  for (const bool isAfter : {false, true})
    if (auto map = dyn_cast_or_null<MapOp>(neighbourOf(sum, isAfter));
        map && !(isAfter && feeds(sum, map)) && sharesRows(sum, map))
      return map;
  return {};
}

void sumRowsFirst(scf::ForOp sum, MapOp partner) {
  if (sum->isBeforeInBlock(partner))
    partner->moveBefore(sum);
  Builder b(sum);
  MapOp rows = emitMap(b, *constantOf(sum.getUpperBound()), [&](ValueRange row) {
    return b.splice(sum.getBody(), {row[0], b.zero(sum.getResult(0).getType())});
  });
  scf::ForOp all = b.loop(sum.getLowerBound(), sum.getUpperBound(), sum.getInitArgs(),
                          [&](Value row, ValueRange total) {
                            return Values{b.sum(total[0], emitElement(b, rows.getResult(0), row))};
                          });
  all->setAttr(attr::independent, b.getUnitAttr());
  sum->replaceAllUsesWith(all);
  sum.erase();
}

std::optional<int64_t> transposedDimension(MapOp map) {
  constexpr int64_t line = 16;
  const ArrayRef<int64_t> shape = domainOf(map);
  const auto indices = map.getBody()->getArguments();
  if (shape.size() < 2 || shape.back() < 4 * line || !map.getBody()->getOps<scf::ForOp>().empty())
    return std::nullopt;
  for (const int64_t dimension : llvm::seq<int64_t>(shape.size() - 1))
    if (shape[dimension] >= line && readsLarge(map, [&](ReadOp read) {
          return strideOf(read, indices[dimension]) == 1 && strideOf(read, indices.back()) >= line;
        }))
      return dimension;
  return std::nullopt;
}

} // namespace cotan
