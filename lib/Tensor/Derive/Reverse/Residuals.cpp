#include "Tensor/Derive/Reverse/Residuals.h"

#include "AutoDiff/Tape/MinCut.h"
#include "Dialect/StableHLO/Counter.h"

#include "llvm/ADT/TypeSwitch.h"

namespace cotan::stablehlo {

/// A byte goes to memory and comes back in the time of this many additions.
constexpr double keeping = 24;
constexpr double transcendental = 12, division = 4, unknownTrips = 16;

int64_t bytesOf(Value array) {
  return isa<RankedTensorType>(array.getType())
             ? countOf(array) * llvm::divideCeil(bitsOf(elementOf(array)), 8)
             : 0;
}

static double sizeOf(ValueRange arrays) {
  double bytes = 0;
  for (const Value array : arrays)
    bytes += static_cast<double>(bytesOf(array));
  return bytes;
}

static double workOfElements(Operation *op) {
  const double each =
      isa<DivOp, RemOp, RsqrtOp, SqrtOp>(op) ? division
      : isa<Atan2Op, CbrtOp, CosineOp, ExpOp, Expm1Op, LogOp, Log1pOp, LogisticOp, PowOp, SineOp,
            TanOp, TanhOp>(op) ||
              (isa<chlo::ChloDialect>(op->getDialect()) && !isa<chlo::ConjOp, chlo::SquareOp>(op))
          ? transcendental
          : 1;
  return each * sizeOf(op->getResults());
}

double workOf(Operation *op) {
  const double whole = sizeOf(op->getResults());
  const auto inPlace = [&](Value patch) {
    return splatOf(op->getOperand(0)) ? whole : sizeOf(patch);
  };
  if (isView(op) || op->hasTrait<Pointwise>())
    return isView(op) ? 0 : workOfElements(op);
  return TypeSwitch<Operation *, double>(op)
      .Case<ConstantOp, IotaOp, ReturnOp, nn::CustomJvpOp, nn::EmptyOp>([](auto) { return 0; })
      .Case<DynamicSliceOp, GatherOp, PadOp>([&](auto) { return whole; })
      .Case([&](DynamicUpdateSliceOp update) { return inPlace(update.getUpdate()); })
      .Case([&](ScatterOp scatter) { return inPlace(scatter.getUpdates()[0]); })
      .Case([&](DotGeneralOp dot) {
        const ArrayRef<int64_t> summed = dot.getDotDimensionNumbers().getLhsContractingDimensions();
        return whole * static_cast<double>(llvm::product_of(pick(shapeOf(dot.getLhs()), summed)));
      })
      .Case([&](ConvolutionOp convolution) {
        const int64_t features =
            convolution.getDimensionNumbers().getKernelOutputFeatureDimension();
        const Value kernel = convolution.getRhs();
        return whole * static_cast<double>(llvm::product_of(
                           pick(shapeOf(kernel), otherDims(rankOf(kernel), features))));
      })
      .Case([&](WhileOp loop) {
        const std::optional<Counter> counter = Counter::of(loop);
        const std::optional<int64_t> trips = counter ? counter->tripsOf(loop) : std::nullopt;
        return workOf(loop.getBody().front()) *
               (trips ? static_cast<double>(*trips) : unknownTrips);
      })
      .Case<CaseOp, IfOp, nn::TransposedOp>([&](auto) {
        double work = isa<nn::TransposedOp>(op) ? whole + sizeOf(op->getOperands()) : 0;
        for (Region &side : op->getRegions())
          work += workOf(side.front());
        return work;
      })
      .Case<ConcatenateOp, ReduceOp, ReduceWindowOp>(
          [&](auto) { return sizeOf(op->getOperands()); })
      .Default([&](auto) { return 2 * keeping * (whole + sizeOf(op->getOperands())); });
}

double workOf(Block &block) {
  double work = 0;
  for (Operation &op : block)
    work += workOf(&op);
  return work;
}

namespace {

/// An op on the side of the sink is computed again, and a value whose edge is cut is kept.
struct Network {
  MinCut cut;
  /// The value where it is made; the next node is the value where it is used.
  llvm::MapVector<Value, MinCut::Node> values;
  DenseMap<Operation *, MinCut::Node> ops;

  static int64_t capacity(double cost) { return static_cast<int64_t>(std::min(cost, 0x1p50)); }

  MinCut::Node add(Value value) {
    const auto [entry, isNew] = values.try_emplace(value);
    if (isNew) {
      entry->second = cut.addNode();
      cut.addEdge(entry->second, cut.addNode(), capacity(keeping * sizeOf(value)) + 1);
    }
    return entry->second;
  }
};

} // namespace

Residuals Residuals::choose(Block &body, ArrayRef<Value> needed, Value counter,
                            const Varied &linear) {
  Network network;
  MinCut &cut = network.cut;
  for (const Value value : needed)
    cut.addEdge(network.add(value) + 1, MinCut::sink, MinCut::infinite);
  for (size_t next = 0; next < network.values.size(); ++next) {
    auto [value, node] = network.values.begin()[next];
    Operation *op = value.getDefiningOp();
    if (!op) {
      if (value != counter)
        cut.addEdge(MinCut::source, node, MinCut::infinite);
      continue;
    }
    const auto [entry, isNew] = network.ops.try_emplace(op);
    if (isNew) {
      entry->second = cut.addNode();
      cut.addEdge(MinCut::source, entry->second, Network::capacity(workOf(op)));
      for (Value input : inputsOf(op))
        if (input.getParentBlock() == &body && !linear.has(input))
          cut.addEdge(network.add(input) + 1, entry->second, MinCut::infinite);
    }
    cut.addEdge(entry->second, node, MinCut::infinite);
  }
  cut.solve();
  Residuals residuals;
  DenseSet<Operation *> repeated;
  SetVector<Value> wanted(llvm::from_range, needed);
  for (size_t next = 0; next < wanted.size(); ++next) {
    const Value value = wanted[next];
    if (cut.isOnSourceSide(network.values.lookup(value)))
      residuals.kept.push_back(value);
    else if (Operation *op = value.getDefiningOp(); op && repeated.insert(op).second)
      for (const Value input : inputsOf(op))
        if (network.values.contains(input))
          wanted.insert(input);
  }
  for (Operation &op : body)
    if (repeated.contains(&op))
      residuals.repeated.push_back(&op);
  return residuals;
}

} // namespace cotan::stablehlo
