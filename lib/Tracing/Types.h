// The types of tensors, their elements on the host, and errors about them.
#pragma once

#include <cotan/tensor/core.hpp>

#include <span>
#include <string>

namespace cotan::tracing {

using Tensors = std::vector<Tensor>;
using Dims = std::vector<int64_t>;

/// While it lives, errors on this thread are those of `name`. An op that is made of others keeps
/// the blame, until a null name hands control to the user's code.
class Blame {
public:
  explicit Blame(const char *name);
  Blame(const Blame &) = delete;
  ~Blame();

  static const char *current();

private:
  const char *outer;
};

[[noreturn]] void fail(const std::string &cause, const std::string &remedy);

/// Each can stand for those before it.
enum class Kind : uint8_t { Bool, Integer, Float };

Kind kindOf(dtype type);
inline Kind kindOf(const Tensor &x) { return kindOf(x.dtype()); }
bool isUnsigned(dtype type);
int64_t bytesOf(dtype type);
/// As NumPy spells it.
std::string nameOf(dtype type);
std::string mlirNameOf(dtype type);

/// A long double holds every value of every dtype.
long double load(dtype type, const void *from);
/// Rounds to a float, and truncates to an integer, which must hold the result.
void store(long double value, dtype type, void *to);

struct Type {
  dtype element;
  Shape shape;

  /// Fails for a shape that no tensor can have.
  int64_t count() const;
  /// As in "float32[2,3]".
  std::string str() const;
  std::string mlir() const;
  bool operator==(const Type &) const = default;
};

/// As in "[2,3]".
std::string str(const Dims &dims);
std::string str(const Tensor &x);
inline std::string str(int64_t number) { return std::to_string(number); }

template <class Range, class Spell>
std::string join(const Range &range, const Spell &spell, const char *separator = ", ") {
  std::string text;
  for (bool isFirst = true; const auto &item : range) {
    text += isFirst ? "" : separator;
    text += spell(item);
    isFirst = false;
  }
  return text;
}

inline std::string str(const Tensors &all) {
  return join(all, [](const Tensor &x) { return str(x); });
}

/// `axis` of `x`, made non-negative. `added` counts axes that the op is to insert.
int64_t axisOf(const Tensor &x, int64_t axis, int64_t added = 0);
/// From `begin` up to `end`.
Dims sequence(int64_t begin, int64_t end);

} // namespace cotan::tracing
