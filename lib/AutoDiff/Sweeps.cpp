#include "AutoDiff/Sweeps.h"

#include "AutoDiff/Passes.h"
#include "AutoDiff/Rules/Rules.h"

#include "AutoDiff/Differentiable.cpp.inc"

namespace cotan {

static unsigned widthOf(func::FuncOp function) {
  auto width = function->getAttrOfType<IntegerAttr>(attr::width);
  return width ? width.getInt() : 1;
}

/// The list of shadows is a thread's own, so it must not miss a free on another.
static bool mayLeakOnOneThread(Operation *module, const Activity &activity) {
  const auto mayFreeElsewhere = [](Operation *op) {
    const Loop loop = isa<FreeOp, func::CallOp>(op) ? enclosingLoop(op) : Loop(nullptr);
    for (Operation *outer = loop.operation(); outer; outer = outer->getParentOp())
      if (outer->hasAttr(attr::threads))
        return true;
    return op->hasAttr(attr::launch);
  };
  // A block that the request leaves in a global or in constant memory outlives its shadow's use.
  const auto outlives = [&](const Object &object) {
    auto call =
        object.origin == Object::Allocation ? object.source.getDefiningOp<LLVM::CallOp>() : nullptr;
    return call && call.getCallee()->starts_with("_Zn") && object.reach != ReachPrivate &&
           !object.handedOut && activity.hasShadow(object);
  };
  return (module->hasAttr(attr::mayThrow) ||
          llvm::any_of(activity.pointsTo().objects(), outlives)) &&
         !holds(module, mayFreeElsewhere);
}

Derivation::Derivation(func::FuncOp function)
    : activity(function),
      isReverse(function->getAttrOfType<StringAttr>(attr::request) != "forward"),
      isNested(function->getParentOp()->hasAttr(attr::nested)),
      hasStrongZero(isNested || function->hasAttr(attr::strongZero)),
      listsShadows(!isNested && mayLeakOnOneThread(function->getParentOp(), activity)),
      width(widthOf(function)) {
  SmallVector<Attribute> reads;
  for (auto other : function->getParentOfType<ModuleOp>().getOps<func::FuncOp>())
    for (const Access &access : accessesOf(other))
      if (access.kind == Access::Read)
        reads.push_back(access.places);
  readPlaces = unionOfPlaces(function.getContext(), reads);
}

Components Derivation::componentsOf(ValueRange values) const {
  Components components;
  for (const Value value : values)
    for (const Slot slot : activity.activeSlots(value))
      for (const unsigned lane : lanes())
        components.push_back({value, slot, lane});
  return components;
}

bool Derivation::isUnneeded(LLVM::StoreOp store) const {
  if (store->hasAttr(attr::unneeded))
    return true;
  const auto isWaived = [&](Target target) {
    return target.object->origin == Object::Argument &&
           activity.request().getArgAttr(cast<BlockArgument>(target.object->source).getArgNumber(),
                                         attr::noNeed);
  };
  return !activity.pointsTo().of(store.getAddr()).empty() &&
         llvm::all_of(activity.pointsTo().of(store.getAddr()), isWaived) &&
         !mayAlias(accessOf(store).places, readPlaces);
}

bool Derivation::isReadLater(Operation *op, Value address) const {
  auto variable = address.getDefiningOp<AllocOp>();
  const auto isWaived = [&](Operation *user) {
    auto store = dyn_cast<LLVM::StoreOp>(user);
    return store && isUnneeded(store);
  };
  return !variable || llvm::any_of(variable->getUsers(), [&](Operation *user) {
    if (auto load = dyn_cast<LLVM::LoadOp>(user))
      return !llvm::all_of(load->getUsers(), isWaived);
    return user != op && !(isa<LLVM::StoreOp>(user) && user->getOperand(0) != address);
  });
}

std::string forwardName(StringRef function) { return (function + ".forward").str(); }
std::string reverseName(StringRef function) { return (function + ".reverse").str(); }
std::string shadowName(StringRef global, unsigned lane) {
  return (global + ".shadow" + Twine(lane)).str();
}

SmallVector<Type> typesOf(ArrayRef<Component> components) {
  return llvm::map_to_vector<6>(components, [](const Component &c) { return c.slot.type; });
}

void ForwardSweep::emit(Block &block) {
  const Location outer = b.getLoc();
  for (Operation &op : block.without_terminator()) {
    b.setLoc(op.getLoc());
    if (!activity.needsDerivative(&op))
      clone(&op);
    else if (auto rule = dyn_cast<Differentiable>(op))
      rule.forward(*this);
    else
      forwardPlumbing(&op, *this);
  }
  b.setLoc(outer);
}

Value ForwardSweep::shadow(Value value, unsigned lane) const {
  const Value own = shadows.lookup({value, lane});
  return own ? own : primal(value);
}

Value ForwardSweep::shadowAs(Value value, Value shape, unsigned lane) {
  const bool isBits = activity.types().isTagged(shape) && !shadows.contains({value, lane}) &&
                      !activity.types().holdsPointer(value);
  return isBits ? b.zero(value.getType()) : shadow(value, lane);
}

Value ForwardSweep::isShadowed(Value address, unsigned lane) {
  const Value base = baseOf(address);
  return activity.isMixed(base) ? b.differ(shadow(base, lane), primal(base)) : Value();
}

Components ForwardSweep::tangentsOf(ValueRange values) const {
  return request.isReverse ? Components() : request.componentsOf(values);
}

Value ForwardSweep::tangentOrZero(Component component) {
  const Value value = tangent(component);
  return value ? value : b.zero(component.slot.type);
}

SmallVector<Type> ForwardSweep::packedTypes(ValueRange shapes) const {
  SmallVector<Type> types;
  for (const Value shape : shapes) {
    types.append(activity.hasShadow(shape) ? 1 + request.width : 1, shape.getType());
    types.append(typesOf(tangentsOf(shape)));
  }
  return types;
}

Values ForwardSweep::pack(ValueRange values, ValueRange shapes) {
  Values packed;
  for (const auto [value, shape] : llvm::zip_equal(values, shapes)) {
    packed.push_back(primal(value));
    if (activity.hasShadow(shape))
      for (const unsigned lane : request.lanes())
        packed.push_back(shadowAs(value, shape, lane));
    for (const Component &component : tangentsOf(shape))
      packed.push_back(tangentOrZero(component.of(value)));
  }
  return packed;
}

void ForwardSweep::unpack(ValueRange values, ValueRange shapes, ValueRange packed) {
  auto next = packed.begin();
  for (const auto [value, shape] : llvm::zip_equal(values, shapes)) {
    setPrimal(value, *next++);
    if (activity.hasShadow(shape))
      for (const unsigned lane : request.lanes())
        setShadow(value, lane, *next++);
    for (const Component &component : tangentsOf(shape))
      setTangent(component.of(value), *next++);
  }
}

void ReverseSweep::emit(Block &block) {
  const Location outer = b.getLoc();
  for (Operation &op : llvm::reverse(block.without_terminator())) {
    if (!activity.needsDerivative(&op))
      continue;
    b.setLoc(op.getLoc());
    if (auto rule = dyn_cast<Differentiable>(op))
      rule.reverse(*this);
    else
      reversePlumbing(&op, *this);
  }
  b.setLoc(outer);
}

Values ReverseSweep::inScope(function_ref<Values()> body) {
  auto outer = std::exchange(adjoints, decltype(adjoints)());
  Values results = body();
  adjoints = std::move(outer);
  return results;
}

Value ReverseSweep::restore(Value forwardValue) {
  if (Operation *op = forwardValue.getDefiningOp(); op && op->hasTrait<OpTrait::ConstantLike>())
    return b.clone(*op)->getResult(0);
  const auto [entry, isNew] = keys.try_emplace(forwardValue);
  if (isNew) {
    entry->second = request.newKey();
    OpBuilder after(b.getContext());
    after.setInsertionPointAfterValue(forwardValue);
    SaveOp::create(after, forwardValue.getLoc(), forwardValue, entry->second);
  }
  return RestoreOp::create(b, forwardValue.getType(), entry->second);
}

Value ReverseSweep::isShadowed(Value address, unsigned lane) {
  const Value base = baseOf(address);
  return activity.isMixed(base) ? b.differ(shadow(base, lane), primal(base)) : Value();
}

void ReverseSweep::pair(Operation *op, Operation *reverse) {
  const IntegerAttr key = b.getI64IntegerAttr(request.newKey());
  recordOf(op).op->setAttr(attr::forward, key);
  reverse->setAttr(attr::reverse, key);
}

Value ReverseSweep::settle(Adjoint adjoint, Type type) {
  if (!adjoint.value)
    return b.zero(type);
  return adjoint.isSettled ? adjoint.value : b.select(adjoint.live, adjoint.value, b.zero(type));
}

Value ReverseSweep::settle(Component component) {
  return settle(adjoint(component), component.slot.type);
}

Values ReverseSweep::settle(ArrayRef<Component> components) {
  return llvm::map_to_vector<6>(components, [&](Component component) { return settle(component); });
}

void ReverseSweep::add(Component component, Adjoint more) {
  if (!more.value || matchPattern(more.value, m_AnyZeroFloat()) ||
      !llvm::is_contained(activity.activeSlots(component.value), component.slot))
    return;
  Adjoint &total = adjoints[component.key()];
  const Type type = component.slot.type;
  if (!total.value)
    total = more;
  else if (total.live == more.live)
    total = {b.sum(total.value, more.value), total.live, total.isSettled && more.isSettled};
  else
    total = {b.sum(settle(total, type), settle(more, type)), b.either(total.live, more.live),
             /*isSettled=*/true};
}

void ReverseSweep::add(ArrayRef<Component> components, ValueRange values) {
  for (const auto [component, value] : llvm::zip_equal(components, values))
    add(component, value);
}

} // namespace cotan
