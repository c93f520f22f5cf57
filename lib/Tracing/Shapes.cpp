// Ops that rearrange elements.
#include "Tracing/Operands.h"

#include <algorithm>

namespace cotan::inline tensor_v1 {

using namespace tracing;

static void requireParts(const Tensors &parts) {
  if (parts.empty())
    fail("the list of tensors is empty", "give at least one");
}

Tensor reshape(const Tensor &x, Shape shape) {
  Op op("reshape");
  Type type{x.dtype(), shape};
  if (std::ranges::count(shape, -1) == 1) {
    int64_t &open = *std::ranges::find(type.shape, -1);
    open = 1;
    open = x.size() / std::max<int64_t>(type.count(), 1);
  }
  if (type.count() != x.size())
    fail("the " + str(x.size()) + " elements of " + str(x) + " do not fill the shape " + str(shape),
         "keep the product of the extents; one of them may be -1");
  if (!x.is_traced())
    return Access::wrap({type, Access::nodeOf(x).elements});
  return op.finish(emit("reshape", {x}, type));
}

Tensor transpose(const Tensor &x, const Dims &order) {
  Op op("transpose");
  const Dims axes = sequence(0, x.rank());
  Dims permutation = order.empty() ? Dims(axes.rbegin(), axes.rend()) : order;
  Shape shape;
  for (int64_t &axis : permutation) {
    axis = axisOf(x, axis);
    shape.push_back(x.shape(axis));
  }
  if (!std::ranges::is_permutation(permutation, axes))
    fail(str(order) + " is not an order of the axes of " + str(x), "name each axis once");
  return op.finish(
      emit("transpose", {x}, {x.dtype(), shape}, attribute("permutation", permutation)));
}

Tensor broadcast_to(const Tensor &x, const Shape &shape) {
  Op op("broadcast_to");
  if (x.shape() == shape)
    return op.finish(x);
  if (broadcastShapes(x.shape(), shape) != shape)
    fail("the shape " + str(x.shape()) + " does not broadcast to " + str(shape),
         "from the last axis back, each extent must be 1 or that of the target");
  const int64_t rank = std::ssize(shape);
  return op.finish(emit("broadcast_in_dim", {x}, {x.dtype(), shape},
                        attribute("broadcast_dimensions", sequence(rank - x.rank(), rank))));
}

Tensor expand_dims(const Tensor &x, int64_t axis) {
  const Blame blame("expand_dims");
  Shape shape = x.shape();
  shape.insert(shape.begin() + axisOf(x, axis, 1), 1);
  return reshape(x, shape);
}

Tensor squeeze(const Tensor &x, int64_t axis) {
  const Blame blame("squeeze");
  if (x.shape(axis) != 1)
    fail("axis " + str(axis) + " of " + str(x) + " is not of extent 1", "index or reduce it");
  Shape shape = x.shape();
  shape.erase(shape.begin() + axisOf(x, axis));
  return reshape(x, shape);
}

Tensor flip(const Tensor &x, int64_t axis) {
  Op op("flip");
  return op.finish(emit("reverse", {x}, typeOf(x), attribute("dimensions", Dims{axisOf(x, axis)})));
}

Tensor concatenate(const Tensors &parts, int64_t axis) {
  Op op("concatenate");
  requireParts(parts);
  axis = axisOf(parts[0], axis);
  Shape shape = parts[0].shape();
  for (const Tensor &part : std::span(parts).subspan(1)) {
    Shape expected = shape;
    if (part.rank() == parts[0].rank())
      expected[axis] = part.shape(axis);
    if (part.shape() != expected)
      fail("cannot join " + str(parts[0]) + " and " + str(part) + " along axis " + str(axis),
           "the shapes may differ only along that axis");
    shape[axis] += part.shape(axis);
  }
  const Tensors alike = promoted({parts.begin(), parts.end()});
  return op.finish(
      emit("concatenate", alike, {alike[0].dtype(), shape}, attribute("dimension", axis)));
}

Tensor stack(const Tensors &parts, int64_t axis) {
  Op op("stack");
  Tensors expanded;
  for (const Tensor &part : parts) {
    if (part.shape() != parts[0].shape())
      fail("the shapes of " + str(parts[0]) + " and " + str(part) + " differ",
           "stack adds an axis; concatenate joins along one that is there");
    expanded.push_back(expand_dims(part, axis));
  }
  return op.finish(concatenate(expanded, axis));
}

Tensor pad(const Tensor &x, const Shape &before, const Shape &after, const TensorOrNumber &value) {
  Op op("pad");
  const auto fits = [&](const Shape &widths) {
    return std::ssize(widths) == x.rank() &&
           std::ranges::all_of(widths, [](int64_t width) { return width >> 48 == 0; });
  };
  if (!fits(before) || !fits(after))
    fail("cannot pad " + str(x) + " by " + str(before) + " and " + str(after),
         "give each list a width from 0 to 2^48 for every axis");
  Shape shape = x.shape();
  for (const int64_t axis : sequence(0, x.rank()))
    shape[axis] += before[axis] + after[axis];
  // The default is an integer, but serves for booleans too.
  const TensorOrNumber filling =
      Access::numberOf(value) == 0.0L && kindOf(x) != Kind::Float ? TensorOrNumber(false) : value;
  return op.finish(emit("pad", {x, fitted(filling, {x.dtype(), {}})}, {x.dtype(), shape},
                        attribute("edge_padding_low", before) + ", " +
                            attribute("edge_padding_high", after) + ", " +
                            attribute("interior_padding", Dims(x.rank()))));
}

} // namespace cotan::inline tensor_v1
