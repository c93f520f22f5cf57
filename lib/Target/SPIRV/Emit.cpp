// One compute shader, which Vulkan takes as it is and OpenGL through SPIRV-Cross.
#include "Target/GPU/Emit.h"

#include "Target/SPIRV/Steps.h"
#include "Transforms/NarrowFloats.h"

#include "mlir/Conversion/ArithToSPIRV/ArithToSPIRV.h"
#include "mlir/Conversion/MathToSPIRV/MathToSPIRV.h"
#include "mlir/Conversion/SCFToSPIRV/SCFToSPIRV.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Dialect/SPIRV/Transforms/SPIRVConversion.h"
#include "mlir/Target/SPIRV/Serialization.h"

namespace cotan {

static spirv::VerCapExtAttr needsOf(Operation *main, bool hasWideAtomics) {
  using enum spirv::Capability;
  SmallVector<spirv::Capability> capabilities{Shader, Int64};
  if (holds(main, [](Operation *op) {
        return llvm::any_of(op->getResultTypes(), [](Type type) { return type.isF64(); });
      }))
    capabilities.push_back(Float64);
  if (hasWideAtomics)
    capabilities.push_back(Int64Atomics);
  return spirv::VerCapExtAttr::get(spirv::Version::V_1_3, capabilities,
                                   ArrayRef<spirv::Extension>(), main->getContext());
}

/// A shader's compiler may assume that no float is a NaN, so that is tested on the bits.
static void guardComparison(arith::CmpFOp test) {
  using enum arith::CmpFPredicate;
  Builder b(test);
  Value isUnordered = b.boolean(false);
  for (const Value x : test->getOperands()) {
    auto type = cast<FloatType>(x.getType());
    const Type word = b.getIntegerType(type.getWidth());
    const APInt infinity = APFloat::getInf(type.getFloatSemantics()).bitcastToAPInt();
    const Value size = b.createOrFold<arith::AndIOp>(
        b.createOrFold<arith::BitcastOp>(word, x), b.integer(llvm::maxIntN(type.getWidth()), word));
    isUnordered = b.either(isUnordered, b.less(b.integer(infinity.getSExtValue(), word), size));
  }
  // Each unordered predicate comes seven after the ordered one.
  const auto predicate = static_cast<unsigned>(test.getPredicate());
  const bool holdsForNan = predicate >= static_cast<unsigned>(UEQ);
  const auto ordered = static_cast<arith::CmpFPredicate>(holdsForNan ? predicate - 7 : predicate);
  const Value plain =
      ordered == ORD || ordered == AlwaysFalse || ordered == UEQ
          ? b.boolean(test.getPredicate() == ORD || test.getPredicate() == AlwaysTrue)
          : arith::CmpFOp::create(b, ordered, test.getLhs(), test.getRhs());
  test.replaceAllUsesWith(holdsForNan ? b.either(isUnordered, plain)
                                      : b.both(b.negate(isUnordered), plain));
  test.erase();
}

/// The runtime puts the size of a group in the execution mode.
static spirv::FuncOp makeEntryPoint(func::FuncOp main, spirv::ModuleOp shader) {
  Builder b(main.getLoc(), shader.getBody());
  main.front().eraseArguments(0, main.getNumArguments());
  Operation *end = main.front().getTerminator();
  Builder atEnd(end);
  spirv::ReturnOp::create(atEnd);
  end->erase();
  auto entry = spirv::FuncOp::create(b, gpu::entryName, b.getFunctionType({}, {}));
  entry.getBody().takeBody(main.getBody());
  main.erase();
  SmallVector<Attribute> inputs;
  for (auto global : shader.getOps<spirv::GlobalVariableOp>())
    if (global.storageClass() == spirv::StorageClass::Input)
      inputs.push_back(SymbolRefAttr::get(global));
  spirv::EntryPointOp::create(b, spirv::ExecutionModel::GLCompute, entry, inputs);
  spirv::ExecutionModeOp::create(b, entry, spirv::ExecutionMode::LocalSize, {1, 1, 1});
  return entry;
}

static LogicalResult convert(spirv::FuncOp entry, spirv::VerCapExtAttr needs) {
  MLIRContext *context = entry.getContext();
  const auto environment =
      spirv::TargetEnvAttr::get(needs, spirv::getDefaultResourceLimits(context));
  const SPIRVTypeConverter types(environment);
  ScfToSPIRVContext variables;
  RewritePatternSet patterns(context);
  arith::populateArithToSPIRVPatterns(types, patterns);
  populateMathToSPIRVPatterns(types, patterns);
  populateSCFToSPIRVPatterns(types, variables, patterns);
  const std::unique_ptr<SPIRVConversionTarget> target = SPIRVConversionTarget::get(environment);
  if (failed(applyFullConversion(entry, *target, std::move(patterns))))
    return failure();
  entry.walk([&](Operation *op) {
    // Mesa's GLSL shifts only by 32 bits.
    if (Builder b(op);
        isa<spirv::ShiftLeftLogicalOp, spirv::ShiftRightLogicalOp, spirv::ShiftRightArithmeticOp>(
            op) &&
        op->getOperand(1).getType().isInteger(64))
      op->setOperand(1, spirv::UConvertOp::create(b, b.getI32Type(), op->getOperand(1)));
    // A driver may otherwise regroup any arithmetic.
    if (isa<spirv::FAddOp, spirv::FSubOp, spirv::FMulOp, spirv::FDivOp>(op))
      op->setAttr("no_contraction", UnitAttr::get(context));
  });
  return success();
}

std::string emitSpirv(ModuleOp module, bool hasWideAtomics) {
  module.getContext()->loadDialect<spirv::SPIRVDialect>();
  OwningOpRef<ModuleOp> copy = module.clone();
  copy->walk([](Operation *op) {
    if (isa<arith::ArithDialect, math::MathDialect>(op->getDialect()))
      op->setDiscardableAttrs(ArrayRef<NamedAttribute>());
  });
  auto main = copy->lookupSymbol<func::FuncOp>("main");
  expandNarrowFloats(*copy);
  const spirv::VerCapExtAttr needs = needsOf(main, hasWideAtomics);
  Builder b(main.getLoc(), copy->getBody());
  auto shader = spirv::ModuleOp::create(b, spirv::AddressingModel::Logical,
                                        spirv::MemoryModel::GLSL450, needs);
  main->moveBefore(shader.getBody(), shader.getBody()->end());
  lowerMemory(main, *copy, shader, hasWideAtomics);
  main.walk(guardComparison);
  widenIntegers(main);
  SmallVector<uint32_t> words;
  spirv::SerializationOptions options;
  options.emitSymbolName = false;
  if (failed(convert(makeEntryPoint(main, shader), needs)) ||
      failed(spirv::serialize(shader, words, options)))
    return {};
  return {reinterpret_cast<const char *>(words.data()), 4 * words.size()};
}

} // namespace cotan
