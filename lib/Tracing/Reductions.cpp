// Reductions, running sums and sorting.
#include "Tracing/Operands.h"

#include <algorithm>

namespace cotan::inline tensor_v1 {

using namespace tracing;

namespace {

Dims dimsOf(const Tensor &x, const Axes &axes) {
  Dims dims = axes.chosen.value_or(sequence(0, x.rank()));
  for (int64_t &axis : dims)
    axis = axisOf(x, axis);
  std::ranges::sort(dims);
  if (std::ranges::adjacent_find(dims) != dims.end())
    fail(str(*axes.chosen) + " repeats an axis of " + str(x), "name each axis once");
  return dims;
}

int64_t termsOf(const Tensor &x, const Axes &axes) {
  int64_t count = 1;
  for (const int64_t axis : dimsOf(x, axes))
    count *= x.shape(axis);
  return count;
}

Tensor reduce(const std::string &name, long double start, const Tensor &x, const Axes &axes,
              bool keepdims) {
  const Dims dims = dimsOf(x, axes);
  Shape shape, kept;
  for (const int64_t axis : sequence(0, x.rank())) {
    const bool isReduced = std::ranges::binary_search(dims, axis);
    kept.push_back(isReduced ? 1 : x.shape(axis));
    if (!isReduced)
      shape.push_back(x.shape(axis));
  }
  const Tensor initial = constant(start, {x.dtype(), {}});
  const Tensor result = emit("reduce", {x, initial}, {x.dtype(), shape},
                             attribute("dimensions", dims), {combiner(name, x.dtype())});
  return keepdims ? reshape(result, kept) : result;
}

Tensor extremum(const std::string &name, const Tensor &x, const Axes &axes, bool keepdims) {
  if (termsOf(x, axes) == 0)
    fail(str(x) + " is empty along " + str(dimsOf(x, axes)) + ", so it has no " + name,
         "reduce axes that have elements");
  return reduce(name, extreme(name, x.dtype()), x, axes, keepdims);
}

/// The first place of the extremum, or of a NaN.
Tensor placeOf(const std::string &name, const Tensor &operand, int64_t axis, bool keepdims) {
  const Tensor x = stop_gradient(operand), best = extremum(name, x, axis, true);
  const int64_t extent = x.shape(axis);
  const Tensor places = iota({indexTypeFor(extent), x.shape()}, axisOf(x, axis));
  return min(where(x == best || is_nan(x), places, extent), axis, keepdims);
}

/// Sums of narrow integers would soon overflow.
Tensor summable(const Tensor &x) {
  return kindOf(x) != Kind::Float && bytesOf(x.dtype()) < 4 ? convert(x, dtype::int32) : x;
}

/// A narrow float may hold a mean, but not the sum or the count.
Tensor wideFloats(const Tensor &x) {
  return convert(x, std::max(promote({x}, Kind::Float), dtype::float32));
}

} // namespace

Tensor sum(const Tensor &x, const Axes &axes, bool keepdims) {
  Op op("sum");
  return op.finish(reduce("add", 0, summable(x), axes, keepdims));
}

Tensor prod(const Tensor &x, const Axes &axes, bool keepdims) {
  Op op("prod");
  return op.finish(reduce("multiply", 1, summable(x), axes, keepdims));
}

Tensor mean(const Tensor &x, const Axes &axes, bool keepdims) {
  Op op("mean");
  const int64_t terms = termsOf(x, axes);
  return op.finish(convert(sum(wideFloats(x), axes, keepdims) / terms, promote({x}, Kind::Float)));
}

Tensor variance(const Tensor &x, const Axes &axes, bool keepdims) {
  Op op("variance");
  const Tensor wide = wideFloats(x);
  return op.finish(convert(mean(square(wide - mean(wide, axes, true)), axes, keepdims),
                           promote({x}, Kind::Float)));
}

Tensor max(const Tensor &x, const Axes &axes, bool keepdims) {
  Op op("max");
  return op.finish(extremum("maximum", x, axes, keepdims));
}

Tensor min(const Tensor &x, const Axes &axes, bool keepdims) {
  Op op("min");
  return op.finish(extremum("minimum", x, axes, keepdims));
}

Tensor all(const Tensor &x, const Axes &axes, bool keepdims) {
  Op op("all");
  return op.finish(reduce("and", 1, convert(x, dtype::boolean), axes, keepdims));
}

Tensor any(const Tensor &x, const Axes &axes, bool keepdims) {
  Op op("any");
  return op.finish(reduce("or", 0, convert(x, dtype::boolean), axes, keepdims));
}

Tensor argmax(const Tensor &x, int64_t axis, bool keepdims) {
  Op op("argmax");
  return op.finish(placeOf("maximum", x, axis, keepdims));
}

Tensor argmin(const Tensor &x, int64_t axis, bool keepdims) {
  Op op("argmin");
  return op.finish(placeOf("minimum", x, axis, keepdims));
}

Tensor cumsum(const Tensor &x, int64_t axis) {
  Op op("cumsum");
  axis = axisOf(x, axis);
  const Tensor terms = summable(x);
  if (x.size() == 0)
    return op.finish(terms);
  Dims window(x.rank(), 1);
  window[axis] = x.shape(axis);
  const std::string padding = join(window, [](int64_t size) { return str(Dims{size - 1, 0}); });
  const Tensor zero = constant(0, {terms.dtype(), {}});
  return op.finish(emit("reduce_window", {terms, zero}, typeOf(terms),
                        attribute("window_dimensions", window) + ", padding = dense<[" + padding +
                            "]> : " + Type{dtype::int64, {x.rank(), 2}}.mlir(),
                        {combiner("add", terms.dtype())}));
}

Tensor argsort(const Tensor &x, int64_t axis) {
  Op op("argsort");
  axis = axisOf(x, axis);
  const Tensors operands{stop_gradient(x), iota({indexTypeFor(x.shape(axis)), x.shape()}, axis)};
  Region comparator;
  const Type key{x.dtype(), {}}, place{operands[1].dtype(), {}};
  const Tensors pair = comparator.arguments({key, key, place, place});
  const Tensor isLess = pair[0] < pair[1];
  const std::string order = comparator.close(
      {kindOf(x) == Kind::Float ? isLess || (is_nan(pair[1]) && !is_nan(pair[0])) : isLess});
  return op.finish(emitAll("sort", operands, typesOf(operands),
                           attribute("dimension", axis) + ", is_stable = true", {order})[1]);
}

Tensor sort(const Tensor &x, int64_t axis) {
  Op op("sort");
  return op.finish(
      x.shape(axis) == 0 ? x : take_along_axis(x, argsort(x, axis), axis, index_mode::clamp));
}

} // namespace cotan::inline tensor_v1
