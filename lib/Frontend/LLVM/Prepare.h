// Makes optimised copies of the functions that requests reach.
#pragma once

#include "Frontend/LLVM/Callees.h"
#include "Frontend/LLVM/Optimiser.h"

namespace cotan {

/// The copies go through a short pipeline of their own, the same at every -O level, which keeps
/// loops and types intact. They live in the host module while this object does. A copy calls other
/// copies where it can, but any address that it takes is still that of the original.
class Preparer {
public:
  explicit Preparer(llvm::Module &module);
  ~Preparer();
  Preparer(const Preparer &) = delete;
  Preparer &operator=(const Preparer &) = delete;

  /// The copy of the root of a request, with indirect calls made direct in all that it reaches.
  llvm::Function *prepareRequest(llvm::Function &root);

  bool isCopy(llvm::Function *function) const { return states.contains(function); }
  /// `function` and the copies that it calls, directly or not.
  SetVector<llvm::Function *> reachableFrom(llvm::Function &function) const;
  /// For a function that is not a copy.
  Callee describe(const llvm::Function &function) const;
  Optimiser &optimiser() { return passes; }

private:
  enum class State : uint8_t { InProgress, Prepared };

  llvm::Function *prepare(llvm::Function &original, bool isRoot = false);
  bool normalise(llvm::Function &copy);
  void optimise(llvm::Function &copy, bool isRoot = false);
  llvm::Function *redirect(llvm::CallInst &call);
  bool resolveCalls(llvm::Function &copy, bool isRoot);
  bool shouldInline(const llvm::Function &caller, llvm::Function &callee,
                    const llvm::Function &original) const;
  bool promoteIndirectCalls(llvm::Function &copy);

  llvm::Module &module;
  Optimiser passes;
  /// Null for a function that cannot be prepared.
  DenseMap<const llvm::Function *, llvm::Function *> copies;
  llvm::MapVector<llvm::Function *, State> states;
  DenseMap<const llvm::Function *, Callee> opaque;
  SmallVector<llvm::Function *> deadEnds, addressTaken;
};

} // namespace cotan
