// Index expressions as polynomials over 64-bit integers, so that `j * side + i` has a stride in j.
#pragma once

#include "Dialect/Builder.h"

namespace cotan {

class Polynomial {
public:
  /// An integer that is not looked into, extended to 64 bits.
  struct Atom {
    Value value;
    bool isSigned = true;
    bool operator==(const Atom &) const = default;
  };
  struct Term {
    int64_t factor;
    SmallVector<Atom, 2> atoms;
  };

  Polynomial() = default;
  explicit Polynomial(int64_t constant);
  /// Looks through arithmetic that cannot wrap. The result equals `value`, sign-extended, wherever
  /// `value` is not poison.
  static Polynomial of(Value value);
  static Polynomial of(Atom atom);

  Polynomial operator+(const Polynomial &other) const;
  Polynomial operator-(const Polynomial &other) const { return *this + other * Polynomial(-1); }
  Polynomial operator*(const Polynomial &other) const;
  bool operator==(const Polynomial &other) const { return (*this - other).terms.empty(); }

  std::optional<int64_t> asConstant() const;
  int64_t constantTerm() const;
  /// What every other term is a multiple of; 0 if there is none.
  int64_t granularity() const;
  /// The terms that mention `variable`, divided by it once.
  Polynomial coefficient(Value variable) const;
  /// The terms that do not mention `variable`.
  Polynomial without(Value variable) const;
  bool all(function_ref<bool(Value)> predicate) const;
  bool isInvariantIn(Operation *op) const;
  size_t size() const { return terms.size(); }

  /// `map` replaces atoms, if given.
  Value emit(Builder &b, function_ref<Value(Value)> map = nullptr) const;

private:
  void add(const Term &term);

  /// In order of first appearance, which keeps the emitted code reproducible.
  SmallVector<Term, 2> terms;
};

} // namespace cotan
