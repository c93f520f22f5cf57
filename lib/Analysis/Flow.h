// How bytes get from one value to another unchanged.
#pragma once

#include "Dialect/Cotan.h"

namespace cotan {

/// `bytes` bytes of a result, from `to` on, are those of `source` from `from` on.
struct Move {
  Value source;
  int64_t from, to, bytes;
  /// These bytes are changed on the way, so they must not be part of an active float.
  bool isAltered = false;
};

/// For a cast, shift, mask, insertion or extraction that moves some bytes whole: all that its
/// result takes from its operands.
std::optional<SmallVector<Move, 2>> movesOf(Operation *op);

/// Calls `visit(from, to)` for each whole value that a select, branch, loop or call passes on. A
/// loop's arguments and results flow to each other, so that facts about them agree.
void forEachFlow(Operation *op, SymbolTable &symbols, function_ref<void(Value, Value)> visit);

/// What `function` returns.
OperandRange returnedBy(func::FuncOp function);

/// Calls `visit(offset, type)` for each scalar in a value of `type`.
void forEachScalar(Type type, function_ref<void(int64_t, Type)> visit, int64_t offset = 0);

} // namespace cotan
