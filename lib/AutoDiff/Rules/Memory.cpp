// Loads, stores and accumulates.
//
// The shadow of an object holds tangents or adjoints where the object holds floats. Where it holds
// pointers, the shadow holds their shadows, and integers are mirrored as they are. The adjoint of
// a load adds to the shadow; that of a store takes what is there and leaves zero.
#include "AutoDiff/Rules/Rules.h"

#include "AutoDiff/Passes.h"

namespace cotan {
namespace {

/// One lane of the shadow of what an op accesses.
template <class Sweep>
class ShadowAccess {
public:
  ShadowAccess(Operation *op, Sweep &sweep, unsigned lane)
      : b(sweep.b), access(accessOf(op)), address(sweep.shadow(access.address, lane)),
        places(shadowPlaces(access.places, lane)), lane(lane) {
    auto attribute = op->getAttrOfType<IntegerAttr>("alignment");
    alignment = attribute ? attribute.getInt() : 16;
    if (sweep.activity.isScratch(access.address))
      primal = sweep.primal(access.address);
  }

  Value load(Slot slot) {
    return tag(b.load(slot.type, at(slot), places, aligned(slot)).getDefiningOp())->getResult(0);
  }
  void store(Slot slot, Value value) { tag(b.store(value, at(slot), places, aligned(slot))); }
  void accumulate(Slot slot, Value value, bool atomic = false, bool sparse = false) {
    Operation *op = tag(AccumulateOp::create(b, value, at(slot), aligned(slot), sparse, atomic));
    if (places)
      op->setAttr(attr::writes, places);
  }

private:
  Value at(Slot slot) {
    const Value own = b.offset(address, slot.offset);
    if (!primal || !isa<FloatType>(slot.type))
      return own;
    return b.callRuntime("cotan_scratch_shadow", b.pointerType(),
                         {own, b.offset(primal, slot.offset), b.integer(lane)});
  }
  /// A shadow need not be aligned any further than its scalars.
  unsigned aligned(Slot slot) const {
    return llvm::MinAlign(llvm::MinAlign(alignment, slot.offset),
                          llvm::PowerOf2Ceil(sizeOf(getElementTypeOrSelf(slot.type))));
  }
  Operation *tag(Operation *op) {
    if (std::is_same_v<Sweep, ReverseSweep>)
      op->setAttr(attr::adjoint, b.getUnitAttr());
    return op;
  }

  Builder &b;
  Access access;
  /// `primal` is null unless the memory may be scratch.
  Value address, primal;
  ArrayAttr places;
  unsigned lane;
  uint64_t alignment;
};

/// Whether the floats at `address` have a shadow; null if they always do.
template <class Sweep>
Value hasFloatShadows(Value address, Sweep &sweep, unsigned lane) {
  return sweep.activity.isScratch(address) ? Value() : sweep.isShadowed(address, lane);
}

/// The floats in memory that `op` writes and that have a derivative.
Slots writtenSlots(Operation *op, const Activity &activity) {
  return activity.pointsToActive(op->getOperand(1)) ? activity.types().floatsAccessedBy(op)
                                                    : Slots();
}

/// Whether memory of the request's own holds a float at one time and a pointer at another. Then
/// whichever comes second must clear what the first left in the shadow.
bool isReused(Operation *op, const Activity &activity) {
  return activity.types().overlaps<FloatType>(op) &&
         activity.types().overlaps<LLVM::LLVMPointerType>(op) &&
         llvm::none_of(activity.pointsTo().of(op->getOperand(1)),
                       [](Target target) { return target.object->isCallers(); });
}

bool isMirrored(LLVM::StoreOp store, const Activity &activity) {
  const Value value = store.getValue();
  const Types &types = activity.types();
  if (!types.floatsAccessedBy(store).empty())
    return types.isTagged(value);
  if (types.holdsPointer(value) || activity.hasShadow(value))
    return true;
  const bool isZero = matchPattern(value, m_Zero());
  if (!activity.isSeenByCaller(store.getAddr()))
    return isZero && types.overlaps<LLVM::LLVMPointerType>(store) &&
           !types.overlaps<FloatType>(store);
  // In linked structures offsets are known so roughly that any field may seem to be a float.
  const bool isLinked = types.overlaps<LLVM::LLVMPointerType>(store) ||
                        llvm::none_of(activity.pointsTo().of(store.getAddr()), [](Target t) {
                          return t.object->origin == Object::Argument;
                        });
  return store->hasAttr(attr::integer) ? isLinked || !types.overlaps<FloatType>(store)
                                       : isZero && !types.overlaps<FloatType>(store);
}

struct LoadRule {
  static void forward(LLVM::LoadOp op, ForwardSweep &sweep) {
    sweep.clone(op);
    const Value address = op.getAddr(), result = op.getResult();
    if (!sweep.activity.hasShadow(address))
      return;
    // An inactive address is its own shadow, so what it leads to is inactive too.
    if (sweep.activity.hasShadow(result))
      for (const unsigned lane : sweep.request.lanes()) {
        const Value shadow = ShadowAccess(op, sweep, lane).load({0, op.getType()});
        if (sweep.activity.types().isTagged(result))
          shadow.getDefiningOp()->setAttr(attr::tagged, sweep.b.getUnitAttr());
        sweep.setShadow(result, lane, shadow);
      }
    for (const Component &component : sweep.tangentsOf(result)) {
      const Value tangent = ShadowAccess(op, sweep, component.lane).load(component.slot);
      sweep.setTangent(component, sweep.b.select(hasFloatShadows(address, sweep, component.lane),
                                                 tangent, sweep.b.zero(component.slot.type)));
    }
  }

  static void reverse(LLVM::LoadOp op, ReverseSweep &sweep) {
    if (op->hasAttr(attr::update) || !sweep.activity.pointsToActive(op.getAddr()))
      return;
    for (const Component &component : sweep.request.componentsOf(op.getResult())) {
      if (!sweep.adjoint(component).value)
        continue;
      const Value adjoint = sweep.settle(component);
      ShadowAccess shadow(op, sweep, component.lane);
      sweep.b.when(hasFloatShadows(op.getAddr(), sweep, component.lane), [&] {
        shadow.accumulate(component.slot, adjoint, /*atomic=*/false,
                          /*sparse=*/sweep.activity.types().isTagged(op.getResult()));
      });
    }
  }
};

/// Null unless `value` is a tagged word.
template <class Sweep>
Value holdsFloats(Value value, Sweep &sweep, unsigned lane) {
  if (!sweep.activity.types().isTagged(value))
    return {};
  return sweep.b.compare(arith::CmpIPredicate::eq, sweep.shadow(value, lane),
                         sweep.b.zero(value.getType()));
}

/// Passes the adjoints in the shadow to the value that `op` wrote.
void takeAdjoints(Operation *op, ReverseSweep &sweep, bool overwrites) {
  for (const Slot slot : writtenSlots(op, sweep.activity))
    for (const unsigned lane : sweep.request.lanes()) {
      ShadowAccess shadow(op, sweep, lane);
      const Values taken =
          sweep.b.when(hasFloatShadows(op->getOperand(1), sweep, lane), slot.type, [&] {
            const Value adjoint = shadow.load(slot);
            if (overwrites)
              shadow.store(slot, sweep.b.zero(slot.type));
            return Values{adjoint};
          });
      const Value value = op->getOperand(0);
      sweep.add({value, slot, lane}, sweep.b.select(holdsFloats(value, sweep, lane), taken.front(),
                                                    sweep.b.zero(slot.type)));
    }
}

struct StoreRule {
  static void forward(LLVM::StoreOp op, ForwardSweep &sweep) {
    if (!sweep.request.isUnneeded(op))
      sweep.clone(op);
    const Value value = op.getValue();
    const bool mirrored = isMirrored(op, sweep.activity);
    const Slots slots = sweep.request.isReverse && !isReused(op, sweep.activity)
                            ? Slots()
                            : writtenSlots(op, sweep.activity);
    if (!mirrored && slots.empty())
      return;
    for (const unsigned lane : sweep.request.lanes()) {
      ShadowAccess shadow(op, sweep, lane);
      sweep.b.when(mirrored ? sweep.isShadowed(op.getAddr(), lane)
                            : hasFloatShadows(op.getAddr(), sweep, lane),
                   [&] {
                     if (mirrored)
                       shadow.store({0, value.getType()}, sweep.shadow(value, lane));
                     sweep.b.when(holdsFloats(value, sweep, lane), [&] {
                       for (const Slot slot : slots)
                         shadow.store(slot, sweep.tangentOrZero({value, slot, lane}));
                     });
                   });
    }
  }

  static void reverse(LLVM::StoreOp op, ReverseSweep &sweep) {
    takeAdjoints(op, sweep, !op->hasAttr(attr::update));
    if (!isMirrored(op, sweep.activity) || !isReused(op, sweep.activity))
      return;
    const Type type = op.getValue().getType();
    for (const unsigned lane : sweep.request.lanes()) {
      ShadowAccess shadow(op, sweep, lane);
      sweep.b.when(sweep.isShadowed(op.getAddr(), lane),
                   [&] { shadow.store({0, type}, sweep.b.zero(type)); });
    }
  }
};

/// Copies and fills of integers, which the caller may look for in the shadow too.
struct IntegersRule : ForwardOnly {
  static void forward(Operation *op, ForwardSweep &sweep) {
    Operation *primal = sweep.clone(op);
    for (const unsigned lane : sweep.request.lanes())
      sweep.b.when(sweep.isShadowed(op->getOperand(0), lane), [&] {
        auto copy = CopyOp::create(sweep.b, sweep.shadow(op->getOperand(0), lane),
                                   primal->getOperand(0), primal->getOperand(2),
                                   /*overlap=*/false, /*inert=*/true, /*layout=*/nullptr);
        if (const Attribute places = op->getAttr(attr::writes)) {
          copy->setAttr(attr::reads, places);
          copy->setAttr(attr::writes, shadowPlaces(places, lane));
        }
      });
  }
};

struct AccumulateRule {
  static void forward(AccumulateOp op, ForwardSweep &sweep) {
    if (!op->hasAttr(attr::unneeded))
      sweep.clone(op);
    for (const Component &component : sweep.tangentsOf(op.getValue())) {
      ShadowAccess shadow(op, sweep, component.lane);
      sweep.b.when(hasFloatShadows(op.getAddress(), sweep, component.lane), [&] {
        shadow.accumulate(component.slot, sweep.tangentOrZero(component), op.getAtomic());
      });
    }
  }

  static void reverse(AccumulateOp op, ReverseSweep &sweep) { takeAdjoints(op, sweep, false); }
};

} // namespace

void attachMemoryRules(MLIRContext &context) {
  Attach<LoadRule, LLVM::LoadOp>::to(context);
  Attach<StoreRule, LLVM::StoreOp>::to(context);
  Attach<AccumulateRule, AccumulateOp>::to(context);
  Attach<IntegersRule, CopyOp, FillOp>::to(context);
}

} // namespace cotan
