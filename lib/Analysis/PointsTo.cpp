#include "Analysis/PointsTo.h"

#include "Analysis/Flow.h"
#include "Analysis/Layout.h"
#include "Analysis/Messages.h"
#include "Dialect/Library.h"

namespace cotan {

static constexpr int64_t pointerSize = 8;
/// Copies within an object can shift its cells for ever; past this many, they merge.
static constexpr size_t mostCells = 256;
static constexpr size_t mostOutsideObjects = 32;

static bool canHoldPointer(Type type) {
  bool result = false;
  forEachScalar(type, [&](int64_t, Type scalar) {
    result |= !isa<FloatType>(scalar) && sizeOf(scalar) >= pointerSize;
  });
  return result;
}

/// Constants such as MPI_IN_PLACE point to nothing.
static bool makesPointer(Operation *op) {
  const auto number = isa<LLVM::IntToPtrOp>(op) ? constantOf(op->getOperand(0)) : 0;
  return !number || *number < -1 || *number > 1;
}

func::FuncOp findRequest(ModuleOp module) {
  for (auto function : module.getOps<func::FuncOp>())
    if (function->hasAttr(attr::request))
      return function;
  return nullptr;
}

PointsTo::PointsTo(ModuleOp module, func::FuncOp request) : symbols(module) {
  for (const BlockArgument argument : request.getArguments()) {
    if (!canHoldPointer(argument.getType()))
      continue;
    Object *object = create(Object::Argument, argument);
    object->dup = request.getArgAttr(argument.getArgNumber(), attr::dup) != nullptr;
    object->mixed = request.getArgAttr(argument.getArgNumber(), attr::mixed) != nullptr;
    if (!request.getArgAttr(argument.getArgNumber(), attr::noAlias))
      object->reach = ReachUnknown;
    targets[argument] = {{object, {}}};
  }
  SmallVector<Operation *> ops;
  for (auto function : module.getOps<func::FuncOp>())
    function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
      seed(op);
      ops.push_back(op);
    });
  const auto solve = [&] {
    do {
      changed = false;
      llvm::for_each(ops, [&](Operation *op) { visit(op); });
      propagateExposure();
    } while (changed);
  };
  solve();
  if (makesPointersFromIntegers) {
    for (Operation *op : ops)
      if (makesPointer(op) && of(op->getResult(0)).empty())
        targets[op->getResult(0)] = {{create(Object::Outside, {}), {}}};
    solve();
  }
  for (Operation *op : ops)
    if (op->hasAttr(attr::scratch))
      markScratch(op);
}

void PointsTo::markScratch(Operation *write) {
  const auto mark = [&](Value address) {
    for (const Target &target : of(address))
      target.object->isScratch |= target.object->isCallers() && !target.object->dup;
  };
  if (const auto message = Message::of(write)) {
    for (const MessageBuffer &buffer : message->buffers())
      if (buffer.isReceived)
        mark(buffer.address());
    return;
  }
  mark(write->getOperand(isa<CopyOp>(write) ? 0 : 1));
  // A pointer comes back from there with no shadow, so what it leads to can have none either.
  // Memory from calloc would see the shadows of whatever was at its address before.
  for (Object *object :
       isa<CopyOp>(write) ? SmallVector<Object *>() : reachableFrom(write->getOperand(0))) {
    auto call = object->origin == Object::Allocation ? object->source.getDefiningOp<LLVM::CallOp>()
                                                     : nullptr;
    object->isScratch |=
        object->isCallers() ? !object->dup : call && !givesZeros(call) && !object->handedOut;
  }
}

ArrayRef<Target> PointsTo::of(Value value) const {
  const auto found = targets.find(value);
  return found == targets.end() ? ArrayRef<Target>() : found->second;
}

SmallVector<Object *> PointsTo::reachableFrom(Value value) const {
  SetVector<Object *, SmallVector<Object *>> reached;
  for (const Target &target : of(value))
    reached.insert(target.object);
  for (size_t i = 0; i < reached.size(); ++i)
    for (const auto &[offsets, pointers] : reached[i]->cells)
      for (const Target &target : pointers)
        reached.insert(target.object);
  return reached.takeVector();
}

Object *PointsTo::create(Object::Origin origin, Value source) {
  Object &object = all.emplace_back();
  object.id = FirstProgramObject + static_cast<int64_t>(all.size()) - 1;
  object.origin = origin;
  object.source = source;
  if (origin == Object::Global)
    object.reach = ReachEscaped;
  if (origin == Object::Outside)
    object.reach = ReachUnknown;
  return &object;
}

Object *PointsTo::globalObject(StringAttr name) {
  if (Object *known = globals.lookup(name))
    return known;
  Object *object = globals[name] = create(Object::Global, {});
  auto global = symbols.lookup<LLVM::GlobalOp>(name);
  auto pointers = global ? global->getAttrOfType<ArrayAttr>(attr::pointers) : nullptr;
  object->name = name;
  object->readOnly = !global || global.getConstant();
  object->inactive = global && global->hasAttr(attr::inactive);
  object->isComplete = !global || pointers;
  for (size_t i = 0; pointers && i < pointers.size(); i += 3) {
    const auto number = [&](size_t index) { return cast<IntegerAttr>(pointers[index]).getInt(); };
    store(*object, {number(i)},
          {{globalObject(cast<StringAttr>(pointers[i + 1])), {number(i + 2)}}});
  }
  return object;
}

void PointsTo::seed(Operation *op) {
  makesPointersFromIntegers |= makesPointer(op);
  if (isa<AllocOp>(op) || libraryOf(op) == Library::Allocate) {
    targets[op->getResult(0)] = {{create(Object::Allocation, op->getResult(0)), {}}};
  } else if (auto address = dyn_cast<LLVM::AddressOfOp>(op);
             address && !Message::isHandle(address.getGlobalName())) {
    targets[address] = {{globalObject(address.getGlobalNameAttr().getAttr()), {}}};
  }
}

void PointsTo::include(Targets &into, Targets from, Offsets shift) {
  for (Target &target : from) {
    if (!target.isFixed)
      target.offsets = target.offsets + shift;
    auto *known = llvm::partition_point(
        into, [&](const Target &t) { return t.object->id < target.object->id; });
    if (known == into.end() || known->object != target.object) {
      into.insert(known, target);
      changed = true;
    } else if (const Offsets joined = known->offsets.join(target.offsets);
               joined != known->offsets || known->isFixed > target.isFixed ||
               known->isHeader > target.isHeader) {
      known->offsets = joined;
      known->isFixed &= target.isFixed;
      known->isHeader &= target.isHeader;
      changed = true;
    }
  }
}

void PointsTo::store(Object &object, Offsets offsets, const Targets &pointers) {
  if (pointers.empty())
    return;
  offsets = offsets.aligned(pointerSize);
  const auto find = [&] {
    return llvm::find_if(object.cells, [&](auto &cell) { return cell.first == offsets; });
  };
  if (find() == object.cells.end() && object.cells.size() >= mostCells)
    offsets = Offsets::any();
  auto *cell = find();
  if (cell == object.cells.end())
    cell = &object.cells.emplace_back(offsets, Targets());
  include(cell->second, pointers);
}

Object *PointsTo::outsideObject(Operation *site, const Object &container, Offsets field) {
  // Each step through a linked structure would be one more target of every pointer into it.
  const bool isShared = container.depth >= 2 && outside.size() >= mostOutsideObjects;
  Object *&object = isShared ? deep[{container.source, container.dup, field.start, field.stride}]
                             : outside[{site, container.dup}];
  if (!object) {
    object = create(Object::Outside,
                    container.origin == Object::Allocation ? Value() : container.source);
    object->dup = container.dup;
    object->name = container.name;
    object->depth = container.depth + 1;
  }
  return object;
}

static bool holdsOutsidePointers(const Object &object) {
  return object.origin == Object::Allocation ? object.exposed : !object.isComplete;
}

void PointsTo::visitLoad(Value address, Value result) {
  const int64_t size = sizeOf(result.getType());
  for (const Target &target : Targets(of(address))) {
    Object *const object = target.object;
    const Offsets offsets = target.offsets;
    if (holdsOutsidePointers(*object) &&
        populated.insert({object, offsets.start, offsets.stride}).second)
      store(*object, offsets, {{outsideObject(result.getDefiningOp(), *object, offsets), {}}});
    for (const auto &[where, pointers] : object->cells)
      if (offsets.aligned(pointerSize).overlaps(size, where, pointerSize))
        include(targets[result], pointers);
  }
}

void PointsTo::visitCopy(CopyOp copy) {
  const auto layout = Layout::parse(copy.getLayout().value_or(""));
  if (copy.getInert() || (layout && llvm::none_of(layout->runs, [](const Layout::Run &run) {
                            return run.scalar == Layout::Scalar::Pointer;
                          })))
    return;
  const auto bytes = constantOf(copy.getBytes());
  for (const Target &source : of(copy.getSource())) {
    auto cells = source.object->cells;
    if (holdsOutsidePointers(*source.object))
      cells.push_back(
          {Offsets::any(), {{outsideObject(copy, *source.object, Offsets::any()), {}}}});
    for (const auto &[where, pointers] : cells)
      if (!bytes || source.offsets.overlaps(*bytes, where, pointerSize))
        for (const Target &target : of(copy.getTarget()))
          store(*target.object, where - source.offsets + target.offsets, pointers);
  }
}

void PointsTo::visitOpaque(Operation *op) {
  const Library library = libraryOf(op);
  if (op->hasAttr(attr::pending))
    return;
  const auto rule = CustomRule::of(op);
  for (OpOperand &use : op->getOpOperands()) {
    const unsigned index = use.getOperandNumber();
    const bool mayStorePointers =
        rule ? rule->writes(index) && index > 0 && !rule->floatAt(index, op->getContext())
        : library == Library::Inert ? index == 0 && !op->hasAttr(attr::integer)
                                    : library == Library::Unknown && !isMemoryEffectFree(op);
    if (mayStorePointers && !use.get().getType().isIntOrFloat())
      for (const Target &target : of(use.get()))
        changed |= !std::exchange(target.object->exposed, true);
  }
  if (library == Library::Allocate)
    return;
  for (const Value result : op->getResults()) {
    if (result.getType().isIntOrFloat() || !canHoldPointer(result.getType()))
      continue;
    Targets &pointers = targets[result];
    if (pointers.empty())
      include(pointers, {{create(Object::Outside, {}), {}}});
    for (const Value operand : op->getOperands())
      if (isa<LLVM::LLVMPointerType>(operand.getType()))
        include(pointers, Targets(of(operand)), Offsets::any());
  }
}

/// Whether an integer is a pointer by the look of it.
static bool comesFromPointer(Value value, unsigned depth = 0) {
  Operation *op = value.getDefiningOp();
  if (isa_and_present<LLVM::PtrToIntOp>(op))
    return true;
  return depth < 4 && isa_and_present<arith::AddIOp, arith::AndIOp, arith::OrIOp>(op) &&
         llvm::any_of(op->getOperands(), [&](Value v) { return comesFromPointer(v, depth + 1); });
}

SmallVector<OpOperand *> PointsTo::pointerOperands(Operation *op) {
  auto operands = llvm::to_vector(llvm::make_pointer_range(op->getOpOperands()));
  if (isa<LLVM::GEPOp>(op))
    return {operands.front()};
  if (isa<arith::SubIOp>(op))
    return comesFromPointer(op->getOperand(1)) ? SmallVector<OpOperand *>()
                                               : SmallVector{operands[0]};
  const auto looksLikePointer = [](OpOperand *use) { return comesFromPointer(use->get()); };
  if (isa<arith::AddIOp>(op) && llvm::any_of(operands, looksLikePointer))
    return llvm::filter_to_vector(operands, looksLikePointer);
  const bool keepsPointers = !isa<arith::ArithDialect>(op->getDialect()) || movesOf(op) ||
                             isa<arith::AddIOp, arith::AndIOp, arith::OrIOp, arith::XOrIOp,
                                 arith::SelectOp, arith::MinUIOp, arith::MaxUIOp>(op);
  return keepsPointers ? operands : SmallVector<OpOperand *>();
}

/// Optimisation turns `to + (a - b) / size * size` into a sum with the addresses a and b, whose
/// offsets then still say where it goes.
static Offsets offsetsOf(const Polynomial &offset, const PointsTo &pointsTo) {
  SmallVector<Value, 2> addresses;
  offset.all([&](Value atom) {
    if (atom.getDefiningOp<LLVM::PtrToIntOp>() && !llvm::is_contained(addresses, atom))
      addresses.push_back(atom);
    return true;
  });
  const auto factor = [&](unsigned index) {
    return offset.coefficient(addresses[index]).asConstant().value_or(0);
  };
  if (addresses.size() != 2 || factor(0) * factor(1) != -1)
    return Offsets::of(offset.constantTerm(), offset.granularity());
  std::optional<Offsets> distance;
  for (const Target &a : pointsTo.of(addresses[factor(0) < 0]))
    for (const Target &b : pointsTo.of(addresses[factor(0) > 0]))
      if (a.object == b.object || (a.object->isCallers() && b.object->isCallers())) {
        const Offsets own = a.object == b.object ? a.offsets - b.offsets : Offsets::any();
        distance = distance ? distance->join(own) : own;
      }
  const Polynomial rest = offset.without(addresses[0]).without(addresses[1]);
  return distance.value_or(Offsets()) + Offsets::of(rest.constantTerm(), rest.granularity());
}

static Offsets shiftOf(Operation *op, const PointsTo &pointsTo) {
  if (auto gep = dyn_cast<LLVM::GEPOp>(op);
      gep && gep.getElemType().isInteger(8) && gep.getIndices().size() == 1)
    return gep.getDynamicIndices().empty()
               ? Offsets{gep.getRawConstantIndices().front()}
               : offsetsOf(Polynomial::of(gep.getDynamicIndices().front()), pointsTo);
  const bool isUnary = op->getNumOperands() == 1 || !isa<arith::ArithDialect>(op->getDialect());
  return (isUnary && movesOf(op)) || isa<LLVM::ThreadlocalAddressOp>(op) ? Offsets()
                                                                         : Offsets::any();
}

void PointsTo::visit(Operation *op) {
  const auto flow = [&](Value from, Value to, Offsets shift = {}) {
    if (Targets pointers(of(from)); !pointers.empty())
      include(targets[to], std::move(pointers), shift);
  };
  const auto storeThrough = [&](Value address, Value value) {
    for (const Target &target : of(address))
      store(*target.object, target.offsets, Targets(of(value)));
  };
  if (isa<LLVM::LoadOp, LLVM::AtomicRMWOp, LLVM::AtomicCmpXchgOp>(op)) {
    if (!isa<LLVM::LoadOp>(op))
      storeThrough(op->getOperand(0), op->getOperands().back());
    if (canHoldPointer(op->getResult(0).getType()) &&
        (makesPointersFromIntegers || !op->hasAttr(attr::integer)))
      visitLoad(op->getOperand(0), op->getResult(0));
  } else if (auto role = op->getAttrOfType<StringAttr>(attr::pointerRole)) {
    Targets pointers(of(op->getOperand(0)));
    llvm::erase_if(pointers,
                   [&](const Target &target) { return target.isHeader && role == "node"; });
    for (Target &target : pointers) {
      target.isFixed |= role == "single";
      target.isHeader |= role == "header";
    }
    include(targets[op->getResult(0)], pointers);
  } else if (auto write = dyn_cast<LLVM::StoreOp>(op)) {
    storeThrough(write.getAddr(), write.getValue());
  } else if (auto copy = dyn_cast<CopyOp>(op)) {
    visitCopy(copy);
  } else if (op->getNumRegions() > 0 || isa<func::CallOp, arith::SelectOp>(op)) {
    forEachFlow(op, symbols, [&](Value from, Value to) { flow(from, to); });
  } else if (isa<LLVM::CallOp, LLVM::InlineAsmOp>(op) ||
             (!isMemoryEffectFree(op) && !isa<CotanDialect>(op->getDialect()))) {
    visitOpaque(op);
  } else if (op->getNumResults() == 1 && isMemoryEffectFree(op) &&
             llvm::any_of(op->getOperands(), [&](Value v) { return !of(v).empty(); }) &&
             canHoldPointer(op->getResult(0).getType())) {
    for (OpOperand *operand : pointerOperands(op))
      flow(operand->get(), op->getResult(0), shiftOf(op, *this));
  }
}

void PointsTo::propagateExposure() {
  const auto raise = [&](bool &flag, bool value) {
    changed |= value && !flag;
    flag |= value;
  };
  for (Object &object : all) {
    if (object.exposed)
      object.reach = std::max(object.reach, ReachEscaped);
    const bool isVisible = object.isCallers() || object.reach != ReachPrivate;
    for (const auto &[offsets, pointers] : object.cells)
      for (const Target &target : pointers) {
        raise(target.object->exposed, object.exposed);
        raise(target.object->handedOut, object.dup || object.handedOut);
        if (isVisible && target.object->reach == ReachPrivate) {
          target.object->reach = ReachEscaped;
          changed = true;
        }
      }
  }
}

} // namespace cotan
