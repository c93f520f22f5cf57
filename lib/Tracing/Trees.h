// Checks on the flattened trees that the templates of the header pass in.
#pragma once

#include "Tracing/Node.h"

#include <cotan/detail/tracing.hpp>

namespace cotan::tracing {

using Tree = tensor_detail::flat;

/// Fails unless the trees have the same structure. The names are for messages.
void requireSameStructure(const Tree &a, const std::string &aName, const Tree &b,
                          const std::string &bName);
/// And tensors of the same types.
void requireAlike(const Tree &a, const std::string &aName, const Tree &b, const std::string &bName);

inline Tensors joined(Tensors a, const Tensors &b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

/// The first `count`, and the rest.
inline std::pair<Tensors, Tensors> splitAt(const Tensors &all, size_t count) {
  return {{all.begin(), all.begin() + count}, {all.begin() + count, all.end()}};
}

} // namespace cotan::tracing
