#include "Frontend/StableHLO/Read.h"

#include "Dialect/NN/NN.h"
#include "Frontend/StableHLO/Screen.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"

namespace cotan {
namespace {

using namespace mlir;

/// Of regions and calls together, since inlining turns the one into the other.
constexpr int maxNesting = 256;
constexpr size_t maxMessage = 400;

class Reader {
public:
  Reader(StringRef fileName, MLIRContext &context)
      : context(context), fileName(StringAttr::get(&context, fileName)) {}

  OwningOpRef<ModuleOp> read(StringRef text) {
    auto screened = screen(text, fileName);
    if (auto *refused = std::get_if<Refusal>(&screened)) {
      refusal = std::move(*refused);
      return nullptr;
    }
    const ScopedDiagnosticHandler keepFirst(&context, [&](Diagnostic &diagnostic) {
      if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
        (void)refuse(diagnostic.getLocation(), diagnostic.str(), "correct it, or " + exportAgain);
      return success();
    });
    OwningOpRef<ModuleOp> module = parse(std::get<std::string>(screened));
    if (!module || failed(checkProcesses(*module)) ||
        module->walk([&](Operation *op) { return WalkResult(admit(op)); }).wasInterrupted() ||
        failed(verify(*module)) || failed(checkCalls(*module)))
      return nullptr;
    return module;
  }

  void report() const {
    if (!refusal)
      return;
    const StringRef cause = StringRef(refusal->cause).split('\n').first;
    InFlightDiagnostic error = emitError(refusal->place);
    for (const char c : cause.take_front(maxMessage))
      error << (llvm::isPrint(c) ? c : '?');
    error << (cause.size() > maxMessage ? "..." : "");
    error.attachNote(UnknownLoc::get(&context)) << Twine(refusal->remedy);
  }

private:
  LogicalResult refuse(Location place, const Twine &cause, const Twine &remedy) {
    if (!refusal)
      refusal = {place, cause.str(), remedy.str()};
    return failure();
  }

  LogicalResult refuse(Operation *op, const Twine &cause, const Twine &remedy) {
    return refuse(op->getLoc(), "'" + op->getName().getStringRef() + "' " + cause, remedy);
  }

  OwningOpRef<ModuleOp> parse(StringRef text) {
    context.loadDialect<func::FuncDialect, nn::NNDialect>();
    const bool allowed = context.allowsUnregisteredDialects();
    context.allowUnregisteredDialects();
    auto module = parseSourceString<ModuleOp>(
        text, ParserConfig(&context, /*verifyAfterParse=*/false), fileName);
    context.allowUnregisteredDialects(allowed);
    return module;
  }

  LogicalResult checkProcesses(ModuleOp module) {
    for (const StringRef name : {"mhlo.num_replicas", "mhlo.num_partitions"})
      if (const auto count = module->getAttrOfType<IntegerAttr>(name);
          count && count.getValue().ugt(1))
        return refuse(module, "has " + name + " above 1, and Cotan runs a program in one process",
                      "export the program for a single device");
    return success();
  }

  static bool onlyShards(Operation *op) {
    const StringRef name = op->getName().getStringRef();
    auto call = dyn_cast<stablehlo::CustomCallOp>(op);
    const bool sharding =
        name == "sdy.mesh" || name == "sdy.sharding_constraint" || name == "sdy.reshard" ||
        (call && call.getCallTargetNameAttr() && call.getCallTargetName() == "Sharding");
    // A value that is used before it is defined is left for the verifier.
    return sharding && op->getOperandTypes() == op->getResultTypes() &&
           llvm::none_of(op->getOperands(), [&](Value v) { return v.getDefiningOp() == op; });
  }

  /// Drops what means nothing on one device, and refuses what is not StableHLO. The op is not
  /// verified yet.
  LogicalResult admit(Operation *op) {
    if (onlyShards(op)) {
      op->replaceAllUsesWith(op->getOperands());
      op->erase();
      return success();
    }
    const bool top = !op->getParentOp(), inModule = !top && !op->getParentOp()->getParentOp();
    const bool known =
        op->isRegistered() && !op->hasTrait<nn::Internal>() &&
        (isa<func::CallOp, func::ReturnOp>(op) ||
         llvm::is_contained({"stablehlo", "chlo", "nn"}, op->getName().getDialectNamespace()));
    if (!top && !(inModule ? isa<func::FuncOp>(op) : known))
      return refuse(op, "is not an op that Cotan reads here",
                    "export a module of functions that hold only StableHLO and CHLO");
    // The settings of a LAPACK call are in mhlo.backend_config.
    op->setDiscardableAttrs(llvm::filter_to_vector(op->getDiscardableAttrs(), [&](auto named) {
      return isa<stablehlo::CustomCallOp>(op) && named.getName().strref().starts_with("mhlo.");
    }));
    if (auto function = dyn_cast<func::FuncOp>(op))
      return admitFunction(function);
    if (auto constant = dyn_cast<stablehlo::ConstantOp>(op))
      return inlineResource(constant);
    return success();
  }

  LogicalResult admitFunction(func::FuncOp function) {
    function.removeArgAttrsAttr();
    function.removeResAttrsAttr();
    if (!function.getFunctionTypeAttr() || function->getNumRegions() != 1)
      return success();
    if (!function.getBody().hasOneBlock())
      return refuse(function, "must have a body of one block", exportAgain);
    Block &body = function.front();
    if (!body.empty() && isa<stablehlo::ReturnOp>(body.back()) && body.back().use_empty()) {
      Operation &last = body.back();
      OpBuilder b(&last);
      func::ReturnOp::create(b, last.getLoc(), last.getOperands());
      last.erase();
    }
    const auto type = dyn_cast<FunctionType>(function.getFunctionTypeAttr().getValue());
    if (type && !llvm::all_of(type.getInputs(), stablehlo::isValueType))
      return refuse(function, "has an argument that is too large or is not of a StableHLO type",
                    "pass tensors of at most 2^48 booleans or numbers, tuples or tokens");
    return success();
  }

  LogicalResult inlineResource(stablehlo::ConstantOp constant) {
    auto resource = dyn_cast_if_present<DenseResourceElementsAttr>(constant.getValueAttr());
    if (!resource || !stablehlo::isValueType(resource.getType()))
      return success();
    const ShapedType type = resource.getType();
    const auto complex = dyn_cast<ComplexType>(type.getElementType());
    const unsigned bits = complex ? 2 * complex.getElementType().getIntOrFloatBitWidth()
                                  : type.getElementTypeBitWidth();
    const ArrayRef<char> data = resource.getData();
    if (std::ssize(data) != type.getNumElements() * llvm::divideCeil(bits, 8))
      return refuse(constant, "names a resource that is missing or of the wrong size",
                    "export the program without eliding its large constants");
    constant.setValueAttr(bits == 1 ? DenseElementsAttr::get(type, SmallVector<bool>(data))
                                    : DenseElementsAttr::getFromRawBuffer(type, data));
    return success();
  }

  LogicalResult checkCalls(ModuleOp module) {
    const SymbolTable symbols(module);
    auto main = symbols.lookup<func::FuncOp>("main");
    if (!main)
      return refuse(FileLineColLoc::get(fileName, 1, 1), "the module has no function 'main'",
                    "name the function to run @main");
    return success(heightOf(main, 0, symbols).has_value());
  }

  /// How deep regions and calls nest inside `op`, which is itself `depth` deep.
  std::optional<int> heightOf(Operation *op, int depth, const SymbolTable &symbols) {
    const auto known = heights.find(op);
    if (depth + (known == heights.end() ? 0 : known->second) > maxNesting) {
      (void)refuse(op, "is inside more than " + Twine(maxNesting) + " calls and regions",
                   "flatten the program");
      return std::nullopt;
    }
    if (known != heights.end())
      return known->second;
    SmallVector<Operation *> inner;
    for (Region &region : op->getRegions())
      llvm::append_range(inner, llvm::make_pointer_range(region.getOps()));
    if (isa<func::CallOp, stablehlo::CompositeOp, stablehlo::CustomCallOp>(op))
      op->getAttrDictionary().walk([&](FlatSymbolRefAttr name) {
        if (Operation *callee = symbols.lookup(name.getAttr()))
          inner.push_back(callee);
      });
    int height = 0;
    active.insert(op);
    for (Operation *each : inner) {
      if (active.contains(each)) {
        (void)refuse(op, "is recursive", "write the recursion as a stablehlo.while");
        return std::nullopt;
      }
      // A call and its callee are one level.
      const int step = !isa<func::FuncOp>(each);
      const std::optional<int> below = heightOf(each, depth + step, symbols);
      if (!below)
        return std::nullopt;
      height = std::max(height, *below + step);
    }
    active.erase(op);
    return heights[op] = height;
  }

  MLIRContext &context;
  StringAttr fileName;
  std::optional<Refusal> refusal;
  DenseMap<Operation *, int> heights;
  DenseSet<Operation *> active;
};

} // namespace

OwningOpRef<ModuleOp> readStableHLO(StringRef text, StringRef fileName, MLIRContext &context) {
  Reader reader(fileName, context);
  OwningOpRef<ModuleOp> module = reader.read(text);
  reader.report();
  return module;
}

} // namespace cotan
