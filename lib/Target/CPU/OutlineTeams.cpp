// What a team's body uses from outside travels in a context on the stack, and each thread leaves
// its sums in a slot there. The slots are added in order, so a run is reproducible for a given
// number of threads.
#include "Target/CPU/Passes.h"

#include "Dialect/Builder.h"

#include "mlir/Transforms/RegionUtils.h"

namespace cotan {
namespace {

class Outliner {
public:
  explicit Outliner(TeamOp team) : team(team), b(team) {
    SetVector<Value> used;
    getUsedValuesDefinedAbove(team.getRegion(), used);
    for (const Value value : used) {
      Operation *op = value.getDefiningOp();
      (op && op->hasTrait<OpTrait::ConstantLike>() ? constants : captured).push_back(value);
    }
    SmallVector<Type> fields{b.pointerType()};
    llvm::append_range(fields, ValueRange(captured).getTypes());
    contextType = LLVM::LLVMStructType::getLiteral(b.getContext(), fields);
    slotType =
        LLVM::LLVMStructType::getLiteral(b.getContext(), llvm::to_vector(team.getResultTypes()));
  }

  void run(SymbolTable &symbols) {
    func::FuncOp function = outline();
    symbols.insert(function);
    const Value stack = LLVM::StackSaveOp::create(b, b.pointerType());
    const Value threads =
        b.call("cotan_team_size", b.getI64Type(), team->getOperands()).getResult();
    const Value slots = LLVM::AllocaOp::create(b, b.pointerType(), slotType, threads);
    const Value context = LLVM::AllocaOp::create(b, b.pointerType(), contextType, b.integer(1));
    // OpenMP may give fewer threads than were asked for.
    b.loop(b.integer(0), threads, {}, [&](Value thread, ValueRange) {
      b.store(b.zero(slotType), field(b, slotType, slots, thread, {}));
      return Values();
    });
    b.store(slots, context);
    for (const auto [index, value] : llvm::enumerate(captured))
      b.store(value, field(b, contextType, context, 0, index + 1));
    const Value body = func::ConstantOp::create(b, function.getFunctionType(), function.getName());
    const Value pointer = UnrealizedConversionCastOp::create(b, b.pointerType(), body).getResult(0);
    b.call("cotan_team_run", {}, {pointer, context, team.getIterations(), threads});
    team.replaceAllUsesWith(addSlots(slots, threads));
    LLVM::StackRestoreOp::create(b, stack);
    team.erase();
  }

private:
  static Value field(Builder &b, Type type, Value array, LLVM::GEPArg element,
                     std::optional<size_t> index) {
    SmallVector<LLVM::GEPArg> path{element};
    if (index)
      path.push_back(static_cast<int32_t>(*index));
    return LLVM::GEPOp::create(b, b.pointerType(), type, array, path);
  }

  /// Of type cotan_team_body.
  func::FuncOp outline() {
    const Type pointer = b.pointerType(), integer = b.getI64Type();
    auto function = func::FuncOp::create(
        team.getLoc(), (team->getParentOfType<func::FuncOp>().getName() + ".team").str(),
        b.getFunctionType({pointer, integer}, {}));
    function.setPrivate();
    function.getBody().takeBody(team.getRegion());
    Block &block = function.front();
    const Value context = block.insertArgument(0U, pointer, team.getLoc());
    const Value thread = block.insertArgument(1U, integer, team.getLoc());
    function.setType(b.getFunctionType(block.getArgumentTypes(), {}));

    Builder inside(&block.front());
    for (const Value value : constants)
      replaceAllUsesInRegionWith(value, inside.clone(*value.getDefiningOp())->getResult(0),
                                 function.getBody());
    for (const auto [index, value] : llvm::enumerate(captured))
      replaceAllUsesInRegionWith(
          value, inside.load(value.getType(), field(inside, contextType, context, 0, index + 1)),
          function.getBody());
    Operation *yield = block.getTerminator();
    inside.setInsertionPoint(yield);
    const Value slots = inside.load(pointer, context);
    for (const auto [index, sum] : llvm::enumerate(yield->getOperands()))
      inside.store(sum, field(inside, slotType, slots, thread, index));
    func::ReturnOp::create(inside);
    yield->erase();
    return function;
  }

  ValueRange addSlots(Value slots, Value threads) {
    const auto zeros =
        llvm::map_to_vector(team.getResultTypes(), [&](Type type) { return b.zero(type); });
    return b
        .loop(b.integer(0), threads, zeros,
              [&](Value thread, ValueRange sums) {
                Values next;
                for (const auto [index, sum] : llvm::enumerate(sums))
                  next.push_back(
                      b.sum(sum, b.load(sum.getType(), field(b, slotType, slots, thread, index))));
                return next;
              })
        .getResults();
  }

  TeamOp team;
  Builder b;
  Values constants, captured;
  Type contextType, slotType;
};

} // namespace

LogicalResult outlineTeams(ModuleOp module) {
  SmallVector<TeamOp> teams;
  module.walk([&](TeamOp team) { teams.push_back(team); });
  SymbolTable symbols(module);
  for (const TeamOp team : teams)
    Outliner(team).run(symbols);
  return success();
}

} // namespace cotan
