// Brings the operands of an op to one dtype and one shape.
#pragma once

#include "Tracing/Trace.h"

#include <cotan/tensor/ops.hpp>

namespace cotan::tracing {

using Operands = std::vector<TensorOrNumber>;

/// The dtype in which they meet, which is at least of kind `least`.
dtype promote(const Operands &operands, Kind least = Kind::Bool);
Tensor convert(const TensorOrNumber &x, dtype type);
/// Each of them in the dtype in which they meet.
Tensors promoted(const Operands &operands, Kind least = Kind::Bool);
inline Tensor floating(const Tensor &x) { return promoted({x}, Kind::Float)[0]; }

/// Nothing if the shapes do not broadcast.
std::optional<Shape> broadcastShapes(const Shape &a, const Shape &b);
Tensors broadcasted(Tensors operands);
/// `x` in the shape and dtype of `type`, for a place that is to hold it.
Tensor fitted(const TensorOrNumber &x, const Type &type);

/// `what` names the operand, for messages.
void requireIntegers(const Tensor &x, const std::string &what);
Tensor integerScalar(const TensorOrNumber &x, const std::string &what);
/// The narrower of int32 and int64 that holds `count`.
dtype indexTypeFor(int64_t count);

/// A region that combines two scalars by the op `name`, for a reduction.
std::string combiner(const std::string &name, dtype type);
/// What the op "maximum" or "minimum" leaves unchanged.
long double extreme(const std::string &name, dtype type);

} // namespace cotan::tracing
