// One request for a derivative, whichever way the source spells it.
#pragma once

#include "llvm/IR/IRBuilder.h"

namespace cotan {

/// The glue of a request is two functions. `root` returns nothing, takes all active data by
/// pointer, and calls the user's function; it is what gets differentiated. `wrapper` takes the
/// place of the entry point, and passes its arguments to the derivative of `root`.
struct Request {
  enum Mode : uint8_t {
    Forward,
    Reverse,
    /// The derivative runs the forward sweep only, and returns a pullback; see Shell.h.
    Split,
    /// The second half of a split request, which needs no derivative of its own.
    Pullback,
  };

  /// One parameter of `root`, with what `wrapper` gives it.
  struct Parameter {
    std::string name;
    llvm::Value *primal;
    /// One per lane, or none for a constant.
    llvm::SmallVector<llvm::Value *, 1> shadows = {};
    bool isUnneeded = false;
    /// The memory is the request's own, so nothing else points to it.
    bool isPrivate = false;
    /// Its shadows may equal it, which means that it is constant.
    bool mayBeConstant = false;

    bool isDup() const { return !shadows.empty(); }
  };

  llvm::CallBase *call;
  Mode mode;
  /// What the derivative is to be called.
  std::string name;
  bool optimise;
  bool isLenient = false, hasStrongZero = false;
  unsigned width = 1;
  llvm::SmallVector<Parameter, 0> parameters = {};
  llvm::Function *root = nullptr, *wrapper = nullptr;

  /// Creates `wrapper`, with the signature of `call`, and returns its empty block.
  llvm::BasicBlock *createWrapper();
  /// Creates `root` from `parameters`, with attributes that describe the request, and returns its
  /// empty block.
  llvm::BasicBlock *createRoot();
  /// Declares the derivative, and calls it.
  llvm::Value *callDerivative(llvm::IRBuilder<> &b) const;
};

/// Attributes of a root, beside those that Dialect/Cotan.h lists for the function to differentiate.
namespace rootAttr {
/// Where the user wrote the request, as "file:line:column".
constexpr llvm::StringLiteral place = "cotan.place";
constexpr llvm::StringLiteral optimise = "cotan.optimise";
} // namespace rootAttr

bool isEntryPoint(const llvm::Function &function);

/// The root of a derivative that a request has declared; null for any other function.
llvm::Function *rootOf(const llvm::Function &derivative);

/// Whether -cotan-keep-loops was given to the file that made the request, or is given now.
bool keepsLoops(const llvm::Function &root);

/// Gives `function` the target and the instrumentation of `model`.
void compileLike(llvm::Function &function, const llvm::Function &model);

/// What `value` is, looking through variables that are assigned once.
llvm::Value *resolve(llvm::Value *value);

/// Inlines the functions that hold such calls into their callers, until the calls are in no
/// wrapper.
void inlineWrappers(llvm::function_ref<llvm::SmallVector<llvm::CallBase *>()> findCalls,
                    llvm::function_ref<bool(llvm::CallBase &)> isInWrapper);

/// Complete `request` from its call, or report why they cannot.
bool parseEnzymeRequest(Request &request);
bool parseHeaderRequest(Request &request);

} // namespace cotan
