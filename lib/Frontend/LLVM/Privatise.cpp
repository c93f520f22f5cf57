// A thread's private memory is allocated before its worksharing loop, so it looks shared between
// iterations. An array that only the loop uses moves into the loop. One that is set up before the
// loop and changed in it, as firstprivate allows, is copied for each iteration, as if each had a
// thread of its own. Anything else keeps the loop on one thread.
#include "Frontend/LLVM/OpenMP.h"

#include "Frontend/LLVM/Callees.h"
#include "Frontend/LLVM/TypeHints.h"

#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

namespace cotan {
namespace {

using llvm::AllocaInst, llvm::Instruction;

/// How the memory that an instruction allocates is used, relative to one loop.
struct Usage {
  bool inside = false, writtenInside = false, before = false, after = false;
  /// Its address goes where it cannot be followed, from outside the loop.
  bool escapesOutside = false;
  /// The pointers into it that are computed outside the loop.
  SmallVector<Instruction *> derived;

  Usage(Instruction &allocation, const llvm::Loop &loop) {
    SetVector<Instruction *> pointers;
    pointers.insert(&allocation);
    for (size_t i = 0; i < pointers.size(); ++i)
      for (llvm::Use &use : pointers[i]->uses()) {
        auto *user = cast<Instruction>(use.getUser());
        if (isa<llvm::GetElementPtrInst>(user) ||
            (loop.contains(user) && isa<llvm::PHINode, llvm::SelectInst>(user))) {
          if (pointers.insert(user) && !loop.contains(user))
            derived.push_back(user);
        } else if (!user->isLifetimeStartOrEnd() && !isa<llvm::ICmpInst>(user)) {
          note(use, *user, loop);
        }
      }
  }

private:
  void note(const llvm::Use &use, Instruction &user, const llvm::Loop &loop) {
    const bool reads =
        isa<llvm::LoadInst>(user) || (isa<llvm::MemTransferInst>(user) && use.getOperandNo() == 1);
    if (loop.contains(&user)) {
      inside = true;
      writtenInside |= !reads;
      return;
    }
    auto *call = dyn_cast<llvm::CallInst>(&user);
    const bool frees = call && call->getCalledFunction() &&
                       describeCallee(*call->getCalledFunction()).isDeallocator;
    escapesOutside |= !reads && !frees && !isa<llvm::MemIntrinsic>(user) &&
                      !(isa<llvm::StoreInst>(user) && use.getOperandNo() == 1);
    (isPotentiallyReachable(loop.getHeader(), user.getParent()) ? after : before) = true;
  }
};

/// Makes the loop use memory of its own in place of `original`, and returns that.
AllocaInst *giveOwnCopy(AllocaInst &original, const Usage &usage, const llvm::Loop &loop) {
  llvm::IRBuilder<> b(loop.getHeader(), loop.getHeader()->getFirstInsertionPt());
  DenseMap<llvm::Value *, Instruction *> copies;
  SmallVector<Instruction *> pointers{&original};
  pointers.append(usage.derived);
  for (Instruction *pointer : pointers) {
    if (isPotentiallyReachable(loop.getHeader(), pointer->getParent()))
      continue;
    copies[pointer] = b.Insert(pointer->clone());
    pointer->replaceUsesWithIf(copies[pointer], [&](llvm::Use &use) {
      auto *user = cast<Instruction>(use.getUser());
      return loop.contains(user) && !user->isLifetimeStartOrEnd();
    });
    if (pointer != &original)
      copies[pointer]->setOperand(0, copies.at(pointer->getOperand(0)));
  }
  return cast<AllocaInst>(copies.at(&original));
}

bool isScopedIn(const AllocaInst &variable, const llvm::Loop &loop) {
  return llvm::any_of(variable.users(), [&](const llvm::User *user) {
    return isa<llvm::LifetimeIntrinsic>(user) && loop.contains(cast<Instruction>(user));
  });
}

bool privatise(Instruction &allocation, const llvm::Loop &loop,
               const llvm::DominatorTree &dominators) {
  const Usage usage(allocation, loop);
  if (!usage.escapesOutside && !usage.writtenInside)
    return true;
  auto *variable = dyn_cast<AllocaInst>(&allocation);
  if (!variable || usage.escapesOutside || usage.after ||
      !llvm::all_of(
          usage.derived,
          [&](Instruction *pointer) { return dominators.dominates(pointer, loop.getHeader()); }) ||
      llvm::any_of(loop.getHeader()->phis(), [&](llvm::PHINode &phi) {
        return phi.getType()->isPointerTy() &&
               getUnderlyingObject(phi.getIncomingValueForBlock(loop.getLoopPredecessor())) ==
                   variable;
      }))
    return false;
  const bool isScoped = isScopedIn(*variable, loop);
  AllocaInst *copy = giveOwnCopy(*variable, usage, loop);
  // Markers inside the loop go with the copy, which may then sink further.
  for (llvm::User *user : llvm::make_early_inc_range(variable->users()))
    if (auto *marker = dyn_cast<llvm::LifetimeIntrinsic>(user); marker && loop.contains(marker))
      marker->replaceUsesOfWith(variable, copy);
  if (!usage.before || isScoped)
    return true;
  llvm::IRBuilder<> b(copy->getNextNode());
  const llvm::DataLayout &dataLayout = copy->getDataLayout();
  llvm::Value *bytes =
      b.CreateMul(b.CreateZExtOrTrunc(copy->getArraySize(), b.getInt64Ty()),
                  b.getInt64(dataLayout.getTypeAllocSize(copy->getAllocatedType())));
  b.CreateMemCpy(copy, copy->getAlign(), variable, variable->getAlign(), bytes);
  return true;
}

enum class Verdict : uint8_t { Harmless, OneThread, Unsupported };

/// What an instruction outside the worksharing loops means for `loop`.
Verdict judge(Instruction &instruction, const llvm::Loop &loop,
              const llvm::DominatorTree &dominators) {
  const auto verdict = [](bool harmless) {
    return harmless ? Verdict::Harmless : Verdict::OneThread;
  };
  if (isa<AllocaInst>(instruction))
    return verdict(privatise(instruction, loop, dominators));
  auto *call = dyn_cast<llvm::CallInst>(&instruction);
  if (!call)
    return Verdict::Harmless;
  if (auto *intrinsic = dyn_cast<llvm::IntrinsicInst>(call))
    return verdict(intrinsic->getIntrinsicID() != llvm::Intrinsic::threadlocal_address);
  if (call->onlyReadsMemory() || call->getCalledOperand()->getName().ends_with(".cold"))
    return Verdict::Harmless;
  const Callee callee =
      call->getCalledFunction() ? describeCallee(*call->getCalledFunction()) : Callee();
  if (callee.library == Library::Allocate)
    return verdict(privatise(instruction, loop, dominators));
  if (callee.library == Library::ThreadBound &&
      call->getCalledOperand()->getName().starts_with("omp_get"))
    return Verdict::Unsupported;
  return verdict(callee.isRecognised());
}

} // namespace

bool privatise(llvm::Function &region) {
  const llvm::DominatorTree dominators(region);
  const llvm::LoopInfo loops(dominators);
  const auto shared = llvm::filter_to_vector(loops.getLoopsInPreorder(), [](llvm::Loop *loop) {
    return (getIntLoopAttribute(loop, marker::flags) & marker::Threads) != 0;
  });
  const auto outside = llvm::filter_to_vector(
      llvm::make_pointer_range(instructions(region)), [&](Instruction *instruction) {
        return llvm::none_of(shared, [&](llvm::Loop *loop) { return loop->contains(instruction); });
      });
  for (llvm::Loop *loop : shared) {
    // A loop of a nested region has been through this already.
    if (llvm::any_of(shared,
                     [&](llvm::Loop *other) { return other != loop && other->contains(loop); }))
      continue;
    for (Instruction *instruction : outside) {
      const Verdict verdict =
          loop->getLoopPredecessor() ? judge(*instruction, *loop, dominators) : Verdict::OneThread;
      if (verdict == Verdict::Unsupported)
        return false;
      if (verdict == Verdict::OneThread)
        addStringMetadataToLoop(loop, marker::flags.data(),
                                getIntLoopAttribute(loop, marker::flags) |
                                    marker::SharesPrivateMemory);
    }
  }
  return true;
}

} // namespace cotan
