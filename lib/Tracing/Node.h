// What a Tensor points to.
#pragma once

#include "Tracing/Types.h"

#include <atomic>
#include <optional>

namespace cotan::tracing {

struct Trace;

/// A region of a trace, as the tensors that were made in it know it. They may outlive it.
struct Scope {
  const Trace *trace;
  const char *owner;
  std::atomic<bool> isOpen = true;
};

} // namespace cotan::tracing

namespace cotan::inline tensor_v1::tensor_detail {

struct node {
  tracing::Type type;
  /// Null if the tensor is traced.
  std::shared_ptr<char> elements = nullptr;
  /// Whether it stands for a C++ number among the operands of an op.
  bool isNumber = false;
  /// Of a traced tensor.
  std::shared_ptr<const tracing::Scope> scope = nullptr;
  std::string name = {};
};

struct access {
  static const node &nodeOf(const Tensor &x) {
    if (!x.node)
      tracing::fail("the tensor is empty: it has never been given a value, or has been moved from",
                    "assign to it first");
    return *x.node;
  }

  static Tensor wrap(node contents) {
    contents.type.count();
    Tensor x;
    x.node = std::make_shared<const node>(std::move(contents));
    return x;
  }

  static std::optional<long double> numberOf(const TensorOrNumber &x) {
    return x.is_number ? std::optional(x.number) : std::nullopt;
  }
  static const Tensor &tensorOf(const TensorOrNumber &x) { return x.tensor; }
  static dtype dtypeOf(const TensorOrNumber &x) { return x.is_number ? x.type : x.tensor.dtype(); }
};

} // namespace cotan::inline tensor_v1::tensor_detail

namespace cotan::tracing {

using Node = tensor_detail::node;
using Access = tensor_detail::access;

inline const Type &typeOf(const Tensor &x) { return Access::nodeOf(x).type; }

inline std::vector<Type> typesOf(const Tensors &all) {
  std::vector<Type> types;
  for (const Tensor &x : all)
    types.push_back(typeOf(x));
  return types;
}

/// Fails if the tensor is traced.
const char *elementsOf(const Tensor &x);

} // namespace cotan::tracing
