// Atomic operations on the elements of views and of local memory. Include <cotan/kernel.hpp>.
//
// They take integers and floats of 32 or 64 bits, return the old value, and order nothing else.
#pragma once

#include <type_traits>

namespace cotan {
inline namespace kernel_v1 {
namespace kernel_detail {

template <class T>
struct atomic_operand {
  static_assert(std::is_arithmetic_v<T> && !std::is_const_v<T> &&
                    (sizeof(T) == 4 || sizeof(T) == 8),
                "cotan: an atomic needs an integer or a float of 32 or 64 bits that is not const.");
  using type = T;
};
template <class T>
using operand = typename atomic_operand<T>::type;

} // namespace kernel_detail

template <class T>
T atomic_add(T &target, kernel_detail::operand<T> value) {
  return __atomic_fetch_add(&target, value, __ATOMIC_RELAXED);
}
template <class T>
T atomic_min(T &target, kernel_detail::operand<T> value) {
  return __atomic_fetch_min(&target, value, __ATOMIC_RELAXED);
}
template <class T>
T atomic_max(T &target, kernel_detail::operand<T> value) {
  return __atomic_fetch_max(&target, value, __ATOMIC_RELAXED);
}
template <class T>
T atomic_and(T &target, kernel_detail::operand<T> value) {
  return __atomic_fetch_and(&target, value, __ATOMIC_RELAXED);
}
template <class T>
T atomic_or(T &target, kernel_detail::operand<T> value) {
  return __atomic_fetch_or(&target, value, __ATOMIC_RELAXED);
}
template <class T>
T atomic_xor(T &target, kernel_detail::operand<T> value) {
  return __atomic_fetch_xor(&target, value, __ATOMIC_RELAXED);
}

template <class T>
T atomic_exchange(T &target, kernel_detail::operand<T> value) {
  T old;
  __atomic_exchange(&target, &value, &old, __ATOMIC_RELAXED);
  return old;
}

/// Stores `value` if `target` has the bits of `expected`.
template <class T>
T atomic_compare_exchange(T &target, kernel_detail::operand<T> expected,
                          kernel_detail::operand<T> value) {
  __atomic_compare_exchange(&target, &expected, &value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
}

} // namespace kernel_v1
} // namespace cotan
