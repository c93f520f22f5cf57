// Writes out the intrinsics that shaders lack.
#include "Frontend/Kernels/Flatten.h"

#include "llvm/CodeGen/IntrinsicLowering.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

namespace cotan {
namespace {

using llvm::Instruction;
using IR = llvm::Value *;
namespace id = llvm::Intrinsic;

/// A sum, product, quotient or root of halves is the same if it is taken in floats and rounded.
void widenHalves(Instruction &instruction) {
  auto *intrinsic = dyn_cast<llvm::IntrinsicInst>(&instruction);
  if (!(intrinsic || isa<llvm::BinaryOperator, llvm::UnaryOperator, llvm::FCmpInst,
                         llvm::FPToSIInst, llvm::FPToUIInst>(instruction)) ||
      instruction.getNumOperands() == 0 || !instruction.getOperand(0)->getType()->isHalfTy())
    return;
  if (intrinsic && intrinsic->getIntrinsicID() == id::is_fpclass)
    return;
  llvm::IRBuilder<> b(&instruction);
  SmallVector<IR> operands;
  for (const IR operand : intrinsic ? intrinsic->args() : instruction.operands())
    operands.push_back(operand->getType()->isHalfTy() ? b.CreateFPExt(operand, b.getFloatTy())
                                                      : operand);
  llvm::Type *type = instruction.getType()->isHalfTy() ? b.getFloatTy() : instruction.getType();
  IR wide = nullptr;
  if (intrinsic) {
    wide = b.CreateIntrinsic(type, intrinsic->getIntrinsicID(), operands);
  } else {
    Instruction *copy = b.Insert(instruction.clone());
    for (const auto [index, operand] : llvm::enumerate(operands))
      copy->setOperand(index, operand);
    copy->mutateType(type);
    wide = copy;
  }
  instruction.replaceAllUsesWith(
      type == instruction.getType() ? wide : b.CreateFPTrunc(wide, instruction.getType()));
  instruction.eraseFromParent();
}

/// A loop over the widest pieces that the alignments allow.
void expandBulk(llvm::MemIntrinsic &bulk) {
  auto *transfer = dyn_cast<llvm::MemTransferInst>(&bulk);
  const auto *known = dyn_cast<llvm::ConstantInt>(bulk.getLength());
  uint64_t piece = llvm::MinAlign(known ? llvm::MinAlign(known->getZExtValue(), 4) : 1,
                                  bulk.getDestAlign().valueOrOne().value());
  if (transfer)
    piece = llvm::MinAlign(piece, transfer->getSourceAlign().valueOrOne().value());
  llvm::IRBuilder<> b(&bulk);
  llvm::Type *type = b.getIntNTy(8 * piece);
  const IR count = b.CreateUDiv(b.CreateZExt(bulk.getLength(), b.getInt64Ty()), b.getInt64(piece));
  Instruction *guarded = SplitBlockAndInsertIfThen(b.CreateIsNotNull(count), &bulk, false);
  auto [body, index] = SplitBlockAndInsertSimpleForLoop(count, guarded->getIterator());
  b.SetInsertPoint(body);
  if (isa<llvm::MemMoveInst>(bulk))
    index = b.CreateSelect(b.CreateICmpULT(bulk.getRawDest(), transfer->getRawSource()), index,
                           b.CreateSub(b.CreateSub(count, b.getInt64(1)), index));
  const IR value = transfer ? b.CreateLoad(type, b.CreateGEP(type, transfer->getRawSource(), index))
                            : b.CreateMul(b.CreateZExt(bulk.getArgOperand(1), type),
                                          b.getInt(APInt::getSplat(8 * piece, APInt(8, 1))));
  b.CreateStore(value, b.CreateGEP(type, bulk.getRawDest(), index));
  bulk.eraseFromParent();
}

IR testClass(llvm::IRBuilder<> &b, IR x, unsigned classes) {
  const llvm::fltSemantics &format = x->getType()->getFltSemantics();
  const IR bits = b.CreateBitCast(x, b.getIntNTy(x->getType()->getPrimitiveSizeInBits()));
  const APInt infinity = APFloat::getInf(format).bitcastToAPInt(),
              normal = APFloat::getSmallestNormalized(format).bitcastToAPInt(),
              quiet = APFloat::getQNaN(format).bitcastToAPInt(),
              zero = APInt::getZero(normal.getBitWidth()),
              sign = APInt::getSignMask(normal.getBitWidth());
  // Each class with the first bits that are no longer in it.
  const std::pair<unsigned, APInt> ends[] = {
      {llvm::fcZero, zero + 1},    {llvm::fcSubnormal, normal}, {llvm::fcNormal, infinity},
      {llvm::fcInf, infinity + 1}, {llvm::fcSNan, quiet},       {llvm::fcQNan, sign}};
  IR result = b.getFalse();
  APInt begin = zero;
  for (const auto &[kind, end] : ends) {
    for (const bool isNegative : {false, true})
      if (classes & kind & (llvm::fcNan | (isNegative ? llvm::fcNegative : llvm::fcPositive)))
        result = b.CreateOr(
            result, b.CreateICmpULT(b.CreateSub(bits, b.getInt(isNegative ? begin | sign : begin)),
                                    b.getInt(end - begin)));
    begin = end;
  }
  return result;
}

IR shiftPair(llvm::IRBuilder<> &b, IR high, IR low, IR by, bool isLeft) {
  const uint64_t bits = high->getType()->getIntegerBitWidth();
  const IR count = b.CreateURem(by, b.getIntN(bits, bits));
  const IR rest = b.CreateSub(b.getIntN(bits, bits - 1), count);
  return isLeft ? b.CreateOr(b.CreateShl(high, count), b.CreateLShr(b.CreateLShr(low, 1), rest))
                : b.CreateOr(b.CreateShl(b.CreateShl(high, 1), rest), b.CreateLShr(low, count));
}

IR saturate(llvm::IRBuilder<> &b, llvm::SaturatingInst &call) {
  const IR x = call.getLHS(), y = call.getRHS(), plain = b.CreateBinOp(call.getBinaryOp(), x, y);
  const bool adds = call.getBinaryOp() == Instruction::Add;
  const unsigned bits = x->getType()->getIntegerBitWidth();
  if (!call.isSigned())
    return adds ? b.CreateSelect(b.CreateICmpULT(plain, x), b.getInt(APInt::getMaxValue(bits)),
                                 plain)
                : b.CreateSelect(b.CreateICmpULT(x, y), b.getIntN(bits, 0), plain);
  const IR wraps =
      b.CreateIsNeg(b.CreateAnd(b.CreateXor(x, plain), b.CreateXor(y, adds ? plain : x)));
  return b.CreateSelect(
      wraps, b.CreateXor(b.CreateAShr(x, bits - 1), APInt::getSignedMaxValue(bits)), plain);
}

/// Null if it stays.
IR expand(llvm::IntrinsicInst &call) {
  llvm::IRBuilder<> b(&call);
  const auto operand = [&](unsigned index) { return call.getArgOperand(index); };
  if (auto *sum = dyn_cast<llvm::SaturatingInst>(&call))
    return saturate(b, *sum);
  if (auto *order = dyn_cast<llvm::CmpIntrinsic>(&call)) {
    const auto isSo = [&](llvm::CmpInst::Predicate predicate) {
      return b.CreateZExt(b.CreateICmp(predicate, operand(0), operand(1)), call.getType());
    };
    return b.CreateSub(isSo(order->getGTPredicate()), isSo(order->getLTPredicate()));
  }
  switch (call.getIntrinsicID()) {
  case id::is_fpclass:
    return testClass(b, operand(0), cast<llvm::ConstantInt>(operand(1))->getZExtValue());
  case id::fshl:
  case id::fshr:
    return shiftPair(b, operand(0), operand(1), operand(2), call.getIntrinsicID() == id::fshl);
  case id::powi:
    return b.CreateBinaryIntrinsic(id::pow, operand(0), b.CreateSIToFP(operand(1), call.getType()));
  default:
    return nullptr;
  }
}

} // namespace

void expandIntrinsics(llvm::Function &function) {
  const auto all = [&] {
    return llvm::to_vector(llvm::make_pointer_range(instructions(function)));
  };
  for (Instruction *instruction : all())
    widenHalves(*instruction);
  for (Instruction *instruction : all()) {
    auto *call = dyn_cast<llvm::IntrinsicInst>(instruction);
    if (!call)
      continue;
    if (auto *bulk = dyn_cast<llvm::MemIntrinsic>(call)) {
      expandBulk(*bulk);
    } else if (llvm::is_contained({id::bswap, id::ctlz, id::ctpop, id::cttz},
                                  call->getIntrinsicID())) {
      llvm::IntrinsicLowering(function.getDataLayout()).LowerIntrinsicCall(call);
    } else if (const IR value = expand(*call)) {
      call->replaceAllUsesWith(value);
      call->eraseFromParent();
    }
  }
}

} // namespace cotan
