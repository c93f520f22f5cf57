// Slices, and reads and writes at indices.
#include "Tracing/Operands.h"

#include <algorithm>

namespace cotan::inline tensor_v1 {

using namespace tracing;

namespace {

std::string indexing(index_mode mode, int64_t axis) {
  const char *code = mode == index_mode::wrap ? "0" : mode == index_mode::clamp ? "1" : "2";
  return "mode = " + std::string(code) + " : i32, " + attribute("axis", axis);
}

int64_t indexedAxis(const Tensor &x, const Tensor &indices, int64_t axis) {
  requireIntegers(indices, "the tensor of indices");
  if (x.shape(axis) == 0)
    fail("axis " + str(axis) + " of " + str(x) + " is empty", "index a tensor that has elements");
  return axisOf(x, axis);
}

Type takenType(const Tensor &x, const Tensor &indices, int64_t axis) {
  Shape shape = x.shape();
  shape.insert(shape.erase(shape.begin() + axis), indices.shape().begin(), indices.shape().end());
  return {x.dtype(), shape};
}

/// `index` along the first axis, made non-negative.
int64_t rowOf(const Tensor &x, long double index) {
  const int64_t rows = x.shape(0);
  if (index < -rows || index >= rows)
    fail("the index " + str(std::min<long double>(index, INT64_MAX)) + " is out of range for " +
             str(x),
         "give an index below " + str(rows) + "; a negative one counts from the end");
  return index < 0 ? index + rows : index;
}

/// `front`, and then a start for each axis of `x`.
Tensors withStarts(Tensors front, const Tensor &x, int64_t axis, const TensorOrNumber &start) {
  const Tensor index = integerScalar(start, "the start");
  const Tensor zero = constant(0, typeOf(index));
  for (const int64_t each : sequence(0, x.rank()))
    front.push_back(each == axis ? index : zero);
  return front;
}

} // namespace

Tensor Tensor::operator[](int64_t index) const {
  Op op("operator[]");
  // A dynamic slice, so that one program serves for every index.
  return op.finish(squeeze(dynamic_slice(*this, 0, rowOf(*this, index), 1), 0));
}

Tensor Tensor::operator[](const Tensor &indices) const {
  const Blame blame("operator[]");
  return take(*this, indices, 0);
}

Tensor slice(const Tensor &x, int64_t axis, int64_t start, int64_t stop, int64_t step) {
  Op op("slice");
  axis = axisOf(x, axis);
  if (step < 1)
    fail("the step is " + str(step), "give a positive step; flip reverses an axis");
  const int64_t extent = x.shape(axis);
  const auto settle = [&](int64_t end) {
    return std::clamp<int64_t>(end < 0 ? end + extent : end, 0, extent);
  };
  Dims starts(x.rank()), limits = x.shape(), steps(x.rank(), 1), shape = x.shape();
  starts[axis] = settle(start);
  limits[axis] = std::max(starts[axis], settle(stop));
  steps[axis] = std::min(step, extent + 1);
  shape[axis] = (limits[axis] - starts[axis] + steps[axis] - 1) / steps[axis];
  // One program then serves for all the batches of a data set.
  if (!x.is_traced() && step == 1)
    return op.finish(dynamic_slice(x, axis, starts[axis], shape[axis]));
  return op.finish(emit("slice", {x}, {x.dtype(), shape},
                        attribute("start_indices", starts) + ", " +
                            attribute("limit_indices", limits) + ", " +
                            attribute("strides", steps)));
}

Tensor dynamic_slice(const Tensor &x, int64_t axis, const TensorOrNumber &start, int64_t length) {
  Op op("dynamic_slice");
  axis = axisOf(x, axis);
  if (length < 0 || length > x.shape(axis))
    fail("axis " + str(axis) + " of " + str(x) + " has no slice of length " + str(length),
         "give a length from 0 to " + str(x.shape(axis)));
  Shape shape = x.shape();
  shape[axis] = length;
  return op.finish(emit("dynamic_slice", withStarts({x}, x, axis, start), {x.dtype(), shape},
                        attribute("slice_sizes", shape)));
}

Tensor update_slice(const Tensor &x, int64_t axis, const TensorOrNumber &start,
                    const Tensor &update) {
  Op op("update_slice");
  axis = axisOf(x, axis);
  Shape shape = x.shape();
  if (update.rank() == x.rank())
    shape[axis] = std::min(shape[axis], update.shape(axis));
  if (update.shape() != shape)
    fail(str(update) + " is not a slice of " + str(x) + " along axis " + str(axis),
         "the update may only be shorter along that axis; index_set replaces one row");
  const Tensor part = fitted(update, {x.dtype(), shape});
  return op.finish(emit("dynamic_update_slice", withStarts({x, part}, x, axis, start), typeOf(x)));
}

Tensor take(const Tensor &x, const Tensor &indices, int64_t axis, index_mode mode) {
  Op op("take");
  axis = indexedAxis(x, indices, axis);
  return op.finish(
      emit("nn.take", {x, indices}, takenType(x, indices, axis), indexing(mode, axis)));
}

Tensor take_along_axis(const Tensor &x, const Tensor &indices, int64_t axis, index_mode mode) {
  Op op("take_along_axis");
  axis = indexedAxis(x, indices, axis);
  Shape shape = x.shape();
  if (indices.rank() == x.rank())
    shape[axis] = indices.shape(axis);
  if (indices.rank() != x.rank() || broadcastShapes(indices.shape(), shape) != shape)
    fail("the indices " + str(indices) + " do not fit " + str(x) + " along axis " + str(axis),
         "the shapes may differ only along that axis; expand_dims adds it");
  return op.finish(emit("nn.take_along_axis", {x, broadcast_to(indices, shape)}, {x.dtype(), shape},
                        indexing(mode, axis)));
}

Tensor index_add(const Tensor &x, const Tensor &indices, const TensorOrNumber &updates,
                 int64_t axis, index_mode mode) {
  Op op("index_add");
  axis = indexedAxis(x, indices, axis);
  return op.finish(emit("nn.index_add", {x, indices, fitted(updates, takenType(x, indices, axis))},
                        typeOf(x), indexing(mode, axis)));
}

Tensor index_set(const Tensor &x, const TensorOrNumber &index, const TensorOrNumber &value) {
  Op op("index_set");
  Tensor row = integerScalar(index, "the index");
  indexedAxis(x, row, 0);
  const dtype wide = bytesOf(row.dtype()) < 4 ? indexTypeFor(x.shape(0)) : row.dtype();
  if (const std::optional<long double> number = Access::numberOf(index))
    row = integerScalar(rowOf(x, *number), "the index");
  else
    row = convert(row, wide) % constant(x.shape(0), {wide, {}});
  const Tensor part = fitted(value, {x.dtype(), {x.shape().begin() + 1, x.shape().end()}});
  return op.finish(update_slice(x, 0, row, expand_dims(part, 0)));
}

Tensor one_hot(const Tensor &indices, int64_t classes, dtype type) {
  Op op("one_hot");
  requireIntegers(indices, "the tensor of indices");
  if (classes < 1)
    fail("there are " + str(classes) + " classes", "give at least one");
  Shape shape = indices.shape();
  shape.push_back(classes);
  return op.finish(emit("nn.one_hot", {indices}, {type, shape}, indexing(index_mode::drop, -1)));
}

} // namespace cotan::inline tensor_v1
