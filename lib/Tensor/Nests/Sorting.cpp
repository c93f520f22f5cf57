// A stable merge sort with the comparator inlined, and the selection of the k greatest.
#include "Tensor/Nests/Reducer.h"

#include "Dialect/Items.h"

namespace cotan {
namespace {

/// Whether the scalars of one element must come before those of another.
using Order = function_ref<Value(ValueRange, ValueRange)>;

Values joined(ValueRange first, ValueRange second) {
  Values all(first);
  llvm::append_range(all, second);
  return all;
}

/// One pass of merging runs of `width` in a row, from one side of the buffers to the other.
class Merger {
public:
  Merger(Lowering &l, ArrayRef<Array> buffers, ValueRange row, Value pass, Order precedes)
      : l(l), b(l.b), buffers(buffers), row(row), precedes(precedes), one(b.integer(1)),
        size(b.integer(buffers[0].shape.back())), width(arith::ShLIOp::create(b, one, pass)),
        both(b.add(width, width)), from(arith::AndIOp::create(b, pass, one)) {}

  /// Each step of a merge waits for the one before, so long rows take several merges in turns.
  void run() {
    constexpr int64_t together = 4, longRow = 512;
    Value done = b.integer(0);
    if (buffers[0].shape.back() >= longRow) {
      const Value groups = b.div(size, b.mul(both, b.integer(together)));
      emit(done, groups, together);
      done = b.mul(groups, b.integer(together));
    }
    emit(done, b.sub(b.div(b.add(size, b.sub(both, one)), both), done), 1);
  }

private:
  /// Runs `groups` times `count` merges, from number `first` on. Those of a group are as long.
  void emit(Value first, Value groups, int64_t count) {
    b.loop(b.integer(0), groups, {}, [&](Value group, ValueRange) {
       Values starts;
       for (const int64_t i : llvm::seq(count)) {
         const Value begin =
             b.mul(b.add(b.add(first, b.mul(group, b.integer(count))), b.integer(i)), both);
         starts.append({begin, b.min(b.add(begin, width), size)});
       }
       const Value length = b.min(both, b.sub(size, starts[0]));
       b.loop(b.integer(0), length, starts, [&](Value position, ValueRange heads) {
         Values next;
         for (const int64_t i : llvm::seq(count))
           next.append(step(heads.slice(2 * i, 2), starts[2 * i + 1], b.add(starts[2 * i], length),
                            b.add(starts[2 * i], position)));
         return next;
       });
       return Values();
     })->setAttr(items::hostLoop, b.getStringAttr("a sort"));
  }

  /// Without branches, which would be mispredicted half of the time.
  Values step(ValueRange heads, Value middle, Value end, Value target) {
    const Values left = l.at(buffers, joined(row, {from, b.min(heads[0], b.sub(middle, one))})),
                 right = l.at(buffers, joined(row, {from, b.min(heads[1], b.sub(end, one))}));
    const Value takesRight = b.both(
        b.less(heads[1], end), b.either(b.negate(b.less(heads[0], middle)), precedes(right, left)));
    l.store(select(b, takesRight, right, left), buffers, joined(row, {b.sub(one, from), target}));
    const Value advance = arith::ExtUIOp::create(b, b.getI64Type(), takesRight);
    return {b.add(heads[0], b.sub(one, advance)), b.add(heads[1], advance)};
  }

  Lowering &l;
  Builder &b;
  ArrayRef<Array> buffers;
  ValueRange row;
  Order precedes;
  Value one, size, width, both, from;
};

/// Sorts the rows whose elements `element` gives, and returns the first `kept` of each, in a
/// `shape` that has the sorted dimension at `dimension`.
Values sortRows(Lowering &l, ArrayRef<int64_t> shape, int64_t dimension, int64_t kept,
                ArrayRef<Type> elements, ElementsAt element, Order precedes) {
  Builder &b = l.b;
  const Shape others = dimensionsBut(shape.size(), dimension), rows = pick(shape, others);
  const int64_t size = shape[dimension], passes = llvm::Log2_64_Ceil(size);
  Shape sides = rows, result(shape);
  sides.append({2, size});
  result[dimension] = kept;
  const Arrays space =
      llvm::map_to_vector<2>(elements, [&](Type type) { return l.empty(sides, type); });
  const Arrays sorted = regrouped(space, l.update(space, [&](ArrayRef<Array> buffers) {
    emitNest(b, rows, {}, [&](ValueRange row) {
      emitNest(b, size, {}, [&](ValueRange position) {
        Values indices(row);
        indices.insert(indices.begin() + dimension, position[0]);
        l.store(element(indices), buffers, joined(row, {b.integer(0), position[0]}));
      });
      emitNest(b, passes, 0,
               [&](ValueRange pass) { Merger(l, buffers, row, pass[0], precedes).run(); });
    });
  }));
  return l.generate(result, [&](ValueRange indices) {
    return l.at(sorted, joined(pick(indices, others), {b.integer(passes % 2), indices[dimension]}));
  });
}

Values lowerSort(Lowering &l, Operation *op) {
  const Arrays inputs = l.arraysOf(op->getOperands());
  const int64_t rank = inputs[0].rank(), dimension = (integerOf(op, "dimension", -1) + rank) % rank;
  const auto precedes = [&](ValueRange first, ValueRange second) {
    Values arguments;
    for (const auto [x, y] : llvm::zip_equal(regrouped(inputs, first), regrouped(inputs, second)))
      arguments.append(joined(x.parts, y.parts));
    return l.call(op->getRegion(0), arguments)[0];
  };
  return sortRows(
      l, inputs[0].shape, dimension, inputs[0].shape[dimension],
      llvm::map_to_vector(op->getOperands(), elementOf),
      [&](ValueRange indices) { return l.at(inputs, indices); }, precedes);
}

/// Puts `element` among the sorted elements of a row before `end`, and drops the one at `end`.
void insert(Lowering &l, ArrayRef<Array> buffers, ValueRange row, Value end, ValueRange element,
            Order precedes) {
  Builder &b = l.b;
  b.repeat(end, [&](ValueRange hole) {
     const Value before = b.max(b.sub(hole[0], b.integer(1)), b.integer(0));
     const Values other = l.at(buffers, joined(row, before));
     const Value moves = b.both(b.less(b.integer(0), hole[0]), precedes(element, other));
     l.store(select(b, moves, other, element), buffers, joined(row, hole));
     return Values{moves, before};
   })->setAttr(items::hostLoop, b.getStringAttr("a top-k"));
}

/// Inserts those of a row's elements that belong among the `best`, which hold its first ones.
void offerRest(Lowering &l, ArrayRef<Array> best, ValueRange row, int64_t size,
               function_ref<Values(Value)> element, Order precedes) {
  constexpr int64_t block = 32;
  Builder &b = l.b;
  const int64_t kept = best[0].shape.back(), blocks = (size - kept) / block;
  const Value last = b.integer(kept - 1);
  const auto offer = [&](Value first, int64_t count) {
    emitNest(b, count, 0, [&](ValueRange position) {
      const Values next = element(b.add(position[0], first));
      b.when(precedes(next, l.at(best, joined(row, last))),
             [&] { insert(l, best, row, last, next, precedes); });
    });
  };
  // Most blocks have no such element, which vectors can show.
  emitNest(b, blocks, 0, [&](ValueRange number) {
    const Value first = b.add(b.mul(number[0], b.integer(block)), b.integer(kept));
    const Values worst = l.at(best, joined(row, last));
    const Value none = b.zero(b.getI32Type());
    auto count = b.loop(b.integer(0), b.integer(block), none, [&](Value i, ValueRange sum) {
      const Value isBetter = precedes(element(b.add(i, first)), worst);
      return Values{b.add(sum[0], arith::ExtUIOp::create(b, none.getType(), isBetter))};
    });
    count->setAttr(attr::independent, b.getUnitAttr());
    b.when(b.differ(count.getResult(0), none), [&] { offer(first, block); });
  });
  offer(b.integer(kept + blocks * block), (size - kept) % block);
}

Values lowerTopK(Lowering &l, Operation *op) {
  // Beyond this, moving elements up one by one may cost more than sorting the row.
  constexpr int64_t mostInserted = 128;
  Builder &b = l.b;
  const Array input = l.arrayOf(op->getOperand(0));
  const ArrayRef<int64_t> shape = shapeOf(op->getResult(0));
  const Type index = elementOf(op->getResult(1));
  const auto element = [&](ValueRange indices) {
    return joined(l.at(input, indices), convert(b, {indices.back()}, b.getI64Type(), index));
  };
  const auto precedes = [&](ValueRange first, ValueRange second) {
    return compare(b, "GT", first.drop_back(), second.drop_back(), input.element, "TOTALORDER");
  };
  const int64_t kept = shape.back();
  if (kept > mostInserted)
    return sortRows(l, input.shape, input.rank() - 1, kept, {input.element, index}, element,
                    precedes);
  return l.update(
      {l.empty(shape, input.element), l.empty(shape, index)}, [&](ArrayRef<Array> best) {
        emitNest(b, shape.drop_back(), {}, [&](ValueRange row) {
          emitNest(b, kept, 0, [&](ValueRange position) {
            const Values next = element(joined(row, position));
            l.store(next, best, joined(row, position));
            insert(l, best, row, position[0], next, precedes);
          });
          const auto elementAt = [&](Value position) { return element(joined(row, position)); };
          offerRest(l, best, row, input.shape.back(), elementAt, precedes);
        });
      });
}

} // namespace

ArrayRef<Rule> sortingRules() {
  static constexpr Rule rules[] = {{"sort", lowerSort}, {"top_k", lowerTopK}};
  return rules;
}

} // namespace cotan
