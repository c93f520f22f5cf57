// Makes optimised copies of the functions that requests reach.
#pragma once

#include "Frontend/LLVM/Callees.h"
#include "Frontend/LLVM/Models.h"
#include "Frontend/LLVM/OpenMP.h"
#include "Frontend/LLVM/Optimiser.h"
#include "Frontend/LLVM/Registrations.h"

namespace cotan {

/// The copies go through a short pipeline of their own, the same at every -O level, which keeps
/// loops and types intact. They live in the host module while this object does. A copy calls other
/// copies where it can, but any address that it takes is still that of the original.
class Preparer {
public:
  /// Regions that would come out worse than `tolerated` are launched and not dissolved.
  Preparer(llvm::Module &module, const Models &models,
           Dissolving tolerated = Dissolving::KeepsThreads);
  ~Preparer();
  Preparer(const Preparer &) = delete;
  Preparer &operator=(const Preparer &) = delete;

  /// The copy of `original`, or of what stands in for it. Null if it is to stay a plain call.
  llvm::Function *prepare(llvm::Function &original);

  /// The copy of a function that does nothing but call `target`, which need not have a body. It
  /// passes `constants` in place of its own arguments, where there are any.
  llvm::Function *prepareCallTo(llvm::Function &target,
                                ArrayRef<std::optional<int64_t>> constants = {});

  /// Another copy of `copy`, which the caller may change.
  llvm::Function *duplicate(llvm::Function &copy);

  bool isCopy(const llvm::Function *function) const {
    return states.contains(const_cast<llvm::Function *>(function));
  }
  bool isInactive(const llvm::GlobalValue &symbol) const {
    return registrations.isInactive(symbol);
  }
  /// For any function, from the point of view of its callers.
  Callee describe(const llvm::Function &function) const;
  /// Whether an exception can leave `copy`, other than for lack of memory.
  bool mayThrow(const llvm::Function &copy) const { return !quiet.contains(&copy); }
  /// Whether `copy` holds code that uses the elements of a cotan::Array.
  bool usesArrays(const llvm::Function &copy) const;

  llvm::Module &host() const { return module; }
  Optimiser &optimiser() { return passes; }

private:
  enum class State : uint8_t { InProgress, Prepared };

  /// What inlining has made of a copy. Sizes are in instructions.
  struct Growth {
    unsigned size = UINT_MAX;
    /// The size of each function whose code it holds, as written.
    llvm::SmallDenseMap<const llvm::Function *, unsigned> sources;
    /// The sum of those sizes, with each function counted as often as it was inlined.
    uint64_t written = 0;
    /// How many large functions it holds, one inside the other.
    unsigned largeDepth = 0;
    /// How many of its calls go to other copies.
    unsigned calls = 0;
    /// The functions with indirect calls that earlier rounds have inlined, and that this one has.
    llvm::SmallPtrSet<const llvm::Function *, 2> unfolded, unfolding;
    bool hasIndirectCalls = false;
  };

  llvm::Function *makeCopy(llvm::Function &original);
  void describeInactive(llvm::Function &original);
  llvm::Function *dissolve(llvm::Function &outlined);
  bool isThreadBound(const llvm::Instruction &instruction) const;
  bool normalise(llvm::Function &copy);
  bool isQuiet(const llvm::CallBase &call) const;
  void inlineDestructors(llvm::Function &copy);
  void separateColdCode(llvm::Function &copy);
  void cleanUp(llvm::Function &copy);
  void optimise(llvm::Function &copy);
  bool markRule(llvm::CallBase &call);
  bool resolveCall(llvm::CallBase &call, unsigned &callerSize);
  bool resolveCalls(llvm::Function &copy);
  bool shouldInline(const llvm::Function &caller, unsigned callerSize, llvm::Function &callee,
                    const llvm::Function &original) const;

  llvm::Module &module;
  const Models &models;
  Dissolving tolerated;
  Registrations registrations;
  Optimiser passes;
  /// Null for a function that cannot be prepared.
  DenseMap<const llvm::Function *, llvm::Function *> copies;
  llvm::MapVector<llvm::Function *, State> states;
  DenseMap<const llvm::Function *, Growth> growth;
  DenseMap<const llvm::Function *, Callee> opaque;
  DenseMap<const llvm::Function *, llvm::Function *> regions;
  DenseSet<const llvm::Function *> quiet, threadBound, settled;
  SmallVector<llvm::Function *> deadEnds;
};

} // namespace cotan
