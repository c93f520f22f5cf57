// Loops over all elements of arrays, which in a derivative are launches. Nothing here is for users.
#pragma once

#include <cotan/detail/kernel_abi.hpp>

#include <type_traits>

namespace cotan {
inline namespace kernel_v1 {
namespace kernel_detail {

template <class T>
void clear(T &element, const T &) {
  if constexpr (std::is_class_v<T>)
    __builtin_memset(&element, 0, sizeof(T));
  else
    element = T();
}

template <class T>
void assign(T &element, const T &other) {
  element = other;
}

template <class T, auto Action>
struct element_packet {
  using id = std::int64_t;
  static void item(void *, const void *address, id, id, id index, id, id, id, id, id, id, id, id,
                   id, id, id, id) {
    const element_packet &self = *static_cast<const element_packet *>(address);
    Action(self.to[index], self.from[index]);
  }

  T *to;
  const T *from;
};

template <auto Action, class T>
void for_elements(T *to, const T *from, std::int64_t count) {
#ifdef __COTAN__
  if (cotan_is_differentiated()) {
    const element_packet<T, Action> packet{to, from};
    const cotan_kernel *unused = nullptr;
    cotan_items items = nullptr;
    __cotan_kernel(&unused, &items, reinterpret_cast<void *>(&packet.item), nullptr, 1, 1, 1, 1, 2,
                   sizeof(packet));
    return items(&packet, 0, 0, 0, 1, 1, count, 0, 1, 0, 1, 1, count, 1, 1, 1);
  }
#endif
  for (std::int64_t i = 0; i < count; ++i)
    Action(to[i], from[i]);
}

} // namespace kernel_detail
} // namespace kernel_v1
} // namespace cotan
