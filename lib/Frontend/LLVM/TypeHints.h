// Keeps what is known of the types in memory from being lost in optimisation.
#pragma once

#include "Analysis/Layout.h"

#include "llvm/IR/Function.h"

namespace cotan {

/// Metadata on a call that copies or fills memory: one string, the text of a Layout. A front end
/// that knows the source's types attaches it; without it, types are inferred from accesses.
constexpr llvm::StringLiteral layoutMetadata = "cotan.layout";

std::optional<Layout> layoutHintOf(const llvm::Instruction &call);
void setLayoutHint(llvm::Instruction &call, const Layout &layout);
/// Fails for unions, whose LLVM type shows one member only, unless `firstMemberWillDo`.
std::optional<Layout> layoutOf(llvm::Type *type, const llvm::DataLayout &dataLayout,
                               bool firstMemberWillDo = false);

/// Tags the accesses to integer fields and variables, and turns short copies of known layout into
/// typed loads and stores. Expects unoptimised IR.
void applyTypeHints(llvm::Function &function);

/// What an access's type-based alias tag says.
struct AccessType {
  /// For PlaceAttr's `kind`.
  unsigned kind = 0;
  /// attr::integer, attr::f32, attr::f64, attr::untyped or empty.
  llvm::StringRef declared = {};

  static AccessType of(const llvm::Instruction &access);
  /// As the name of an alias tag, which is how it gets through MLIR's importer.
  void encode(llvm::Instruction &access) const;
  static AccessType decode(llvm::StringRef name);
};

} // namespace cotan
