// Making a tensor from the host's elements, and reading them back.
#include "Tracing/Trace.h"

#include <algorithm>
#include <ostream>

namespace cotan {

const char *tracing::elementsOf(const Tensor &x) {
  if (x.is_traced())
    refuseTraced(x);
  return Access::nodeOf(x).elements.get();
}

inline namespace tensor_v1 {

using namespace tracing;

tensor_error::~tensor_error() = default;

Tensor::Tensor(cotan::dtype type, const Shape &shape, const void *elements, size_t count) {
  const Type whole{type, shape};
  const int64_t size = whole.count();
  if (count != uncounted && count != static_cast<size_t>(size))
    fail("the shape " + str(shape) + " has " + str(size) + " elements, but " + str(count) +
             " were given",
         "give the elements first, in row-major order, and then the shape");
  if (!elements && size != 0)
    fail("the pointer to the elements of " + whole.str() + " is null", "point to an array");
  std::shared_ptr<char> copy = allocate(whole);
  std::copy_n(static_cast<const char *>(elements), size * bytesOf(type), copy.get());
  *this = Access::wrap({whole, std::move(copy)});
}

dtype Tensor::dtype() const { return typeOf(*this).element; }
const Shape &Tensor::shape() const { return typeOf(*this).shape; }
int64_t Tensor::rank() const { return std::ssize(shape()); }
int64_t Tensor::size() const { return typeOf(*this).count(); }
bool Tensor::is_traced() const { return Access::nodeOf(*this).scope != nullptr; }

int64_t Tensor::shape(int64_t axis) const {
  const Blame blame("shape");
  return shape()[axisOf(*this, axis)];
}

void Tensor::read(const char *op, cotan::dtype type, void *to, size_t count) const {
  const Blame blame(op);
  const char *from = elementsOf(*this);
  if (count != static_cast<size_t>(size()))
    fail(str(*this) + " has " + str(size()) + " elements, not one",
         "reduce it first, as with sum or all, or use to_vector");
  const int64_t fromBytes = bytesOf(dtype()), toBytes = bytesOf(type);
  if (type == dtype())
    std::copy_n(from, count * toBytes, static_cast<char *>(to));
  else
    for (size_t i = 0; i < count; ++i)
      store(load(dtype(), from + i * fromBytes), type, static_cast<char *>(to) + i * toBytes);
}

const void *Tensor::elements(cotan::dtype type) const {
  const Blame blame("data");
  if (type != dtype())
    fail(str(*this) + " does not hold " + nameOf(type), "use to_vector, which converts");
  return elementsOf(*this);
}

Tensor::operator bool() const {
  bool value = false;
  read("operator bool", dtype::boolean, &value, 1);
  return value;
}

std::ostream &operator<<(std::ostream &out, dtype type) { return out << nameOf(type); }

} // namespace tensor_v1
} // namespace cotan
