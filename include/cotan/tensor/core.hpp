// The class Tensor. Include <cotan/tensor.hpp> for this and all that builds on it.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <stdexcept>
#include <type_traits>
#include <vector>

namespace cotan {
// The library exports this namespace alone. Its number is that of the library's soname.
inline namespace tensor_v1 {

enum class dtype : std::uint8_t {
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64
};

using Shape = std::vector<std::int64_t>;

/// All that can go wrong with tensors. The message names the op, the cause and a remedy.
class tensor_error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
  ~tensor_error() override;
};

namespace tensor_detail {

struct node;
struct access;

template <class T>
using if_number = std::enable_if_t<std::is_arithmetic_v<T>, int>;

template <class T>
constexpr dtype dtype_of() {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8,
                "cotan: the elements of a tensor are bools, integers, floats or doubles");
  constexpr dtype signs[] = {dtype::int8, dtype::int16, dtype::int32, dtype::int64};
  constexpr dtype others[] = {dtype::uint8, dtype::uint16, dtype::uint32, dtype::uint64};
  if constexpr (std::is_same_v<T, bool>)
    return dtype::boolean;
  else if constexpr (std::is_floating_point_v<T>)
    return sizeof(T) == 4 ? dtype::float32 : dtype::float64;
  else
    return (std::is_signed_v<T> ? signs : others)[sizeof(T) == 8 ? 3 : sizeof(T) / 2];
}

/// std::vector<bool> has no array of bools inside.
template <class T>
using stored = std::conditional_t<std::is_same_v<T, bool>, unsigned char, T>;

} // namespace tensor_detail

/// A dense, row-major array that never changes, so copies share their elements. Inside `jit`,
/// `grad`, a loop or a branch it is traced: it has a shape and a dtype, but no elements yet.
class Tensor {
public:
  /// Holds nothing, and can only be assigned to.
  Tensor() = default;
  /// These copy the elements, and take the dtype from T.
  template <class T, tensor_detail::if_number<T> = 0>
  explicit Tensor(T scalar) : Tensor(&scalar, Shape()) {}
  template <class T, tensor_detail::if_number<T> = 0>
  explicit Tensor(std::initializer_list<T> elements)
      : Tensor(elements, Shape(1, static_cast<std::int64_t>(elements.size()))) {}
  template <class T, tensor_detail::if_number<T> = 0>
  explicit Tensor(const std::vector<T> &elements)
      : Tensor(elements, Shape(1, static_cast<std::int64_t>(elements.size()))) {}
  template <class T, tensor_detail::if_number<T> = 0>
  Tensor(std::initializer_list<T> elements, const Shape &shape)
      : Tensor(tensor_detail::dtype_of<T>(), shape, elements.begin(), elements.size()) {}
  template <class T, tensor_detail::if_number<T> = 0>
  Tensor(const std::vector<T> &elements, const Shape &shape)
      : Tensor(tensor_detail::dtype_of<T>(), shape, dense(elements).data(), elements.size()) {}
  template <class T, tensor_detail::if_number<T> = 0>
  Tensor(const T *elements, const Shape &shape)
      : Tensor(tensor_detail::dtype_of<T>(), shape, elements, uncounted) {}

  Tensor(const Tensor &) = default;
  Tensor(Tensor &&) noexcept = default;
  // Only for lvalues, since `x[i] = y` would change nothing. Use index_set for that.
  Tensor &operator=(const Tensor &) & = default;
  Tensor &operator=(Tensor &&) & noexcept = default;
  ~Tensor() = default;

  [[nodiscard]] cotan::dtype dtype() const;
  [[nodiscard]] const Shape &shape() const;
  /// Here and everywhere, a negative axis counts from the last.
  [[nodiscard]] std::int64_t shape(std::int64_t axis) const;
  [[nodiscard]] std::int64_t rank() const;
  [[nodiscard]] std::int64_t size() const;
  [[nodiscard]] bool is_traced() const;

  /// Along the first axis, where a negative index counts from the end.
  Tensor operator[](std::int64_t index) const;
  /// As `take` along the first axis.
  Tensor operator[](const Tensor &indices) const;

  /// The one element, converted.
  template <class T>
  [[nodiscard]] T item() const {
    T value{};
    read("item", tensor_detail::dtype_of<T>(), &value, 1);
    return value;
  }
  /// All the elements, converted.
  template <class T>
  [[nodiscard]] std::vector<T> to_vector() const {
    std::vector<tensor_detail::stored<T>> values(is_traced() ? 0 : size());
    read("to_vector", tensor_detail::dtype_of<T>(), values.data(), values.size());
    if constexpr (std::is_same_v<T, bool>)
      return {values.begin(), values.end()};
    else
      return values;
  }
  /// The elements themselves, which must be of type T. They last while any copy of the tensor does.
  template <class T>
  [[nodiscard]] const T *data() const {
    return static_cast<const T *>(elements(tensor_detail::dtype_of<T>()));
  }
  explicit operator bool() const;

private:
  friend tensor_detail::access;
  static constexpr std::size_t uncounted = ~std::size_t{0};

  template <class T>
  static const std::vector<T> &dense(const std::vector<T> &elements) {
    return elements; // NOLINT(bugprone-return-const-ref-from-parameter): used within the call.
  }
  static std::vector<unsigned char> dense(const std::vector<bool> &elements) {
    return {elements.begin(), elements.end()};
  }

  Tensor(cotan::dtype type, const Shape &shape, const void *elements, std::size_t count);
  void read(const char *op, cotan::dtype type, void *to, std::size_t count) const;
  [[nodiscard]] const void *elements(cotan::dtype type) const;

  std::shared_ptr<const tensor_detail::node> node;
};

/// An operand that may be a C++ number, which takes the dtype of the tensor that it meets.
class TensorOrNumber {
public:
  TensorOrNumber(Tensor tensor) : tensor(std::move(tensor)) {}
  template <class T, tensor_detail::if_number<T> = 0>
  TensorOrNumber(T value)
      : number(value), is_number(true), type(std::is_same_v<T, bool>       ? dtype::boolean
                                             : std::is_floating_point_v<T> ? dtype::float32
                                                                           : dtype::int32) {}

private:
  friend tensor_detail::access;

  Tensor tensor;
  long double number = 0;
  bool is_number = false;
  /// That of a number that meets no tensor.
  dtype type = dtype::boolean;
};

/// As in "float32[2] = [1, 2.5]". Over 1,000 elements are abridged.
std::ostream &operator<<(std::ostream &out, const Tensor &x);
std::ostream &operator<<(std::ostream &out, dtype type);

} // namespace tensor_v1
} // namespace cotan
