// One request for a derivative, whichever way the source spells it.
#pragma once

#include "llvm/IR/IRBuilder.h"

namespace cotan {

/// The glue of a request is two functions. `root` returns nothing, takes all active data by
/// pointer, and calls the user's function; it is what gets differentiated. `wrapper` takes the
/// place of the entry point, and passes its arguments to the derivative of `root`.
struct Request {
  /// One parameter of `root`, with what `wrapper` gives it.
  struct Parameter {
    std::string name;
    llvm::Value *primal;
    /// One per lane, or none for a constant.
    llvm::SmallVector<llvm::Value *, 1> shadows = {};
    bool isUnneeded = false;
    /// The memory is the request's own, so nothing else points to it.
    bool isPrivate = false;

    bool isDup() const { return !shadows.empty(); }
  };

  llvm::CallBase *call;
  bool isReverse;
  bool isLenient = false;
  unsigned width = 1;
  llvm::SmallVector<Parameter, 0> parameters = {};
  llvm::Function *root = nullptr, *wrapper = nullptr;
  /// Where in `wrapper` the derivative is to be called.
  llvm::Instruction *position = nullptr;

  /// Creates `wrapper`, with the signature of `call`, and returns its empty block.
  llvm::BasicBlock *createWrapper();
  /// Creates `root` from `parameters`, and returns its empty block.
  llvm::BasicBlock *createRoot();
  void answerWith(llvm::Function &derivative, bool usesRuntime);
};

bool isEntryPoint(const llvm::Function &function);

/// Reports those that are malformed, and returns the rest.
llvm::SmallVector<Request, 0> findRequests(llvm::Module &module);

/// What `value` is, looking through variables that are assigned once.
llvm::Value *resolve(llvm::Value *value);

/// Complete `request` from its call, or report why they cannot.
bool parseEnzymeRequest(Request &request);
bool parseHeaderRequest(Request &request);

} // namespace cotan
