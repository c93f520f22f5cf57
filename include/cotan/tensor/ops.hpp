// The operations on tensors. Unless a comment says otherwise, they do what NumPy's do.
#pragma once

#include <cotan/tensor/core.hpp>

#include <optional>
#include <string>

namespace cotan {
inline namespace tensor_v1 {

// Making, saving and loading.

Tensor zeros(const Shape &shape, dtype type = dtype::float32);
Tensor ones(const Shape &shape, dtype type = dtype::float32);
Tensor full(const Shape &shape, const TensorOrNumber &value, dtype type = dtype::float32);
Tensor zeros_like(const Tensor &x);
Tensor ones_like(const Tensor &x);
Tensor arange(std::int64_t count, dtype type = dtype::int32);
Tensor linspace(double first, double last, std::int64_t count, dtype type = dtype::float32);
Tensor eye(std::int64_t size, dtype type = dtype::float32);
Tensor load_npy(const std::string &path);
void save_npy(const std::string &path, const Tensor &x);

/// Random numbers are a function of a key, so use each key once.
namespace random {
Tensor key(std::uint64_t seed);
/// Another key for each integer, such as the counter of a loop.
Tensor fold_in(const Tensor &key, const TensorOrNumber &integer);
std::vector<Tensor> split(const Tensor &key, std::int64_t count);
/// From 0 up to, but not including, 1.
Tensor uniform(const Tensor &key, const Shape &shape, dtype type = dtype::float32);
Tensor normal(const Tensor &key, const Shape &shape, dtype type = dtype::float32);
/// Of int32, from `low` up to, but not including, `high`.
Tensor integers(const Tensor &key, const Shape &shape, std::int32_t low, std::int32_t high);
Tensor permutation(const Tensor &key, std::int64_t count);
} // namespace random

// Element by element, with broadcasting.

Tensor operator+(const TensorOrNumber &a, const TensorOrNumber &b);
Tensor operator-(const TensorOrNumber &a, const TensorOrNumber &b);
Tensor operator*(const TensorOrNumber &a, const TensorOrNumber &b);
/// Gives floats, also for integers.
Tensor operator/(const TensorOrNumber &a, const TensorOrNumber &b);
/// Has the sign of `b`.
Tensor operator%(const TensorOrNumber &a, const TensorOrNumber &b);
Tensor operator==(const TensorOrNumber &a, const TensorOrNumber &b);
Tensor operator!=(const TensorOrNumber &a, const TensorOrNumber &b);
Tensor operator<(const TensorOrNumber &a, const TensorOrNumber &b);
Tensor operator<=(const TensorOrNumber &a, const TensorOrNumber &b);
Tensor operator>(const TensorOrNumber &a, const TensorOrNumber &b);
Tensor operator>=(const TensorOrNumber &a, const TensorOrNumber &b);
Tensor operator&&(const Tensor &a, const Tensor &b);
Tensor operator||(const Tensor &a, const Tensor &b);
Tensor operator!(const Tensor &x);
Tensor operator-(const Tensor &x);
/// These give `a` a new value, and leave its copies as they were.
inline Tensor &operator+=(Tensor &a, const TensorOrNumber &b) { return a = a + b; }
inline Tensor &operator-=(Tensor &a, const TensorOrNumber &b) { return a = a - b; }
inline Tensor &operator*=(Tensor &a, const TensorOrNumber &b) { return a = a * b; }
inline Tensor &operator/=(Tensor &a, const TensorOrNumber &b) { return a = a / b; }

Tensor floor_divide(const TensorOrNumber &a, const TensorOrNumber &b);
Tensor pow(const TensorOrNumber &base, const TensorOrNumber &exponent);
Tensor atan2(const TensorOrNumber &y, const TensorOrNumber &x);
Tensor maximum(const TensorOrNumber &a, const TensorOrNumber &b);
Tensor minimum(const TensorOrNumber &a, const TensorOrNumber &b);
Tensor clip(const Tensor &x, const TensorOrNumber &low, const TensorOrNumber &high);
Tensor where(const Tensor &condition, const TensorOrNumber &a, const TensorOrNumber &b);
Tensor astype(const Tensor &x, dtype type);
/// The same value, with no derivative.
Tensor stop_gradient(const Tensor &x);

Tensor abs(const Tensor &x);
Tensor sign(const Tensor &x);
Tensor square(const Tensor &x);
Tensor floor(const Tensor &x);
Tensor ceil(const Tensor &x);
/// Halves go to the even neighbour.
Tensor round(const Tensor &x);
Tensor sqrt(const Tensor &x);
Tensor rsqrt(const Tensor &x);
Tensor exp(const Tensor &x);
Tensor expm1(const Tensor &x);
Tensor log(const Tensor &x);
Tensor log1p(const Tensor &x);
Tensor sin(const Tensor &x);
Tensor cos(const Tensor &x);
Tensor tan(const Tensor &x);
Tensor tanh(const Tensor &x);
Tensor erf(const Tensor &x);
Tensor is_nan(const Tensor &x);
Tensor is_finite(const Tensor &x);

// Shapes.

/// One extent may be -1, for whatever is left.
Tensor reshape(const Tensor &x, Shape shape);
/// Without an order, the axes are reversed.
Tensor transpose(const Tensor &x, const std::vector<std::int64_t> &order = {});
Tensor broadcast_to(const Tensor &x, const Shape &shape);
Tensor expand_dims(const Tensor &x, std::int64_t axis);
Tensor squeeze(const Tensor &x, std::int64_t axis);
Tensor flip(const Tensor &x, std::int64_t axis);
Tensor concatenate(const std::vector<Tensor> &parts, std::int64_t axis = 0);
Tensor stack(const std::vector<Tensor> &parts, std::int64_t axis = 0);
/// `before` and `after` have an entry for each axis.
Tensor pad(const Tensor &x, const Shape &before, const Shape &after,
           const TensorOrNumber &value = 0);

// Indexing.

/// What an index out of range does. A dropped read gives 0.
enum class index_mode : std::uint8_t { wrap, clamp, drop };

/// Python's x[start:stop:step] along an axis, for a positive step.
Tensor slice(const Tensor &x, std::int64_t axis, std::int64_t start, std::int64_t stop,
             std::int64_t step = 1);
/// In these two, `start` is an integer scalar, and is moved so that the slice fits.
Tensor dynamic_slice(const Tensor &x, std::int64_t axis, const TensorOrNumber &start,
                     std::int64_t length);
Tensor update_slice(const Tensor &x, std::int64_t axis, const TensorOrNumber &start,
                    const Tensor &update);
Tensor take(const Tensor &x, const Tensor &indices, std::int64_t axis,
            index_mode mode = index_mode::wrap);
Tensor take_along_axis(const Tensor &x, const Tensor &indices, std::int64_t axis,
                       index_mode mode = index_mode::wrap);
/// `x` with `updates` added where `take` would read. Repeated indices add up.
Tensor index_add(const Tensor &x, const Tensor &indices, const TensorOrNumber &updates,
                 std::int64_t axis = 0, index_mode mode = index_mode::wrap);
/// `x` with x[index] replaced, for one index.
Tensor index_set(const Tensor &x, const TensorOrNumber &index, const TensorOrNumber &value);
/// Adds a last axis. An index out of range gives zeros.
Tensor one_hot(const Tensor &indices, std::int64_t classes, dtype type = dtype::float32);

// Reductions.

/// One axis, a list of them, or by default all.
struct Axes {
  Axes() = default;
  template <class T, std::enable_if_t<std::is_integral_v<T> && !std::is_same_v<T, bool>, int> = 0>
  Axes(T axis) : chosen(std::in_place, 1, static_cast<std::int64_t>(axis)) {}
  Axes(std::initializer_list<std::int64_t> axes) : chosen(axes) {}
  Axes(std::vector<std::int64_t> axes) : chosen(std::move(axes)) {}

  std::optional<std::vector<std::int64_t>> chosen;
};

Tensor sum(const Tensor &x, const Axes &axes = {}, bool keepdims = false);
Tensor prod(const Tensor &x, const Axes &axes = {}, bool keepdims = false);
Tensor mean(const Tensor &x, const Axes &axes = {}, bool keepdims = false);
Tensor variance(const Tensor &x, const Axes &axes = {}, bool keepdims = false);
Tensor max(const Tensor &x, const Axes &axes = {}, bool keepdims = false);
Tensor min(const Tensor &x, const Axes &axes = {}, bool keepdims = false);
Tensor all(const Tensor &x, const Axes &axes = {}, bool keepdims = false);
Tensor any(const Tensor &x, const Axes &axes = {}, bool keepdims = false);
Tensor argmax(const Tensor &x, std::int64_t axis, bool keepdims = false);
Tensor argmin(const Tensor &x, std::int64_t axis, bool keepdims = false);
Tensor cumsum(const Tensor &x, std::int64_t axis);
Tensor sort(const Tensor &x, std::int64_t axis = -1);
Tensor argsort(const Tensor &x, std::int64_t axis = -1);

// Products and windows.

Tensor matmul(const Tensor &a, const Tensor &b);
/// Axes with the same label must have the same extent.
Tensor einsum(const std::string &equation, const std::vector<Tensor> &operands);

/// Each list has an entry for each spatial axis, or one for them all. Both ends are padded.
struct conv_options {
  Shape stride = {1}, padding = {0}, dilation = {1};
  std::int64_t groups = 1;
};
/// The stride is by default the window.
struct pool_options {
  Shape stride = {}, padding = {0};
};

/// Of x[batch, spatial..., in] with kernel[spatial..., in / groups, out], which is not flipped.
Tensor conv(const Tensor &x, const Tensor &kernel, const conv_options &options = {});
/// Of x[batch, spatial..., channels]. Padding counts as zeros in an average.
Tensor max_pool(const Tensor &x, const Shape &window, const pool_options &options = {});
Tensor avg_pool(const Tensor &x, const Shape &window, const pool_options &options = {});

// Activations and losses.

Tensor relu(const Tensor &x);
Tensor leaky_relu(const Tensor &x, double slope = 0.01);
Tensor elu(const Tensor &x, double alpha = 1);
Tensor gelu(const Tensor &x, bool approximate = false);
Tensor silu(const Tensor &x);
Tensor sigmoid(const Tensor &x);
Tensor softplus(const Tensor &x);
Tensor softmax(const Tensor &x, std::int64_t axis = -1);
Tensor log_softmax(const Tensor &x, std::int64_t axis = -1);
Tensor logsumexp(const Tensor &x, std::int64_t axis = -1);

enum class reduction : std::uint8_t { none, sum, mean };

/// The classes are along the last axis. Targets are probabilities, or integer classes, of which
/// those out of range are left out.
Tensor cross_entropy(const Tensor &logits, const Tensor &targets, reduction how = reduction::mean);
Tensor binary_cross_entropy(const Tensor &logits, const Tensor &targets,
                            reduction how = reduction::mean);
Tensor squared_error(const Tensor &predictions, const Tensor &targets,
                     reduction how = reduction::mean);
Tensor absolute_error(const Tensor &predictions, const Tensor &targets,
                      reduction how = reduction::mean);
Tensor huber_loss(const Tensor &predictions, const Tensor &targets, double delta = 1,
                  reduction how = reduction::mean);

} // namespace tensor_v1
} // namespace cotan
