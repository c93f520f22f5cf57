#include "Target/SPIRV/Words.h"

namespace cotan {

using spirv::MemorySemantics, spirv::Scope;

static constexpr StringLiteral compareExchange = "spirv.AtomicCompareExchange";

Value WordAccess::pointer(int64_t further, bool isWide) {
  const Value index =
      b.createOrFold<arith::ShRUIOp>(b.add(offset, number(further)), number(isWide ? 3 : 2));
  if (words.variable)
    return spirv::AccessChainOp::create(b, words.variable, index);
  const Value whole = spirv::AddressOfOp::create(b, isWide ? words.wide : words.global);
  if (!isa<spirv::StructType>(cast<spirv::PointerType>(whole.getType()).getPointeeType()))
    return spirv::AccessChainOp::create(b, whole, index);
  const Value member = spirv::ConstantOp::getZero(b.getI32Type(), b.getLoc(), b);
  return spirv::AccessChainOp::create(b, whole, ValueRange{member, index});
}

Value WordAccess::bitInWord(int64_t further) {
  return b.mul(b.createOrFold<arith::AndIOp>(b.add(offset, number(further)), number(3)), number(8));
}

static int64_t pieceOf(int64_t bytes, int64_t alignment) {
  return llvm::MinAlign(llvm::MinAlign(bytes, alignment), 4);
}

Value WordAccess::load(int64_t bytes, int64_t alignment) {
  const int64_t piece = pieceOf(bytes, alignment);
  const Type type = b.getIntegerType(bytes > 4 ? 64 : 32);
  Value whole = b.zero(type);
  for (int64_t at = 0; at < bytes; at += piece) {
    Value part = spirv::LoadOp::create(b, pointer(at));
    if (piece < 4)
      part = arith::AndIOp::create(b, b.createOrFold<arith::ShRUIOp>(part, bitInWord(at)),
                                   number((1 << 8 * piece) - 1));
    if (bytes > 4)
      part = arith::ExtUIOp::create(b, type, part);
    whole = b.createOrFold<arith::OrIOp>(
        b.createOrFold<arith::ShLIOp>(part, b.integer(8 * at, type)), whole);
  }
  return whole;
}

void WordAccess::store(Value integer, int64_t bytes, int64_t alignment) {
  const int64_t piece = pieceOf(bytes, alignment);
  for (int64_t at = 0; at < bytes; at += piece) {
    Value part = b.createOrFold<arith::ShRUIOp>(integer, b.integer(8 * at, integer.getType()));
    if (bytes > 4)
      part = b.createOrFold<arith::TruncIOp>(b.getI32Type(), part);
    storePiece(part, at, piece);
  }
}

/// Other items may store to the rest of the word at the same time.
void WordAccess::storePiece(Value piece, int64_t further, int64_t bytes) {
  const Value address = pointer(further);
  if (bytes == 4) {
    spirv::StoreOp::create(b, address, piece);
    return;
  }
  const Value mask = number((1 << 8 * bytes) - 1), bit = bitInWord(further);
  const Value kept = arith::XOrIOp::create(b, arith::ShLIOp::create(b, mask, bit), number(-1));
  const Value placed = arith::ShLIOp::create(b, arith::AndIOp::create(b, piece, mask), bit);
  if (words.variable) {
    const Value rest = arith::AndIOp::create(b, spirv::LoadOp::create(b, address), kept);
    spirv::StoreOp::create(b, address, arith::OrIOp::create(b, rest, placed));
    return;
  }
  atomic("spirv.AtomicAnd", address, kept);
  atomic("spirv.AtomicOr", address, placed);
}

Value WordAccess::atomic(StringRef name, Value address, ValueRange operands) {
  const auto type = cast<spirv::PointerType>(address.getType());
  OperationState state(b.getLoc(), name, address, type.getPointeeType());
  state.addOperands(operands);
  const bool isLocal = type.getStorageClass() == spirv::StorageClass::Workgroup;
  state.addAttribute("memory_scope",
                     b.getAttr<spirv::ScopeAttr>(isLocal ? Scope::Workgroup : Scope::Device));
  const auto relaxed = b.getAttr<spirv::MemorySemanticsAttr>(MemorySemantics::None);
  if (name == compareExchange) {
    state.addAttribute("equal_semantics", relaxed);
    state.addAttribute("unequal_semantics", relaxed);
  } else {
    state.addAttribute("semantics", relaxed);
  }
  return b.OpBuilder::create(state)->getResult(0);
}

/// The lock is the lowest bit of its word. It is given back inside the branch that took it, so the
/// lanes of a vector never wait for one that cannot go on. The other bits get what the stores have
/// replaced, which makes the release wait for those. A fence would too, but Mesa 22 takes it for a
/// barrier.
Value WordAccess::updateUnderLock(const Update &update, Value lock) {
  const Type wide = b.getI64Type();
  const auto change = [&] {
    const auto half = [&](int64_t at) -> Value {
      return arith::ExtUIOp::create(b, wide, atomic("spirv.AtomicOr", pointer(at), number(0)));
    };
    const Value low = half(0);
    const Value old =
        arith::OrIOp::create(b, arith::ShLIOp::create(b, half(4), b.integer(32)), low);
    const Value fresh = update.compute(old);
    Value replaced = number(0);
    for (const int64_t at : {0, 4}) {
      const Value part = arith::TruncIOp::create(
          b, b.getI32Type(), b.createOrFold<arith::ShRUIOp>(fresh, b.integer(8 * at)));
      replaced = b.add(replaced, atomic("spirv.AtomicExchange", pointer(at), part));
    }
    atomic("spirv.AtomicExchange", lock, b.mul(replaced, number(2)));
    return Values{old};
  };
  const auto attempt = [&](ValueRange) {
    const Value seen = atomic("spirv.AtomicOr", lock, number(1));
    const Value isHeld = b.differ(arith::AndIOp::create(b, seen, number(1)), number(0));
    return Values{isHeld, b.when(b.negate(isHeld), wide, change)[0]};
  };
  return b.repeat(b.zero(wide), attempt).getResult(0);
}

Value WordAccess::update(Type type, const Update &update, function_ref<Value()> lock) {
  const int64_t bytes = sizeOf(type);
  if (words.variable) {
    const Value old = load(bytes, bytes);
    store(update.compute(old), bytes, bytes);
    return old;
  }
  if (bytes == 8 && !words.wide)
    return updateUnderLock(update, lock());
  const Value address = pointer(0, bytes == 8);
  if (!update.native.empty())
    return atomic(update.native, address, update.operands);
  const auto attempt = [&](ValueRange guess) {
    const Value seen = atomic(compareExchange, address, {update.compute(guess[0]), guess[0]});
    return Values{b.differ(seen, guess[0]), seen};
  };
  return b.repeat(Value(spirv::LoadOp::create(b, address)), attempt).getResult(0);
}

} // namespace cotan
