// Stack, heap and global memory. Each gets a zeroed shadow of the same kind, so that the caller can
// free a shadow that outlives the request just as it frees the primal.
#include "AutoDiff/Rules/Rules.h"

#include "Dialect/Library.h"
#include "Transforms/Report.h"

namespace cotan {
namespace {

FillOp fillWithZero(Builder &b, Value address, Value bytes, Attribute places) {
  auto fill =
      FillOp::create(b, address, b.integer(0, b.getI8Type()), bytes, /*inert=*/true, nullptr);
  if (places)
    fill->setAttr(attr::writes, places);
  return fill;
}

/// Whether the shadow of what `address` points to would leak if an exception left the request.
bool mayLeak(Value address, const ForwardSweep &sweep) {
  return sweep.request.listsShadows &&
         llvm::any_of(sweep.activity.pointsTo().of(address), [](Target target) {
           return target.object->origin == Object::Allocation && !target.object->handedOut;
         });
}

void listShadow(Builder &b, LLVM::CallOp allocation, Value shadow) {
  const StringRef allocator = *allocation.getCallee();
  const bool isAligned = allocator.contains("align_val_t");
  const std::string name = allocator == "cotan_array_allocate" ? "cotan_array_release"
                           : !allocator.starts_with("_Zn")
                               ? "free"
                               : (Twine(allocator.starts_with("_Zna") ? "_ZdaPv" : "_ZdlPv") +
                                  (isAligned ? "St11align_val_t" : ""))
                                     .str();
  Values arguments{shadow};
  if (isAligned)
    arguments.push_back(allocation.getOperand(1));
  // The call is made only to declare the function.
  b.call(name, {}, arguments).erase();
  b.callRuntime("cotan_shadows_add", {},
                {shadow, LLVM::AddressOfOp::create(b, b.pointerType(), name),
                 isAligned ? arguments.back() : b.integer(0)});
}

/// Lets the runtime answer a call to malloc with pages that are still mapped.
void recycle(Builder &b, LLVM::CallOp call) {
  constexpr StringLiteral name = "cotan_malloc";
  b.call(name, b.pointerType(), call.getOperands()).erase();
  call.setCallee(name);
  call.setResAttrsAttr(b.getArrayAttr(b.getDictionaryAttr(
      b.getNamedAttr(LLVM::LLVMDialect::getNoAliasAttrName(), b.getUnitAttr()))));
}

struct StackRule : ForwardOnly {
  static void forward(AllocOp op, ForwardSweep &sweep) {
    Operation *primal = sweep.clone(op);
    for (const unsigned lane : sweep.request.lanes()) {
      auto shadow = cast<AllocOp>(sweep.b.clone(*primal));
      shadow.setZeroed(true);
      sweep.setShadow(op, lane, shadow);
    }
  }
};

struct HeapRule {
  static void reverse(LLVM::CallOp op, ReverseSweep &sweep) {
    if (const auto rule = CustomRule::of(op))
      reverseCustom(op, *rule, sweep);
    else if (libraryOf(op) == Library::Sync)
      reverseEvent(op, sweep);
    else if (const auto message = Message::of(op))
      reverseMessage(op, *message, sweep);
  }

  static void forward(LLVM::CallOp op, ForwardSweep &sweep) {
    if (const auto rule = CustomRule::of(op))
      return forwardCustom(op, *rule, sweep);
    if (libraryOf(op) == Library::Sync)
      return forwardEvent(op, sweep);
    if (op->hasAttr(attr::pointerRole))
      return forwardSharedPointer(op, sweep);
    if (const auto message = Message::of(op))
      return forwardMessage(op, *message, sweep);
    auto primal = cast<LLVM::CallOp>(sweep.clone(op));
    if (libraryOf(op) != Library::Allocate || sweep.activity.isScratch(op.getResult()))
      return;
    Builder &b = sweep.b;
    if (sweep.request.isReverse && !sweep.request.isNested && isCallTo(op, "malloc"))
      recycle(b, primal);
    Value bytes = b.integer(1);
    for (const int32_t index : op->getAttrOfType<DenseI32ArrayAttr>(attr::size).asArrayRef())
      bytes = b.mul(primal.getOperand(index), bytes);
    const Value succeeded = b.differ(primal.getResult(), b.zero(b.pointerType()));
    for (const unsigned lane : sweep.request.lanes())
      sweep.setShadow(
          op.getResult(), lane,
          b.when(succeeded, b.pointerType(), [&] {
             const Value block = b.clone(*primal)->getResult(0);
             const Value shadow =
                 sweep.request.isNested
                     ? block
                     : b.callRuntime("cotan_check_shadow", b.pointerType(), {block, bytes});
             fillWithZero(b, shadow, bytes, shadowPlaces(op->getAttr(attr::object), lane));
             if (mayLeak(op.getResult(), sweep))
               listShadow(b, primal, shadow);
             return Values{shadow};
           }).front());
  }
};

struct FreeRule : ForwardOnly {
  static void forward(FreeOp op, ForwardSweep &sweep) {
    auto primal = cast<FreeOp>(sweep.clone(op));
    primal.setDeferred(sweep.request.isReverse || op.getDeferred());
    const Value address = op.getAddress();
    if (!sweep.activity.hasShadow(address))
      return;
    for (const unsigned lane : sweep.request.lanes()) {
      const Value block = sweep.shadow(address, lane);
      const Value owned = sweep.request.isNested
                              ? sweep.b.select(sweep.b.differ(block, primal.getAddress()), block,
                                               sweep.b.zero(block.getType()))
                              : sweep.b.callRuntime("cotan_owned_shadow", address.getType(),
                                                    {block, primal.getAddress()});
      if (mayLeak(address, sweep))
        sweep.b.callRuntime("cotan_shadows_remove", {}, owned);
      auto shadow = cast<FreeOp>(sweep.b.clone(*primal));
      shadow.getAddressMutable().assign(owned);
      shadow->setAttr(attr::adjoint, sweep.b.getUnitAttr());
      if (const ArrayAttr places = shadowPlaces(op->getAttr(attr::object), lane))
        shadow->setAttr(attr::object, places);
    }
  }
};

/// realloc copies this many bytes of both blocks, which malloc may have rounded up differently.
struct BlockSizeRule : ForwardOnly {
  static void forward(BlockSizeOp op, ForwardSweep &sweep) {
    Operation *primal = sweep.clone(op);
    Value bytes = primal->getResult(0);
    for (const unsigned lane : sweep.request.lanes()) {
      Operation *shadow = sweep.b.clone(*primal);
      shadow->setOperand(0, sweep.shadow(op.getAddress(), lane));
      bytes = sweep.b.min(bytes, shadow->getResult(0));
    }
    sweep.setPrimal(op, bytes);
  }
};

struct GlobalRule : ForwardOnly {
  static void forward(LLVM::AddressOfOp op, ForwardSweep &sweep) {
    sweep.clone(op);
    for (const unsigned lane : sweep.request.lanes())
      sweep.setShadow(
          op, lane,
          LLVM::AddressOfOp::create(sweep.b, op.getType(), shadowName(op.getGlobalName(), lane)));
  }
};

Value addressOf(Builder &b, LLVM::GlobalOp global) {
  const Value address = LLVM::AddressOfOp::create(b, global);
  return global.getThreadLocal_()
             ? LLVM::ThreadlocalAddressOp::create(b, address.getType(), address)
             : address;
}

LLVM::GlobalOp defineShadow(LLVM::GlobalOp global, unsigned lane) {
  if (auto known = global->getParentOfType<ModuleOp>().lookupSymbol<LLVM::GlobalOp>(
          shadowName(global.getName(), lane)))
    return known;
  Builder b(global);
  auto shadow =
      LLVM::GlobalOp::create(b, global.getType(), /*isConstant=*/false, LLVM::Linkage::Internal,
                             shadowName(global.getName(), lane), Attribute(), /*alignment=*/64);
  shadow.setThreadLocal_(global.getThreadLocal_());
  b.createBlock(&shadow.getInitializerRegion());
  LLVM::ReturnOp::create(b, b.zero(global.getType()));
  return shadow;
}

/// The pointers that a global starts with lead to inactive memory, so they are their own shadows.
void copyPointers(Builder &b, Value target, Value source, int64_t bytes, const Layout &layout) {
  b.loop(b.integer(0), b.integer(bytes / layout.period), {}, [&](Value element, ValueRange) {
     for (const Layout::Run &run : layout.runs) {
       if (run.scalar != Layout::Scalar::Pointer)
         continue;
       const Value offset = b.add(b.mul(element, b.integer(layout.period)), b.integer(run.offset));
       CopyOp::create(b, b.offset(target, offset), b.offset(source, offset),
                      b.integer(run.count * Layout::strideOf(run.scalar)), /*overlap=*/false,
                      /*inert=*/true, /*layout=*/nullptr);
     }
     return Values();
   })->setAttr(attr::fallback, b.getUnitAttr());
}

SmallVector<LLVM::GlobalOp> shadowedGlobals(const Activity &activity) {
  auto module = activity.request()->getParentOfType<ModuleOp>();
  SmallVector<LLVM::GlobalOp> globals;
  for (const Object &object : activity.pointsTo().objects())
    if (object.origin == Object::Global && activity.hasShadow(object))
      globals.push_back(module.lookupSymbol<LLVM::GlobalOp>(object.name));
  return globals;
}

void resetShadows(LLVM::GlobalOp global, ForwardSweep &sweep) {
  Builder &b = sweep.b;
  const int64_t bytes = sizeOf(global.getType());
  auto text = global->getAttrOfType<StringAttr>(attr::layout);
  for (const unsigned lane : sweep.request.lanes()) {
    const Value shadow = addressOf(b, defineShadow(global, lane));
    // To an outer request, this overwrites floats.
    fillWithZero(b, shadow, b.integer(bytes), {}).setInert(!sweep.request.isNested);
    if (const auto layout = Layout::parse(text ? text.getValue() : ""))
      copyPointers(b, shadow, addressOf(b, global), bytes, *layout);
  }
}

} // namespace

void createGlobalShadows(ForwardSweep &sweep) {
  for (const LLVM::GlobalOp global : shadowedGlobals(sweep.activity))
    resetShadows(global, sweep);
}

void resetThreadLocalShadows(ForwardSweep &sweep) {
  Builder &b = sweep.b;
  const auto globals =
      llvm::filter_to_vector(shadowedGlobals(sweep.activity),
                             [](LLVM::GlobalOp global) { return global.getThreadLocal_(); });
  if (globals.empty())
    return;
  auto isFirst = b.call("cotan_region_is_first_visit", b.getI64Type(), {});
  setLibrary(isFirst, Library::ThreadBound);
  b.when(b.differ(isFirst.getResult(), b.integer(0)), [&] {
    for (const LLVM::GlobalOp global : globals)
      resetShadows(global, sweep);
  });
}

void rejectGlobalsAsArguments(ForwardSweep &sweep) {
  Builder &b = sweep.b;
  const Activity &activity = sweep.activity;
  auto module = activity.request()->getParentOfType<ModuleOp>();
  for (const Object &object : activity.pointsTo().objects()) {
    if (object.origin != Object::Global || object.isConstant() ||
        !activity.types().holdsFloats(object))
      continue;
    auto global = module.lookupSymbol<LLVM::GlobalOp>(object.name);
    const Value start = b.addressAsInteger(addressOf(b, global));
    Value isPassed = b.boolean(false);
    for (const Object &argument : activity.pointsTo().objects())
      if (argument.origin == Object::Argument && argument.dup)
        isPassed = b.either(
            isPassed, b.compare(arith::CmpIPredicate::ult,
                                b.sub(b.addressAsInteger(sweep.primal(argument.source)), start),
                                b.integer(sizeOf(global.getType()))));
    b.when(isPassed, [&] {
      emitFailure(b,
                  "the global '" + sourceName(global.getName()) +
                      "' is a dup argument, and the function also uses it by name, where it has no "
                      "derivative. Use it only through the argument.");
    });
  }
}

void attachAllocationRules(MLIRContext &context) {
  Attach<StackRule, AllocOp>::to(context);
  Attach<HeapRule, LLVM::CallOp>::to(context);
  Attach<FreeRule, FreeOp>::to(context);
  Attach<BlockSizeRule, BlockSizeOp>::to(context);
  Attach<GlobalRule, LLVM::AddressOfOp>::to(context);
}

} // namespace cotan
