// Has a tensor program say when each of its kernels starts and ends, if it is to be profiled.
//
//   call @kernel3(...)   =>   cotan_profile_start(); call @kernel3(...); cotan_profile_stop(7)
//
// This comes after all decisions, so the kernels are those that run without it. A remark gives the
// name and the place of each number.
#include "Kernel/Passes.h"

#include "Analysis/Cost.h"
#include "Dialect/Loop.h"
#include "Dialect/Program.h"

namespace cotan {

/// Empty unless `op` is timed whole.
static std::string nameOf(Operation *op) {
  // Reading the clock twice costs about as much as this.
  constexpr double leastWork = 500;
  if (auto call = dyn_cast<func::CallOp>(op))
    return call.getCallee().str();
  if (auto call = dyn_cast<LLVM::CallOp>(op))
    return call.getCallee()->starts_with("cotan_lapack_") || call.getCallee() == "cotan_fft"
               ? call.getCallee()->drop_front(6).str()
               : "";
  if (isa<TeamOp>(op))
    return "threads";
  const auto isCalled = [](Operation *nested) {
    return isa<func::CallOp, TeamOp>(nested) ||
           (isa<LLVM::CallOp>(nested) && !nameOf(nested).empty());
  };
  const Loop loop(op);
  return loop && !holds(op, isCalled) && estimatedTrips(loop) * workOf(&loop.body()) >= leastWork
             ? "loop"
             : "";
}

LogicalResult timeKernels(ModuleOp module) {
  if (!module->hasAttr(attr::profile))
    return success();
  int64_t count = 0;
  module.lookupSymbol("cotan_main")->walk<WalkOrder::PreOrder>([&](Operation *op) {
    const std::string name = nameOf(op);
    if (name.empty())
      return WalkResult::advance();
    emitRemark(op->getLoc()) << "profile: " << count << " " << name;
    Builder b(op);
    b.call("cotan_profile_start", {}, {});
    b.setInsertionPointAfter(op);
    b.call("cotan_profile_stop", {}, b.integer(count++));
    return WalkResult::skip();
  });
  return success();
}

} // namespace cotan
