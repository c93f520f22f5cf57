// The attributes of StableHLO's ops, by name.
#pragma once

#include "mlir/IR/Operation.h"

namespace cotan {

using namespace mlir;

/// An attribute that lists integers or booleans; `count` copies of `otherwise` if it is absent.
SmallVector<int64_t> integersOf(Operation *op, StringRef name, size_t count = 0,
                                int64_t otherwise = 0);
int64_t integerOf(Operation *op, StringRef name, int64_t otherwise = 0);
/// The case of an enum attribute, as it is spelt; empty if it is absent.
std::string caseOf(Operation *op, StringRef name);
/// An option of a custom call that is a character or a small number; 0 if it is absent.
int64_t optionOf(Operation *op, StringRef name);

} // namespace cotan
