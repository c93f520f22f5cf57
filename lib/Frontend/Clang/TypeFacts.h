// What the source's types say about the memory that is copied or filled, which LLVM IR forgets.
#pragma once

#include "Analysis/Layout.h"

#include "llvm/ADT/StringMap.h"

#include <map>

namespace clang {
class ASTContext;
} // namespace clang
namespace llvm {
class Module;
} // namespace llvm

namespace cotan {

class TypeFacts {
public:
  void collect(clang::ASTContext &context);
  /// Attaches the facts to the calls of an unoptimised module, as Frontend/LLVM/TypeHints.h says.
  void attach(llvm::Module &module) const;

  /// In both maps, an empty layout means that the source does not say, or says two things.
  struct OfFunction {
    /// Calls to memcpy and its kin, by line and column.
    std::map<std::pair<unsigned, unsigned>, std::optional<Layout>> calls;
    /// The structs and arrays that the function mentions, by size: what Clang may copy unasked.
    std::map<int64_t, std::optional<Layout>> aggregates;
  };

private:
  /// By mangled name.
  llvm::StringMap<OfFunction> functions;
};

} // namespace cotan
