// Makes a function of each kernel, and one function of kernels that are the same.
//
//   forall { ... %a ... %b ... }        call @kernel(%a, %b)
//   forall { ... %c ... %d ... }   =>   call @kernel(%c, %d)
//
// The layers of a network are then compiled once, and LLVM never sees one very long function.
#include "Tensor/Passes.h"

#include "Dialect/Items.h"
#include "Tensor/Indices/Work.h"
#include "Tensor/Raise/Account.h"

#include "mlir/Transforms/RegionUtils.h"

namespace cotan {

/// A nest, or loops of scalar code.
static bool isKernel(Operation *op, int64_t leastWork) {
  // Outside loops a call costs nothing, while LLVM's time grows faster than a function's length.
  if (!enclosingLoop(op) && !Loop(op))
    leastWork /= 16;
  const auto isLarge = [&](Operation *nest) {
    return isa<nest::ForallOp>(nest) && workOfNest(nest) >= static_cast<double>(leastWork);
  };
  const bool usesWorkspace = holds(op, [](Operation *nested) {
    auto buffer = dyn_cast<nest::BufferOp>(nested);
    return buffer && !buffer.getStack();
  });
  return !usesWorkspace && (isLarge(op) || (Loop(op) && !holds(op, isLarge) &&
                                            workOfNest(op) >= static_cast<double>(leastWork)));
}

static func::FuncOp functionOf(Operation *kernel, Values &arguments) {
  SetVector<Value> used(llvm::from_range, kernel->getOperands());
  getUsedValuesDefinedAbove(kernel->getRegions(), used);
  auto function = func::FuncOp::create(kernel->getLoc(), "kernel",
                                       FunctionType::get(kernel->getContext(), {}, {}));
  function.setPrivate();
  Builder b(kernel->getLoc(), function.addEntryBlock());
  IRMapping mapping;
  // Complex numbers are taken apart later, within each function.
  const std::function<void(Value)> bring = [&](Value value) {
    if (mapping.contains(value))
      return;
    if (matchPattern(value, m_Constant()) || isa<ComplexType>(value.getType())) {
      llvm::for_each(value.getDefiningOp()->getOperands(), bring);
      b.clone(*value.getDefiningOp(), mapping);
    } else {
      arguments.push_back(value);
      mapping.map(value, b.getBlock()->addArgument(value.getType(), value.getLoc()));
    }
  };
  llvm::for_each(used, bring);
  func::ReturnOp::create(b, b.clone(*kernel, mapping)->getResults());
  function.setType(b.getFunctionType(b.getBlock()->getArgumentTypes(), kernel->getResultTypes()));
  return function;
}

LogicalResult outlineKernels(ModuleOp module, int64_t leastWork) {
  // Launches are outlined later.
  if (module->hasAttr(items::forGpus))
    return success();
  SmallVector<Operation *> kernels;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isa<nest::ForallOp>(op) && !Loop(op))
      return WalkResult::advance();
    if (isKernel(op, leastWork))
      kernels.push_back(op);
    else if (Loop(op))
      return WalkResult::advance();
    return WalkResult::skip();
  });
  DenseMap<Type, SmallVector<func::FuncOp>> byType;
  int64_t count = 0;
  for (Operation *kernel : kernels) {
    Values arguments;
    func::FuncOp function = functionOf(kernel, arguments);
    SmallVector<func::FuncOp> &known = byType[function.getFunctionType()];
    const auto *same = llvm::find_if(known, [&](func::FuncOp other) {
      return OperationEquivalence::isRegionEquivalentTo(&function.getBody(), &other.getBody(),
                                                        OperationEquivalence::IgnoreLocations);
    });
    const bool isNew = same == known.end();
    if (isNew) {
      function.setName(("kernel" + Twine(count++)).str());
      function.setNoInline(true);
      module.push_back(function);
      known.push_back(function);
    } else {
      explainSameLoops(function, *same);
      std::exchange(function, *same).erase();
    }
    emitRemark(kernel->getLoc()) << "outlining: this is " << function.getName()
                                 << (isNew ? "" : " again");
    Builder b(kernel);
    kernel->replaceAllUsesWith(func::CallOp::create(b, function, arguments));
    kernel->erase();
  }
  return success();
}

} // namespace cotan
