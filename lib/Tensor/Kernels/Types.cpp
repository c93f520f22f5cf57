// Leaves only the types that processors have: f32, f64 and integers.
//
//   %y = extf %x : bf16 to f32   =>   %y = bitcast (extui %x : i16 to i32) << 16
//
// Narrower floats are only stored, moved and converted, so each becomes an integer of its width,
// and its conversions become arithmetic that vectorises. Complex functions become real ones. An
// element of fewer than 8 bits takes a byte of memory.
#include "Tensor/Passes.h"

#include "Dialect/Nest/Nest.h"
#include "Transforms/NarrowFloats.h"

#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace cotan {
namespace {

Type legalType(Type type) {
  auto buffer = dyn_cast<MemRefType>(type);
  if (!buffer)
    return storedTypeOf(type);
  const Type element = storedTypeOf(buffer.getElementType());
  return buffer.clone(sizeOf(element) == 1 ? IntegerType::get(type.getContext(), 8) : element);
}

void accessBytes(Operation *op) {
  Builder b(op);
  const Type byte = b.getI8Type();
  const Value element = isa<nest::LoadOp>(op) ? op->getResult(0) : op->getOperand(0);
  const Type type = element.getType();
  if (type.getIntOrFloatBitWidth() >= 8)
    return;
  if (isa<nest::StoreOp>(op))
    return op->setOperand(0, arith::ExtUIOp::create(b, byte, element));
  b.setInsertionPointAfter(op);
  op->getResult(0).setType(byte);
  auto narrowed = arith::TruncIOp::create(b, type, element);
  op->getResult(0).replaceAllUsesExcept(narrowed, narrowed);
}

LogicalResult expandComplex(ModuleOp module) {
  const auto isComplex = [](Operation *op) {
    return isa<complex::ComplexDialect>(op->getDialect());
  };
  if (!holds(module, isComplex))
    return success();
  PassManager passes(module.getContext());
  passes.addPass(createConvertComplexToStandardPass());
  GreedyRewriteConfig config;
  config.setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled);
  return success(succeeded(passes.run(module)) &&
                 succeeded(applyPatternsGreedily(module, {}, config)));
}

} // namespace

LogicalResult legaliseTypes(ModuleOp module) {
  if (failed(expandComplex(module)))
    return failure();
  expandNarrowFloats(module);
  retype(module, legalType);
  module.walk([](Operation *op) {
    if (Subscript::of(op))
      accessBytes(op);
  });
  return success();
}

} // namespace cotan
