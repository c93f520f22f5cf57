// The tangents of triangular solves and of factorisations, as StableHLO has them and as JAX calls
// LAPACK for them. Each comes from differentiating the equation that the factors satisfy.
#include "Tensor/Derive/Forward/Tangents.h"

#include "Dialect/StableHLO/Lapack.h"
#include "Tensor/Derive/Windows.h"

namespace cotan::stablehlo {
namespace {

using enum ComparisonDirection;

/// Arithmetic on the last two dimensions of arrays.
class Matrices {
public:
  explicit Matrices(Arrays &b) : b(b) {}

  static int64_t rows(Value a) { return shapeOf(a).drop_back().back(); }
  static int64_t columns(Value a) { return shapeOf(a).back(); }

  Value conjugate(Value a) const { return kindOf(a) == 'c' ? b.apply<chlo::ConjOp>(a) : a; }
  Value transposed(Value a) const {
    Dims order = otherDims(rankOf(a), {});
    std::swap(order.end()[-1], order.end()[-2]);
    return b.transpose(a, order);
  }
  Value adjoint(Value a) const { return conjugate(transposed(a)); }

  Value product(Value x, Value y) const {
    const int64_t rank = rankOf(x);
    const Dims batch = otherDims(rank - 2, {});
    return b
        .contract({x, joined(batch, {rank, rank + 1})}, {y, joined(batch, {rank + 1, rank + 2})},
                  batch)
        .array;
  }

  /// Where the row compares so with the column.
  Value mask(Value a, ComparisonDirection direction) const {
    const auto type = typeOf(a).clone(b.getI32Type());
    return b.compare(direction, b.iota(type, rankOf(a) - 2), b.iota(type, rankOf(a) - 1));
  }
  Value part(Value a, ComparisonDirection direction) const {
    return b.select(mask(a, direction), a, b.like(a, 0));
  }
  Value diagonal(Value a) const { return b.sum(part(a, EQ), rankOf(a) - 1); }
  Value realOnly(Value a) const { return b.multiply(b.add(a, conjugate(a)), b.like(a, 0.5)); }

  /// The Hermitian matrix that one triangle of `a` stands for.
  Value hermitian(Value a, bool isLower) const {
    return b.select(mask(a, EQ), realOnly(a), b.select(mask(a, isLower ? GT : LT), a, adjoint(a)));
  }

  /// With `vector` along each row, or down each column.
  Value inRows(Value vector, Value a) const { return spread(vector, a, rankOf(a) - 2); }
  Value inColumns(Value vector, Value a) const { return spread(vector, a, rankOf(a) - 1); }

  /// The first rows and columns of `a`, with zeros where it has too few.
  Value resized(Value a, int64_t height, int64_t width) const {
    const Dims none(rankOf(a), 0);
    Dims more = none;
    more.end()[-2] = height - rows(a);
    more.back() = width - columns(a);
    return b.pad(a, none, more, none);
  }

  Value solve(Value a, Value right, bool isLeft, bool isLower, bool isUnit = false,
              Transpose transpose = Transpose::NO_TRANSPOSE) const {
    return TriangularSolveOp::create(b, right.getType(), a, right, isLeft, isLower, isUnit,
                                     transpose);
  }

private:
  Value spread(Value vector, Value a, int64_t dim) const {
    return b.spread(b.convert(vector, elementOf(a)), a, dim);
  }

  Arrays &b;
};

/// A X = B gives A dX = dB - dA X.
Values ofSolve(Tangents &t, Operation *op, bool isLeft, bool isLower, bool isUnit,
               Transpose transpose) {
  const Matrices m(t.b);
  const Value a = op->getOperand(0), x = op->getResult(0);
  Value rest = t.of(op->getOperand(1));
  if (Value da = t.of(a)) {
    da = m.part(da, isLower ? (isUnit ? GT : GE) : (isUnit ? LT : LE));
    if (transpose != Transpose::NO_TRANSPOSE)
      da = transpose == Transpose::ADJOINT ? m.adjoint(da) : m.transposed(da);
    rest = t.add(rest, t.b.apply<NegOp>(isLeft ? m.product(da, x) : m.product(x, da)));
  }
  return {m.solve(a, rest, isLeft, isLower, isUnit, transpose)};
}

/// A = L L' gives dL = L times the lower half of inverse(L) dA inverse(L').
Value ofCholesky(Tangents &t, Operation *op, bool isLower) {
  Arrays &b = t.b;
  const Matrices m(b);
  const Value factor = op->getResult(0), l = m.part(isLower ? factor : m.adjoint(factor), GE);
  const Value da = m.hermitian(t.of(op->getOperand(0)), isLower);
  const Value inner =
      m.solve(l, m.solve(l, da, true, true), false, true, false, Transpose::ADJOINT);
  const Value half = b.select(m.mask(inner, EQ), b.multiply(inner, b.like(inner, 0.5)), inner);
  const Value dl = m.product(l, m.part(half, GE));
  return isLower ? dl : m.adjoint(dl);
}

/// Where each row comes from, after LAPACK's exchanges, which count from 1.
Value permutationOf(Arrays &b, Value pivots, int64_t rows) {
  const int64_t last = rankOf(pivots) - 1;
  const Dims batch(shapeOf(pivots).drop_back());
  const Value start = b.iota(typeOf(pivots).clone(joined(batch, rows)), last);
  const auto exchange = [&](Value step, ValueRange carried) {
    const Value order = carried[0];
    Values starts(last, b.like(step, 0));
    starts.push_back(step);
    const Value pivot = b.dynamicSlice(pivots, starts, joined(batch, 1));
    const Value other = b.subtract(pivot, b.like(pivot, 1));
    const auto each = [&](Value one) {
      return b.broadcast(one, shapeOf(order), otherDims(last + 1, {}));
    };
    const Value swapped = b.select(b.compare(EQ, start, each(other)),
                                   each(b.dynamicSlice(order, starts, joined(batch, 1))), order);
    return Values{b.update(swapped, gatherAlong(b, order, other, last), starts)};
  };
  return b.loop(shapeOf(pivots).back(), start, exchange).getResult(1);
}

/// P A = L U. With both made square by ones on the diagonal, inverse(L) P dA inverse(U) has
/// inverse(L) dL below its diagonal, and dU inverse(U) elsewhere.
Value ofLu(Tangents &t, Operation *op) {
  Arrays &b = t.b;
  const Matrices m(b);
  const Value lu = op->getResult(0);
  const int64_t rows = m.rows(lu), columns = m.columns(lu), rank = rankOf(lu);
  Value l = m.part(m.resized(lu, rows, rows), GT), u = m.part(m.resized(lu, columns, columns), LE);
  l = b.select(m.mask(l, EQ), b.like(l, 1), l);
  const Value row = b.iota(typeOf(u).clone(b.getI32Type()), rank - 2);
  const Value isExtra = b.compare(GE, row, b.like(row, static_cast<double>(rows)));
  u = b.select(b.apply<AndOp>(isExtra, m.mask(u, EQ)), b.like(u, 1), u);
  const Value order = b.spread(permutationOf(b, op->getResult(1), rows), lu, rank - 1);
  const Value da = gatherAlong(b, t.of(op->getOperand(0)), order, rank - 2);
  const Value inner = m.solve(u, m.solve(l, da, true, true, true), false, false);
  return b.add(m.product(l, m.part(inner, GT)), m.product(m.part(inner, LE), u));
}

/// A V = V W gives dW and the rotation of V from V' dA V. Equal eigenvalues make that infinite.
Values ofSpectrum(Tangents &t, Operation *op, bool isLower) {
  Arrays &b = t.b;
  const Matrices m(b);
  const Value v = op->getResult(0), w = op->getResult(1);
  const Value inner =
      m.product(m.adjoint(v), m.product(m.hermitian(t.of(op->getOperand(0)), isLower), v));
  const Value gaps = b.subtract(m.inRows(w, v), m.inColumns(w, v));
  return {m.product(v, t.over(m.part(inner, NE), gaps)), b.convert(m.diagonal(inner), elementOf(w)),
          Value()};
}

/// A = U S V', with no more singular vectors than singular values.
Values ofSingularValues(Tangents &t, Operation *op) {
  Arrays &b = t.b;
  const Matrices m(b);
  const Value da = t.of(op->getOperand(0)), s = op->getResult(1), u = op->getResult(2),
              v = m.adjoint(op->getResult(3));
  const Value dav = m.product(da, v), inner = m.product(m.adjoint(u), dav);
  const Value right = m.inRows(s, inner), left = m.inColumns(s, inner);
  const auto turn = [&](Value side) {
    const Value scaled = b.multiply(inner, side);
    return t.over(m.part(b.add(scaled, m.adjoint(scaled)), NE),
                  b.multiply(b.subtract(right, left), b.add(right, left)));
  };
  const Value phase = t.over(m.part(b.subtract(inner, m.realOnly(inner)), EQ), right);
  Value du = m.product(u, b.add(turn(right), phase)), dv = m.product(v, turn(left));
  if (m.rows(da) > m.columns(da))
    du = b.add(du, t.over(b.subtract(dav, m.product(u, inner)), m.inRows(s, u)));
  if (m.rows(da) < m.columns(da))
    dv = b.add(dv, t.over(b.subtract(m.product(m.adjoint(da), u), m.product(v, m.adjoint(inner))),
                          m.inRows(s, v)));
  return {Value(), b.convert(m.diagonal(inner), elementOf(s)), du, m.adjoint(dv), Value()};
}

/// The same call with vectors, which the tangents of the values need.
Operation *withVectors(Arrays &b, CustomCallOp call, char mode, bool areThin) {
  Operation *copy = b.clone(*call);
  for (const StringRef holder : {"mhlo.backend_config", "backend_config"})
    if (const auto old = copy->getAttrOfType<DictionaryAttr>(holder)) {
      NamedAttrList options(old);
      options.set("mode", b.getIntegerAttr(b.getIntegerType(8, /*isSigned=*/false), mode));
      copy->setAttr(holder, options.getDictionary(b.getContext()));
    }
  if (areThin) {
    const Value a = call.getOperand(0);
    const ArrayRef<int64_t> batch = shapeOf(a).drop_back(2);
    const int64_t count = shapeOf(call.getResult(1)).back();
    copy->getResult(2).setType(typeOf(a).clone(joined(batch, {Matrices::rows(a), count})));
    copy->getResult(3).setType(typeOf(a).clone(joined(batch, {count, Matrices::columns(a)})));
  }
  return copy;
}

Values ofSingularCall(Tangents &t, CustomCallOp call) {
  const Value a = call.getOperand(0);
  const int64_t mode = optionOf(call, "mode");
  if (mode == 'S' || (mode == 'A' && Matrices::rows(a) == Matrices::columns(a)))
    return ofSingularValues(t, call);
  Values tangents = t.unknown(call, "the singular vectors beyond the rank have no derivative",
                              "ask for the others alone, with full_matrices=False");
  tangents[1] = ofSingularValues(t, withVectors(t.b, call, 'S', true))[1];
  return tangents;
}

Values ofLapack(Tangents &t, CustomCallOp call) {
  const std::optional<LapackCall> known = LapackCall::of(call);
  const StringRef routine = known && known->problem.empty() ? known->routine : "";
  const auto is = [&](StringRef option, char letter) { return optionOf(call, option) == letter; };
  const Matrices m(t.b);
  if (routine == "trsm")
    return ofSolve(t, call, is("side", 'L'), is("uplo", 'L'), is("diag", 'U'),
                   is("trans_x", 'N')   ? Transpose::NO_TRANSPOSE
                   : is("trans_x", 'T') ? Transpose::TRANSPOSE
                                        : Transpose::ADJOINT);
  if (routine == "potrf") {
    // LAPACK leaves the other triangle as it was.
    const Value da = t.of(call.getOperand(0));
    return {
        t.b.select(m.mask(da, is("uplo", 'L') ? GE : LE), ofCholesky(t, call, is("uplo", 'L')), da),
        Value()};
  }
  if (routine == "getrf")
    return {ofLu(t, call), Value(), Value()};
  if (routine == "syevd")
    return ofSpectrum(t, is("mode", 'V') ? call : withVectors(t.b, call, 'V', false),
                      is("uplo", 'L'));
  return routine == "gesvd" ? ofSingularCall(t, call) : Values();
}

} // namespace

Values solverTangents(Tangents &t, Operation *op) {
  if (auto solve = dyn_cast<TriangularSolveOp>(op))
    return ofSolve(t, op, solve.getLeftSide(), solve.getLower(), solve.getUnitDiagonal(),
                   solve.getTransposeA());
  if (auto cholesky = dyn_cast<CholeskyOp>(op))
    return {ofCholesky(t, op, cholesky.getLower())};
  auto call = dyn_cast<CustomCallOp>(op);
  return call ? ofLapack(t, call) : Values();
}

} // namespace cotan::stablehlo
