// The attributes on the module of a tensor program.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace cotan::attr {

/// Floating-point operations keep their order, except inside one reduction or product.
constexpr llvm::StringLiteral strictFp = "cotan.strict_fp";
/// It is a part of another program, which wants its transpose. This many of the last arguments of
/// `main` are tangents, and its results are linear in them.
constexpr llvm::StringLiteral tangents = "cotan.tangents";
/// The most that a loop may keep in the workspace for its reverse.
constexpr llvm::StringLiteral tapeBytes = "cotan.tape_bytes";
/// Its kernels are to be timed.
constexpr llvm::StringLiteral profile = "cotan.profile";
/// The size of the memory that all its temporaries share.
constexpr llvm::StringLiteral workspaceBytes = "nest.workspace_bytes";

} // namespace cotan::attr
