// Turns pointers into numbers, and accesses into those of the variables that shaders have.
//
//   llvm.load %p   =>   if %p >> 32 == 3 { spirv.Load @array1[%p / 4] } else { ... @array2 ... }
//
// The high half of a pointer says which memory it is in, and the low half where. Nearly every
// access has one origin, and then needs no test.
#include "Target/SPIRV/Words.h"

#include "Target/GPU/Emit.h"
#include "Target/GPU/Origins.h"
#include "Transforms/NarrowFloats.h"

#include "mlir/Dialect/SPIRV/Transforms/SPIRVConversion.h"

#include <cstddef>

namespace cotan {
namespace {

using Origin = Origins::Origin;

Value asInteger(Builder &b, Value value) {
  const int64_t bytes = sizeOf(value.getType());
  if (isa<FloatType>(value.getType()))
    return arith::BitcastOp::create(b, b.getIntegerType(8 * bytes), value);
  const Type word = b.getIntegerType(bytes > 4 ? 64 : 32);
  return value.getType() == word ? value : arith::ExtUIOp::create(b, word, value);
}

Value fromInteger(Builder &b, Value word, Type type) {
  if (isa<FloatType>(type))
    return arith::BitcastOp::create(b, type, word);
  return word.getType() == type ? word : arith::TruncIOp::create(b, type, word);
}

/// The ops that do it atomically, and plainly. GLSL has no signed atomics on unsigned words.
std::pair<StringRef, StringRef> opsOf(LLVM::AtomicBinOp kind) {
  using enum LLVM::AtomicBinOp;
  static constexpr std::tuple<LLVM::AtomicBinOp, StringLiteral, StringLiteral> table[] = {
      {xchg, "spirv.AtomicExchange", ""},
      {add, "spirv.AtomicIAdd", "arith.addi"},
      {sub, "spirv.AtomicISub", "arith.subi"},
      {_and, "spirv.AtomicAnd", "arith.andi"},
      {_or, "spirv.AtomicOr", "arith.ori"},
      {_xor, "spirv.AtomicXor", "arith.xori"},
      {max, "", "arith.maxsi"},
      {min, "", "arith.minsi"},
      {umax, "spirv.AtomicUMax", "arith.maxui"},
      {umin, "spirv.AtomicUMin", "arith.minui"},
      {fadd, "", "arith.addf"},
      {fsub, "", "arith.subf"},
      {fmax, "", "arith.maxnumf"},
      {fmin, "", "arith.minnumf"}};
  const auto *row = llvm::find_if(table, [&](auto &each) { return std::get<0>(each) == kind; });
  return {std::get<1>(*row), std::get<2>(*row)};
}

Update updateOf(Builder &b, Operation *op) {
  if (auto exchange = dyn_cast<LLVM::AtomicCmpXchgOp>(op)) {
    const Value expected = exchange.getCmp(), fresh = exchange.getVal();
    return {"spirv.AtomicCompareExchange", {fresh, expected}, [=, &b](Value old) {
              return b.select(b.differ(old, expected), old, fresh);
            }};
  }
  auto update = dyn_cast<LLVM::AtomicRMWOp>(op);
  const Value value = update ? update.getVal() : op->getOperand(0);
  const auto [native, plain] = opsOf(update ? update.getBinOp() : LLVM::AtomicBinOp::fadd);
  return {native, {asInteger(b, value)}, [=, &b](Value old) {
            if (plain.empty())
              return asInteger(b, value);
            const Values operands{fromInteger(b, old, value.getType()), value};
            return asInteger(b, b.OpBuilder::create(b.getLoc(), b.getStringAttr(plain), operands,
                                                    value.getType())
                                    ->getResult(0));
          }};
}

class Lowering {
public:
  Lowering(func::FuncOp main, ModuleOp constants, spirv::ModuleOp shader, bool hasWideAtomics)
      : main(main), constants(constants), shader(shader), hasWideAtomics(hasWideAtomics),
        hasBarrier(holds(main, [](Operation *op) { return isCallTo(op, items::barrier); })) {}

  void run() {
    guardUnknownPointers();
    const Origins origins(main);
    main.walk([&](Operation *op) {
      if (const Value address = addressOf(op))
        targets[op] = origins.of(address);
    });
    retypeAll(main, [](Type type) {
      return isa<LLVM::LLVMPointerType>(type) ? IntegerType::get(type.getContext(), 64)
                                              : storedTypeOf(type);
    });
    declare(origins.all());
    SmallVector<Operation *> ops;
    main.getBody().walk([&](Operation *op) { ops.push_back(op); });
    for (Operation *op : ops) {
      Builder b(op);
      Value result = op->getNumResults() == 1 ? op->getResult(0) : Value();
      const bool isDone = result && result.use_empty() && !isa<LLVM::AtomicRMWOp>(op) &&
                          !isa<LLVM::AtomicCmpXchgOp>(op);
      if (!isa<LLVM::LLVMDialect, CotanDialect>(op->getDialect()))
        continue;
      if (const Value replacement = isDone ? Value() : lower(b, op); replacement && result)
        result.replaceAllUsesWith(replacement);
      dead.push_back(op);
    }
    for (Operation *op : llvm::reverse(dead))
      op->erase();
  }

private:
  /// A pointer that has been through memory may be one of the host's.
  void guardUnknownPointers() {
    const Origins origins(main);
    SmallVector<Operation *> accesses;
    main.walk([&](Operation *op) {
      if (addressOf(op) && origins.isUnknown(addressOf(op)))
        accesses.push_back(op);
    });
    for (Operation *op : accesses) {
      Builder b(op);
      const Value tag = arith::ShRUIOp::create(b, b.addressAsInteger(addressOf(op)), b.integer(32));
      b.when(b.compare(arith::CmpIPredicate::uge, b.sub(tag, b.integer(1)),
                       b.integer(std::ssize(origins.all()))),
             [&] { emitFault(b, b.integer(gpu::StrayPointer, b.getI32Type())); });
    }
  }

  spirv::GlobalVariableOp makeGlobal(Type pointee, spirv::StorageClass storage, const Twine &name) {
    OpBuilder b = OpBuilder::atBlockBegin(shader.getBody());
    return spirv::GlobalVariableOp::create(
        b, main.getLoc(), spirv::PointerType::get(pointee, storage), name.str(), nullptr);
  }

  spirv::GlobalVariableOp makeBinding(int64_t binding, unsigned bits) {
    const Type words =
        spirv::RuntimeArrayType::get(IntegerType::get(main.getContext(), bits), bits / 8);
    spirv::GlobalVariableOp global =
        makeGlobal(spirv::StructType::get(words, 0), spirv::StorageClass::StorageBuffer,
                   "binding" + Twine(binding) + "x" + Twine(bits));
    global.setDescriptorSet(0);
    global.setBinding(binding);
    const UnitAttr yes = UnitAttr::get(main.getContext());
    // One array may be given twice.
    global->setAttr(binding == gpu::ArgumentBinding ? "non_writable" : "aliased", yes);
    if (hasBarrier && binding >= gpu::FirstArrayBinding)
      global->setAttr("coherent", yes);
    return global;
  }

  Value makeVariable(Builder &b, int64_t bytes, StringRef contents = {}) {
    const int64_t count = std::max<int64_t>((bytes + 3) / 4, 1);
    const auto type = spirv::ArrayType::get(b.getI32Type(), count);
    Value start;
    if (!contents.empty()) {
      SmallVector<int32_t> words(count);
      std::memcpy(words.data(), contents.data(), contents.size());
      start = spirv::ConstantOp::create(b, type, b.getI32TensorAttr(words));
    }
    return spirv::VariableOp::create(b,
                                     spirv::PointerType::get(type, spirv::StorageClass::Function),
                                     spirv::StorageClass::Function, start);
  }

  Words wordsOf(Builder &b, const Origin &origin) {
    Operation *op = origin.value.getDefiningOp();
    if (origin.kind == Origin::Private)
      return {{}, makeVariable(b, *constantOf(op->getOperand(0))), {}};
    if (origin.kind == Origin::Constant) {
      auto global =
          constants.lookupSymbol<LLVM::GlobalOp>(cast<LLVM::AddressOfOp>(op).getGlobalName());
      const StringRef bytes = cast<StringAttr>(*global.getValue());
      return {{}, makeVariable(b, std::ssize(bytes), bytes), {}, /*isReadOnly=*/true};
    }
    if (origin.kind == Origin::Local)
      return {makeGlobal(
                  spirv::ArrayType::get(b.getI32Type(), (*constantOf(op->getOperand(0)) + 3) / 4),
                  spirv::StorageClass::Workgroup, "local" + Twine(memories.size())),
              {},
              {}};
    Words &words = bindings[origin.binding];
    if (!words.global)
      words = {makeBinding(origin.binding, 32),
               {},
               hasWideAtomics && origin.binding >= gpu::FirstArrayBinding
                   ? makeBinding(origin.binding, 64)
                   : nullptr,
               origin.binding == gpu::ArgumentBinding};
    return words;
  }

  void declare(ArrayRef<Origin> origins) {
    Builder b(&main.front().front());
    for (Origin origin : origins) {
      memories.push_back(wordsOf(b, origin));
      origin.value.replaceAllUsesWith(b.integer(std::ssize(memories) << 32));
    }
  }

  Value builtIn(Builder &b, spirv::BuiltIn which) {
    return spirv::CompositeExtractOp::create(
        b, spirv::getBuiltinVariableValue(main, which, b.getI32Type(), b, "", ""), 0);
  }

  Value lockFor(Builder &b, const Words &words, Value offset) {
    const auto number = [&](int64_t value) { return b.integer(value, b.getI32Type()); };
    Value hash = arith::ShRUIOp::create(b, offset, number(3));
    if (!spirv::GlobalVariableOp(words.global).getBinding())
      hash = b.add(hash, b.mul(builtIn(b, spirv::BuiltIn::WorkgroupId), number(67)));
    const Value index = arith::RemUIOp::create(b, hash, number(gpu::lockCount));
    return WordAccess(b, bindings.at(gpu::ControlBinding), b.mul(index, number(4)))
        .pointer(offsetof(gpu::Control, locks));
  }

  /// Returns what it reads, as an integer.
  Values access(Builder &b, Operation *op, Type type, const Words &words, Value offset) {
    const int64_t bytes = sizeOf(type);
    const auto declared = op->getAttrOfType<IntegerAttr>("alignment");
    const int64_t alignment = declared ? declared.getInt() : bytes;
    WordAccess memory(b, words, offset);
    if (isa<LLVM::LoadOp>(op))
      return {memory.load(bytes, alignment)};
    if (isa<LLVM::StoreOp>(op)) {
      memory.store(asInteger(b, op->getOperand(0)), bytes, alignment);
      return {};
    }
    return {memory.update(b.getIntegerType(8 * bytes), updateOf(b, op),
                          [&] { return lockFor(b, words, offset); })};
  }

  Value lowerAccess(Builder &b, Operation *op) {
    const Type type = isa<LLVM::LoadOp>(op)                  ? op->getResult(0).getType()
                      : isa<LLVM::StoreOp, AccumulateOp>(op) ? op->getOperand(0).getType()
                                                             : op->getOperand(1).getType();
    const Value address = addressOf(op);
    const Value offset = b.createOrFold<arith::TruncIOp>(b.getI32Type(), address);
    SmallVector<unsigned> left = targets.lookup(op);
    if (!isa<LLVM::LoadOp>(op))
      llvm::erase_if(left, [&](unsigned origin) { return memories[origin].isReadOnly; });
    const SmallVector<Type, 1> types(!isa<LLVM::StoreOp>(op),
                                     b.getIntegerType(sizeOf(type) > 4 ? 64 : 32));
    const std::function<Values(ArrayRef<unsigned>)> choose = [&](ArrayRef<unsigned> some) {
      if (some.empty())
        return types.empty() ? Values() : Values{b.zero(types[0])};
      if (some.size() == 1)
        return access(b, op, type, memories[some[0]], offset);
      const size_t half = some.size() / 2;
      return Values(b.branch(
                         b.less(address, b.integer((int64_t{some[half]} + 1) << 32)), types,
                         [&] { return choose(some.take_front(half)); },
                         [&] { return choose(some.drop_front(half)); })
                        .getResults());
    };
    llvm::sort(left);
    const Values read = choose(left);
    return read.empty() ? Value() : fromInteger(b, read[0], type);
  }

  Value lowerCall(Builder &b, Operation *op) {
    using enum spirv::MemorySemantics;
    if (isCallTo(op, items::barrier)) {
      spirv::ControlBarrierOp::create(b, spirv::Scope::Workgroup, spirv::Scope::Workgroup,
                                      AcquireRelease | WorkgroupMemory | UniformMemory);
      return {};
    }
    return builtIn(b, isCallTo(op, items::itemNumber)    ? spirv::BuiltIn::LocalInvocationId
                      : isCallTo(op, items::groupNumber) ? spirv::BuiltIn::WorkgroupId
                                                         : spirv::BuiltIn::NumWorkgroups);
  }

  Value lowerExchange(Builder &b, LLVM::AtomicCmpXchgOp op) {
    const Value old = lowerAccess(b, op);
    const Value parts[] = {old, b.compare(arith::CmpIPredicate::eq, old, op.getCmp())};
    for (Operation *user : op->getUsers())
      user->getResult(0).replaceAllUsesWith(
          parts[cast<LLVM::ExtractValueOp>(user).getPosition()[0]]);
    return {};
  }

  /// Null if it has no result.
  Value lower(Builder &b, Operation *op) {
    if (auto exchange = dyn_cast<LLVM::AtomicCmpXchgOp>(op))
      return lowerExchange(b, exchange);
    if (addressOf(op))
      return lowerAccess(b, op);
    if (isa<LLVM::CallOp>(op))
      return lowerCall(b, op);
    const Type type = op->getResult(0).getType();
    if (isa<LLVM::ZeroOp>(op))
      return b.zero(type);
    const Value x = op->getOperand(0), y = op->getOperands().back();
    if (auto element = dyn_cast<LLVM::GEPOp>(op))
      return b.add(x, op->getNumOperands() > 1 ? y : b.integer(element.getRawConstantIndices()[0]));
    if (auto test = dyn_cast<LLVM::ICmpOp>(op))
      return b.compare(*arith::symbolizeCmpIPredicate(stringifyICmpPredicate(test.getPredicate())),
                       x, y);
    if (isa<LLVM::FMulAddOp>(op))
      return math::FmaOp::create(b, op->getOperands());
    return x.getType() == type ? x : fromInteger(b, asInteger(b, x), type);
  }

  func::FuncOp main;
  ModuleOp constants;
  spirv::ModuleOp shader;
  bool hasWideAtomics, hasBarrier;
  /// For each origin.
  SmallVector<Words, 0> memories;
  DenseMap<int64_t, Words> bindings;
  DenseMap<Operation *, SmallVector<unsigned>> targets;
  SmallVector<Operation *> dead;
};

} // namespace

void lowerMemory(func::FuncOp main, ModuleOp constants, spirv::ModuleOp shader,
                 bool hasWideAtomics) {
  Lowering(main, constants, shader, hasWideAtomics).run();
}

} // namespace cotan
