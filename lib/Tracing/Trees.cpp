#include "Tracing/Trees.h"

#include <algorithm>

namespace cotan {

void tracing::requireSameStructure(const Tree &a, const std::string &aName, const Tree &b,
                                   const std::string &bName) {
  if (a.structure != b.structure)
    fail(aName + " has the structure " + a.structure + ", but " + bName + " has " + b.structure,
         "only the tensors (T) may differ, so make a number that changes a Tensor");
}

void tracing::requireAlike(const Tree &a, const std::string &aName, const Tree &b,
                           const std::string &bName) {
  requireSameStructure(a, aName, b, bName);
  const std::vector<Type> first = typesOf(a.leaves), second = typesOf(b.leaves);
  const auto [one, other] = std::ranges::mismatch(first, second);
  if (one != first.end())
    fail((first.size() == 1 ? "" : "tensor " + str(one - first.begin()) + " of ") + aName + " is " +
             one->str() + ", but " + (first.size() == 1 ? "" : "that of ") + bName + " is " +
             other->str(),
         one->shape == other->shape
             ? "convert one with astype; note that Tensor(0.0) is float64, and Tensor(0.0f) float32"
             : "give them the same shape, as with zeros_like or broadcast_to");
}

void tensor_detail::check_structures(const char *op, const flat &a, const flat &b) {
  const tracing::Blame blame(op);
  tracing::requireSameStructure(a, "the first tree", b, "another");
}

} // namespace cotan
