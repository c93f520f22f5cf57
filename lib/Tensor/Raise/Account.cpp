#include "Tensor/Raise/Account.h"

#include "Tensor/Passes.h"

namespace cotan {

static constexpr StringLiteral opening = "raising: this loop ";

/// Inlining adds call sites to a location.
static Location placeOf(Location location) {
  const auto place = location->findInstanceOf<FileLineColLoc>();
  return place ? Location(place) : location;
}

void explainLoop(Location loop, const Twine &predicate) {
  emitRemark(loop) << opening << predicate;
}

static SmallVector<Location> loopsIn(Operation *kernel) {
  SmallVector<Location> places;
  kernel->walk([&](Operation *op) {
    if (op->hasAttr(attr::written) && !op->hasAttr(attr::independent))
      places.push_back(placeOf(op->getLoc()));
  });
  return places;
}

void explainSameLoops(Operation *kernel, Operation *twin) {
  const SmallVector<Location> dropped = loopsIn(kernel), kept = loopsIn(twin);
  for (const auto [own, other] : llvm::zip(dropped, kept))
    if (auto place = dyn_cast<FileLineColLoc>(other); place && own != other)
      explainLoop(own, "shares the code of the one at line " + Twine(place.getLine()));
}

LoopAccount::LoopAccount(ModuleOp module) : ScopedDiagnosticHandler(module.getContext()) {
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op->getName().getStringRef() == "stablehlo.while")
      loops.insert(placeOf(op->getLoc()));
  });
  // Success keeps a remark from the handlers that record it.
  setHandler([this](Diagnostic &diagnostic) {
    const std::string text = diagnostic.str();
    return success(text.starts_with(opening) &&
                   !said[placeOf(diagnostic.getLocation())].insert(text).second);
  });
}

void LoopAccount::close() {
  for (const Location loop : loops)
    if (!said.contains(loop))
      explainLoop(loop, "is removed, since the results do not need it to run");
}

} // namespace cotan
