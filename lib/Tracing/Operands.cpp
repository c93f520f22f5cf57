#include "Tracing/Operands.h"

#include <algorithm>
#include <cmath>

namespace cotan::tracing {
namespace {

dtype meet(dtype a, dtype b) {
  if (a == b || kindOf(a) != kindOf(b))
    return std::max(a, b);
  if (kindOf(a) == Kind::Float)
    return std::max({a, b, dtype::float32});
  if (isUnsigned(a) == isUnsigned(b))
    return std::max(a, b);
  const auto [withSign, without] = std::minmax(a, b);
  for (const dtype wide : {dtype::int16, dtype::int32, dtype::int64})
    if (bytesOf(wide) > bytesOf(without))
      return std::max(wide, withSign);
  fail("no integer holds both " + nameOf(a) + " and " + nameOf(b), "convert one with astype");
}

} // namespace

dtype promote(const Operands &operands, Kind least) {
  dtype type = dtype::boolean;
  for (const TensorOrNumber &x : operands)
    if (Access::numberOf(x))
      least = std::max(least, kindOf(Access::dtypeOf(x)));
    else
      type = meet(type, Access::dtypeOf(x));
  if (kindOf(type) >= least)
    return type;
  return least == Kind::Integer ? dtype::int32
         : bytesOf(type) == 8   ? dtype::float64
                                : dtype::float32;
}

Tensor convert(const TensorOrNumber &x, dtype type) {
  if (const std::optional<long double> number = Access::numberOf(x)) {
    Node node{.type = {type, {}}, .elements = allocate({type, {}}), .isNumber = true};
    store(*number, type, node.elements.get());
    return Access::wrap(std::move(node));
  }
  const Tensor &tensor = Access::tensorOf(x);
  return tensor.dtype() == type ? tensor : emit("convert", {tensor}, {type, tensor.shape()});
}

Tensors promoted(const Operands &operands, Kind least) {
  const dtype type = promote(operands, least);
  Tensors converted;
  for (const TensorOrNumber &x : operands)
    converted.push_back(convert(x, type));
  return converted;
}

std::optional<Shape> broadcastShapes(const Shape &a, const Shape &b) {
  if (a.size() < b.size())
    return broadcastShapes(b, a);
  Shape shape = a;
  for (size_t i = 0; i < b.size(); ++i) {
    int64_t &extent = shape[a.size() - b.size() + i];
    if (extent == 1)
      extent = b[i];
    else if (b[i] != 1 && b[i] != extent)
      return std::nullopt;
  }
  return shape;
}

Tensors broadcasted(Tensors operands) {
  Shape shape;
  for (const Tensor &x : operands) {
    for (const Tensor &earlier : std::span<const Tensor>(operands.data(), &x))
      if (!broadcastShapes(earlier.shape(), x.shape()))
        fail("the shapes " + str(earlier.shape()) + " and " + str(x.shape()) + " do not broadcast",
             "from the last axis back, extents must be equal or 1; expand_dims adds an axis of 1");
    shape = *broadcastShapes(shape, x.shape());
  }
  for (Tensor &x : operands)
    x = broadcast_to(x, shape);
  return operands;
}

Tensor fitted(const TensorOrNumber &x, const Type &type) {
  if (kindOf(Access::dtypeOf(x)) > kindOf(type.element))
    fail("values of " + nameOf(Access::dtypeOf(x)) + " do not fit in " + type.str(),
         "convert one of them with astype");
  return broadcast_to(convert(x, type.element), type.shape);
}

void requireIntegers(const Tensor &x, const std::string &what) {
  if (kindOf(x) != Kind::Integer)
    fail(what + " must be of integers, but is " + str(x),
         kindOf(x) == Kind::Bool ? "a mask would give a shape that depends on values; use where"
                                 : "convert it with astype");
}

dtype indexTypeFor(int64_t count) {
  return count >= INT32_MIN && count <= INT32_MAX ? dtype::int32 : dtype::int64;
}

Tensor integerScalar(const TensorOrNumber &x, const std::string &what) {
  dtype type = Access::dtypeOf(x);
  if (type == dtype::int32 && std::abs(Access::numberOf(x).value_or(0)) > INT32_MAX)
    type = dtype::int64;
  Tensor scalar = convert(x, type);
  if (kindOf(scalar) != Kind::Integer || scalar.rank() != 0)
    fail(what + " must be an integer scalar, but is " + str(scalar),
         "give an integer, or a tensor of one with the shape []");
  return scalar;
}

std::string combiner(const std::string &name, dtype type) {
  Region region;
  const Type scalar{type, {}};
  return region.close({emit(name, region.arguments({scalar, scalar}), scalar)});
}

long double extreme(const std::string &name, dtype type) {
  const bool wantsLowest = name == "maximum";
  if (kindOf(type) == Kind::Float)
    return wantsLowest ? -INFINITY : INFINITY;
  const long double values = type == dtype::boolean ? 2 : std::ldexp(1.0L, 8 * bytesOf(type));
  const long double lowest = type == dtype::boolean || isUnsigned(type) ? 0 : -values / 2;
  return wantsLowest ? lowest : lowest + (values - 1);
}

} // namespace cotan::tracing
