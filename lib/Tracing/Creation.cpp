// Tensors that are made from nothing.
#include "Tracing/Operands.h"

#include <algorithm>

namespace cotan::inline tensor_v1 {

using namespace tracing;

/// Outside a trace, there is no need to compile for it.
static Tensor filled(const char *name, const Type &type, long double value) {
  const Blame blame(name);
  if (isTracing())
    return constant(value, type);
  char element[8];
  store(value, type.element, element);
  std::shared_ptr<char> elements = allocate(type);
  const int64_t bytes = bytesOf(type.element), total = type.count() * bytes;
  std::copy_n(element, std::min(bytes, total), elements.get());
  for (int64_t done = bytes; done < total; done *= 2)
    std::copy_n(elements.get(), std::min(done, total - done), elements.get() + done);
  return Access::wrap({type, std::move(elements)});
}

Tensor zeros(const Shape &shape, dtype type) { return filled("zeros", {type, shape}, 0); }
Tensor ones(const Shape &shape, dtype type) { return filled("ones", {type, shape}, 1); }
Tensor zeros_like(const Tensor &x) { return filled("zeros_like", typeOf(x), 0); }
Tensor ones_like(const Tensor &x) { return filled("ones_like", typeOf(x), 1); }

Tensor full(const Shape &shape, const TensorOrNumber &value, dtype type) {
  if (const std::optional<long double> number = Access::numberOf(value))
    return filled("full", {type, shape}, *number);
  Op op("full");
  return op.finish(broadcast_to(convert(value, type), shape));
}

Tensor arange(int64_t count, dtype type) {
  Op op("arange");
  const Tensor counter = iota({indexTypeFor(count), {count}}, 0);
  // This fails if the last does not fit.
  convert(std::max<int64_t>(count - 1, 0), type);
  return op.finish(convert(counter, type));
}

Tensor linspace(double first, double last, int64_t count, dtype type) {
  Op op("linspace");
  const Tensor index = arange(count, dtype::float64);
  const Tensor points = first + index * ((last - first) / std::max<int64_t>(count - 1, 1));
  return op.finish(convert(count > 1 ? where(index == count - 1, last, points) : points, type));
}

Tensor eye(int64_t size, dtype type) {
  Op op("eye");
  const Type indices{dtype::int32, {size, size}};
  const Tensor rows = iota(indices, 0);
  return op.finish(convert(rows == iota(indices, 1), type));
}

} // namespace cotan::inline tensor_v1
