// Convolution and pooling, of tensors whose axes are the batch, the spatial ones and the channels.
#include "Tracing/Operands.h"

#include <algorithm>

namespace cotan::inline tensor_v1 {

using namespace tracing;

namespace {

/// A setting for each spatial axis of `x`.
Dims perAxis(const Tensor &x, const std::string &what, const Dims &given, int64_t least) {
  const size_t count = x.rank() - 2;
  if (given.size() != 1 && given.size() != count)
    fail("the " + what + " " + str(given) + " does not fit the " + str(count) +
             " spatial axes of " + str(x),
         "give one number, or one for each axis between the batch and the channels");
  if (std::ranges::min(given) < least || std::ranges::max(given) > INT32_MAX)
    fail("the " + what + " " + str(given) + " is out of range",
         "give numbers from " + str(least) + " to 2^31 - 1");
  return given.size() == 1 ? Dims(count, given[0]) : given;
}

struct Window {
  Dims size, stride, padding, dilation;

  Window(const Tensor &x, const Dims &size, const Dims &stride, const Dims &padding,
         const Dims &dilation)
      : size(perAxis(x, "window", size, 1)), stride(perAxis(x, "stride", stride, 1)),
        padding(perAxis(x, "padding", padding, 0)), dilation(perAxis(x, "dilation", dilation, 1)) {}

  /// `what` names the window, for messages.
  Shape resultShape(const Tensor &x, const std::string &what) const {
    Shape shape = x.shape();
    for (size_t i = 0; i < size.size(); ++i) {
      const int64_t room = shape[i + 1] + 2 * padding[i] - (size[i] - 1) * dilation[i] - 1;
      if (room < 0)
        fail(what + " reaches beyond axis " + str(i + 1) + " of " + str(x),
             "add padding, and check that the channels come last");
      shape[i + 1] = room / stride[i] + 1;
    }
    return shape;
  }
};

void requireImages(const Tensor &x) {
  if (x.rank() < 3)
    fail(str(x) + " has no spatial axis",
         "give the shape [batch, spatial..., channels]; expand_dims adds an axis");
}

std::string bothEnds(const Dims &padding) {
  const auto pair = [](int64_t width) { return str(Dims{width, width}); };
  return "padding = dense<[" + join(padding, pair) +
         "]> : " + Type{dtype::int64, {std::ssize(padding), 2}}.mlir();
}

Dims between(int64_t end, Dims spatial) {
  spatial.insert(spatial.begin(), end);
  spatial.push_back(end);
  return spatial;
}

Window poolWindow(const Tensor &x, const Shape &size, const pool_options &options) {
  requireImages(x);
  return {x, size, options.stride.empty() ? size : options.stride, options.padding, {1}};
}

Tensor pool(const std::string &name, long double start, const Tensor &x, const Window &window) {
  const Type result{x.dtype(), window.resultShape(x, "the window " + str(window.size))};
  const Tensor initial = constant(start, {x.dtype(), {}});
  return emit("reduce_window", {x, initial}, result,
              attribute("window_dimensions", between(1, window.size)) + ", " +
                  attribute("window_strides", between(1, window.stride)) + ", " +
                  bothEnds(between(0, window.padding)),
              {combiner(name, x.dtype())});
}

void checkKernel(const Tensor &x, const Tensor &kernel, int64_t groups) {
  const auto refuse = [&](const std::string &cause) {
    fail("cannot convolve " + str(x) + " with the kernel " + str(kernel) + ": " + cause,
         "the shapes are [batch, spatial..., in] and [spatial..., in / groups, out]");
  };
  if (kernel.rank() != x.rank())
    refuse("their ranks differ");
  if (groups < 1 || x.shape(-1) % groups != 0 || kernel.shape(-1) % groups != 0)
    refuse("the channels do not divide into " + str(groups) + " groups");
  if (x.shape(-1) / groups != kernel.shape(-2))
    refuse("the kernel takes " + str(kernel.shape(-2)) + " channels, not " +
           str(x.shape(-1) / groups));
}

} // namespace

Tensor conv(const Tensor &x, const Tensor &kernel, const conv_options &options) {
  Op op("conv");
  requireImages(x);
  checkKernel(x, kernel, options.groups);
  const Window window(x, {kernel.shape().begin(), kernel.shape().end() - 2}, options.stride,
                      options.padding, options.dilation);
  Shape shape = window.resultShape(x, "the kernel " + str(kernel));
  shape.back() = kernel.shape(-1);
  const Tensors alike = promoted({x, kernel}, Kind::Integer);
  const std::string axes = join(sequence(0, x.rank() - 2), [](int64_t axis) { return str(axis); });
  return op.finish(
      emit("convolution", alike, {alike[0].dtype(), shape},
           "dimension_numbers = #stablehlo.conv<[b, " + axes + ", f]x[" + axes + ", i, o]->[b, " +
               axes + ", f]>, " + attribute("window_strides", window.stride) + ", " +
               attribute("rhs_dilation", window.dilation) + ", " + bothEnds(window.padding) +
               ", batch_group_count = 1, " + attribute("feature_group_count", options.groups)));
}

Tensor max_pool(const Tensor &x, const Shape &window, const pool_options &options) {
  Op op("max_pool");
  return op.finish(
      pool("maximum", extreme("maximum", x.dtype()), x, poolWindow(x, window, options)));
}

Tensor avg_pool(const Tensor &x, const Shape &window, const pool_options &options) {
  Op op("avg_pool");
  const Window whole = poolWindow(x, window, options);
  const dtype type = promote({x}, Kind::Float);
  const Tensor sums = pool("add", 0, convert(x, std::max(type, dtype::float32)), whole);
  return op.finish(convert(sums / Type{type, whole.size}.count(), type));
}

} // namespace cotan::inline tensor_v1
