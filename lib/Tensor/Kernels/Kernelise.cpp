// Turns foralls into the independent loops that C++ has too.
//
//   forall [4, 6, 100] threads { ... }   =>   for %t in 0..24 threads { for %k in 0..100 { ... } }
//
// Leading dimensions are joined until there are enough iterations to share out evenly. Trailing
// ones that are contiguous in every buffer are joined so that vectors run across their ends.
#include "Tensor/Passes.h"

#include "Dialect/Items.h"
#include "Kernel/Passes.h"
#include "Tensor/Indices/Tidy.h"
#include "Tensor/Kernels/Join.h"

namespace cotan {

using nest::ForallOp;

/// Whether `inner` is used only as the index that follows `outer`, in rows that it covers.
static bool areContiguous(Value outer, Value inner, int64_t size) {
  const auto isPair = [&](OpOperand &use) {
    const auto subscript = Subscript::of(use.getOwner());
    if (!subscript || subscript->isFlat())
      return false;
    const int64_t first = use.getOperandNumber() - subscript->indices.getBeginOperandIndex() -
                          static_cast<int64_t>(use.get() == inner);
    if (use.getOperandNumber() < subscript->indices.getBeginOperandIndex() || first < 0 ||
        first + 1 >= std::ssize(subscript->indices))
      return false;
    const auto strides = cast<MemRefType>(subscript->array.getType()).getStridesAndOffset().first;
    return subscript->indices[first] == outer && subscript->indices[first + 1] == inner &&
           strides[first] == strides[first + 1] * size;
  };
  return llvm::all_of(outer.getUses(), isPair) && llvm::all_of(inner.getUses(), isPair);
}

namespace {

struct Dimension {
  Value index;
  int64_t size;
};

} // namespace

static SmallVector<Dimension> dimensionsOf(Builder &b, ForallOp nest) {
  SmallVector<Dimension> dimensions;
  for (auto [index, size] : llvm::zip_equal(nest.getBody()->getArguments(), nest.getShape())) {
    if (size == 1) {
      index.replaceAllUsesWith(b.integer(0));
    } else if (!dimensions.empty() && areContiguous(dimensions.back().index, index, size)) {
      // An index beyond its dimension still gives the right address.
      dimensions.back().index.replaceAllUsesWith(b.integer(0));
      dimensions.back() = {index, dimensions.back().size * size};
    } else {
      dimensions.push_back({index, size});
    }
  }
  return dimensions;
}

/// A block of a transposition reads and writes whole cache lines, and few of them.
static void runInBlocks(ForallOp nest) {
  constexpr int64_t height = 64, width = 16;
  auto blocked = nest->getAttrOfType<IntegerAttr>(attr::blocked);
  Shape shape(nest.getShape());
  const int64_t last = std::ssize(shape) - 1;
  if (!blocked || blocked.getInt() > last)
    return;
  Block *body = nest.getBody();
  Block::OpListType &ops = body->getOperations();
  for (const auto [dimension, size] : {std::pair(last, width), {last - blocked.getInt(), height}}) {
    const auto rest = ops.begin();
    Builder b(&ops.front());
    BlockArgument index = body->getArgument(dimension);
    auto first = arith::MulIOp::create(b, index, b.integer(size));
    const Value trips = b.min(b.sub(b.integer(shape[dimension]), first), b.integer(size));
    scf::ForOp loop = b.loop(b.integer(0), trips, {}, [&](Value step, ValueRange) {
      index.replaceAllUsesExcept(b.add(first, step), first);
      return Values();
    });
    Block *inside = loop.getBody();
    inside->getOperations().splice(std::prev(inside->end()), ops, rest, std::prev(ops.end()));
    if (dimension == last)
      loop->setAttr(attr::independent, b.getUnitAttr());
    shape[dimension] = llvm::divideCeilSigned(shape[dimension], size);
  }
  nest.setShape(shape);
}

static void replace(ForallOp nest) {
  constexpr int64_t evenShare = 64, fewestShared = 8;
  runInBlocks(nest);
  Builder b(nest);
  const SmallVector<Dimension> all = dimensionsOf(b, nest);
  ArrayRef<Dimension> left = all;
  const bool isSerial = nest->hasAttr(attr::serial);
  bool wantsThreads = nest->hasAttr(attr::threads) && !isSerial;
  const size_t keptForVectors = !holds(nest, [&](Operation *op) {
    return op != nest && op->hasAttr(attr::independent) && op->getNumResults() == 0;
  });
  while (!left.empty()) {
    Shape sizes{left[0].size};
    while (wantsThreads && countOf(sizes) < evenShare &&
           sizes.size() + keptForVectors < left.size())
      sizes.push_back(left[sizes.size()].size);
    scf::ForOp loop = b.loop(b.integer(0), b.integer(countOf(sizes)), {},
                             [](Value, ValueRange) { return Values(); });
    b.setInsertionPoint(loop.getBody()->getTerminator());
    for (auto [dimension, index] : llvm::zip(left, unflatten(b, loop.getInductionVar(), sizes)))
      Value(dimension.index).replaceAllUsesWith(index);
    left = left.drop_front(sizes.size());
    if (!isSerial)
      loop->setAttr(attr::independent, b.getUnitAttr());
    if (wantsThreads && (countOf(sizes) >= fewestShared || left.empty() ||
                         left.back().size < countOf(sizes) * evenShare)) {
      loop->setAttr(attr::threads, b.getUnitAttr());
      wantsThreads = false;
    }
    if (left.empty() && keptForVectors)
      loop->setAttr(attr::role, b.getStringAttr("primal"));
    if (const Attribute vectors = nest->getAttr(attr::vectors); vectors && left.empty())
      loop->setAttr(attr::vectors, vectors);
  }
  Block *body = nest.getBody();
  b.getBlock()->getOperations().splice(b.getInsertionPoint(), body->getOperations(), body->begin(),
                                       std::prev(body->end()));
  nest.erase();
}

/// The rows of a sort or a top-k each go their own way, so lanes would mostly wait.
static void keepRowsOutOfLanes(ModuleOp module) {
  module.walk([](Operation *op) {
    if (!op->hasAttr(items::hostLoop))
      return;
    while ((op = op->getParentOfType<scf::ForOp>()) != nullptr)
      op->setAttr(attr::vectors, OpBuilder(op).getI64IntegerAttr(0));
  });
}

LogicalResult kernelise(ModuleOp module, int64_t mostPieces) {
  module.walk([](ForallOp nest) {
    if (countOf(nest.getShape()) == 0)
      nest.erase();
    else
      replace(nest);
  });
  tidyNests(module);
  keepRowsOutOfLanes(module);
  // A GPU wants each nest whole.
  if (module->hasAttr(items::forGpus))
    return success();
  joinSums(module);
  versionLoops(module);
  splitLoops(module, mostPieces);
  return success();
}

} // namespace cotan
