// What the files that lower StableHLO's ops to nests share.
#pragma once

#include "Dialect/StableHLO/Settings.h"
#include "Tensor/Nests/Scalars.h"

namespace cotan {

/// A lowered tensor. Complex ones are two planes, and one with a single element is a scalar.
struct Array {
  Values parts;
  Shape shape;
  /// As StableHLO has it.
  Type element;

  int64_t rank() const { return std::ssize(shape); }
};

using Arrays = SmallVector<Array, 2>;

/// Arrays of the same shapes and types as `like`, which have `parts` between them.
Arrays regrouped(ArrayRef<Array> like, ValueRange parts);

class Lowering {
public:
  explicit Lowering(Builder &b) : b(b) {}

  Builder &b;

  /// Lowers the ops of a region here, and returns the parts of what it returns. It may be called
  /// for one region many times.
  Values call(Region &region, ValueRange arguments);
  bool hasFailed() const { return failed; }
  /// Reports that `op` cannot be lowered.
  void refuse(Operation *op, const Twine &cause, const Twine &remedy);

  /// Those of a tuple are the parts of its members, and a token has none.
  Values partsOf(ValueRange values) const;
  void bind(ValueRange values, ValueRange parts);
  Array arrayOf(Value tensor) const;
  Arrays arraysOf(ValueRange tensors) const;

  Number at(const Array &array, ValueRange indices);
  /// The scalars of the numbers of all the arrays.
  Values at(ArrayRef<Array> arrays, ValueRange indices);
  /// Parts whose scalars `body` gives for each index.
  Values generate(ArrayRef<int64_t> shape, ElementsAt body);
  /// Parts that start as those of `arrays`, and that `body` changes through buffers.
  Values update(ArrayRef<Array> arrays, function_ref<void(ArrayRef<Array> buffers)> body);
  /// For `update`, with nothing in it yet.
  Array empty(ArrayRef<int64_t> shape, Type element);
  Array converted(const Array &array, Type element);
  /// Into the buffers of `update`.
  void store(ValueRange scalars, ArrayRef<Array> buffers, ValueRange indices);

  /// One tensor, as C has it: a complex one gets a last dimension of 2.
  Value interleave(const Array &array);
  Array deinterleave(Value tensor, Type element);

  struct Padding {
    Shape low, high, interior;
  };
  /// The element of `array`, as `padding` spreads it out among copies of `filler`.
  Values atPadded(ArrayRef<Array> arrays, ValueRange indices, const Padding &padding,
                  ValueRange filler);

private:
  Values lower(Operation *op);

  DenseMap<Value, Values> lowered;
  bool failed = false;
};

/// Each returns the parts of all the results of `op`.
struct Rule {
  StringLiteral name;
  Values (*lower)(Lowering &, Operation *op);
};
ArrayRef<Rule> movementRules(), indexingRules(), reductionRules(), productRules(), sortingRules(),
    solverRules(), randomRules(), controlRules(), libraryRules();
/// Any op whose elements depend only on the same elements of its operands. Empty for other ops.
Values lowerElementwise(Lowering &lowering, Operation *op);

/// The types of the parts of values.
SmallVector<Type> partTypesOf(TypeRange types);
Type elementOf(Value tensor);
/// The low and high ends of the attribute `padding`, and the gaps that `dilations` leave.
Lowering::Padding paddingOf(Operation *op, size_t rank, StringRef dilations);

template <class Range>
auto pick(const Range &all, ArrayRef<int64_t> positions) {
  return llvm::map_to_vector<6>(positions, [&](int64_t position) { return all[position]; });
}
/// Sets `all` at `positions`.
void put(Values &all, ArrayRef<int64_t> positions, ValueRange values);
/// The dimensions below `rank` that are in neither list.
Shape dimensionsBut(int64_t rank, ArrayRef<int64_t> some, ArrayRef<int64_t> more = {});

} // namespace cotan
