// The types that the ops for derivatives must have.
#include "Dialect/NN/NN.h"

namespace cotan::nn {

using namespace stablehlo;
using Types = SmallVector<Type>;

static Types argumentsOf(Operation *op) { return Types(op->getRegion(0).getArgumentTypes()); }
static Types returnedIn(Operation *op) {
  return Types(op->getRegion(0).front().back().getOperandTypes());
}

static Types inexact(ArrayRef<Type> types) {
  return llvm::filter_to_vector(types, [](Type type) { return holds(type, "fc"); });
}

static Types both(Types first, ArrayRef<Type> second) {
  llvm::append_range(first, second);
  return first;
}

static LogicalResult expect(Operation *op, ArrayRef<Type> operands, ArrayRef<Type> results) {
  if (llvm::equal(op->getOperandTypes(), operands) && llvm::equal(op->getResultTypes(), results))
    return success();
  return op->emitOpError() << "must have the type "
                           << FunctionType::get(op->getContext(), operands, results)
                           << ", to go with its region";
}

LogicalResult JvpOp::verifyRegions() {
  return expect(*this, both(argumentsOf(*this), argumentsOf(*this)),
                both(returnedIn(*this), inexact(returnedIn(*this))));
}

LogicalResult VjpOp::verifyRegions() {
  return expect(*this, both(argumentsOf(*this), inexact(returnedIn(*this))),
                both(returnedIn(*this), argumentsOf(*this)));
}

LogicalResult CustomJvpOp::verifyRegions() {
  return expect(*this, both(returnedIn(*this), argumentsOf(*this)), returnedIn(*this));
}

LogicalResult TransposedOp::verifyRegions() {
  return expect(*this, returnedIn(*this), argumentsOf(*this));
}

void UnknownOp::report() {
  InFlightDiagnostic error = mlir::emitError(getLoc());
  error << Twine(getCause());
  error.attachNote(UnknownLoc::get(getContext())) << Twine(getRemedy());
}

} // namespace cotan::nn
