#include "Tensor/Indices/Pieces.h"

#include "llvm/ADT/TypeSwitch.h"

namespace cotan {
namespace {

/// A boolean is 0 or 1.
struct Line {
  int64_t slope, offset;

  Line operator+(Line other) const { return {slope + other.slope, offset + other.offset}; }
  Line operator*(int64_t factor) const { return {slope * factor, offset * factor}; }
  Line operator-(Line other) const { return *this + other * -1; }
};

Line flat(int64_t value) { return {0, value}; }

/// Follows the arithmetic for the counters from `begin` on. Each decision on the way brings `end`
/// forward to where it would change.
class Stretch {
public:
  Stretch(const Counters &counters, int64_t begin) : counters(counters), begin(begin) {}

  std::optional<Piece> pieceOf(Value index) {
    const Line line = of(index);
    if (isLost)
      return std::nullopt;
    return Piece{begin, counter ? end : 1, line.slope, line.offset};
  }

  Value counter;

private:
  Line lose() {
    isLost = true;
    return flat(0);
  }

  Line of(Value value) {
    if (const auto found = known.find(value); found != known.end())
      return found->second;
    // The product of two such numbers cannot overflow.
    constexpr unsigned mostBits = 32;
    const Line line = isLost || !isa<IntegerType>(value.getType()) ? lose() : compute(value);
    const auto fits = [&](int64_t number) {
      const unsigned bits = value.getType().getIntOrFloatBitWidth();
      return bits == 1 ? line.slope == 0 && llvm::isUIntN(1, number)
                       : llvm::isIntN(std::min(bits, mostBits), number);
    };
    const bool isExact =
        !isLost && llvm::isIntN(mostBits, line.slope) && llvm::isIntN(mostBits, line.offset) &&
        fits(line.slope * begin + line.offset) && fits(line.slope * (end - 1) + line.offset);
    return known[value] = isExact ? line : lose();
  }

  bool less(Line x, Line y) {
    Line difference = x - y;
    const bool holds = difference.slope * begin + difference.offset < 0;
    if (!holds)
      difference = flat(-1) - difference;
    if (difference.slope > 0)
      end = std::min(end, llvm::divideCeilSigned(-difference.offset, difference.slope));
    return holds;
  }

  Line natural(Line line) { return less(line, flat(0)) ? lose() : line; }

  Line compare(arith::CmpIPredicate predicate, Line x, Line y) {
    using enum arith::CmpIPredicate;
    if (llvm::is_contained({ult, ule, ugt, uge}, predicate))
      std::tie(x, y) = std::pair(natural(x), natural(y));
    if (less(x, y))
      return flat(llvm::is_contained({ne, slt, sle, ult, ule}, predicate));
    if (less(y, x))
      return flat(llvm::is_contained({ne, sgt, sge, ugt, uge}, predicate));
    return flat(llvm::is_contained({eq, sle, sge, ule, uge}, predicate));
  }

  Line remainder(Line x, Line divisor) {
    if (divisor.slope != 0 || divisor.offset <= 0)
      return lose();
    if (less(x, flat(0)))
      return remainder(x * -1, divisor) * -1;
    const Line rest = x - divisor * ((x.slope * begin + x.offset) / divisor.offset);
    return less(rest, divisor) ? natural(rest) : lose();
  }

  Line compute(Value value) {
    const bool isBoolean = value.getType().isInteger(1);
    if (const auto constant = constantOf(value))
      return flat(isBoolean ? *constant & 1 : *constant);
    if (counters.contains(value) && !counter && llvm::isInt<32>(counters.lookup(value))) {
      counter = value;
      end = counters.lookup(value);
      return {1, 0};
    }
    Operation *op = value.getDefiningOp();
    if (!op || op->getNumOperands() == 0)
      return lose();
    const Line x = of(op->getOperand(0));
    if (isa<arith::SelectOp>(op))
      return of(op->getOperand(x.offset ? 1 : 2));
    const Line y = of(op->getOperands().back());
    // As a signed number, true is -1.
    if (op->getOperand(0).getType().isInteger(1))
      return isa<arith::AndIOp>(op)    ? flat(x.offset & y.offset)
             : isa<arith::OrIOp>(op)   ? flat(x.offset | y.offset)
             : isa<arith::XOrIOp>(op)  ? flat(x.offset ^ y.offset)
             : isa<arith::ExtUIOp>(op) ? x
                                       : lose();
    return TypeSwitch<Operation *, Line>(op)
        .Case([&](arith::AddIOp) { return x + y; })
        .Case([&](arith::SubIOp) { return x - y; })
        .Case([&](arith::MulIOp) {
          return y.slope == 0 ? x * y.offset : x.slope == 0 ? y * x.offset : lose();
        })
        .Case([&](arith::MinSIOp) { return less(x, y) ? x : y; })
        .Case([&](arith::MaxSIOp) { return less(x, y) ? y : x; })
        .Case([&](arith::RemSIOp) { return remainder(x, y); })
        .Case([&](arith::RemUIOp) { return remainder(natural(x), y); })
        .Case([&](arith::CmpIOp test) { return compare(test.getPredicate(), x, y); })
        .Case([&](arith::ExtUIOp) { return natural(x); })
        .Case<arith::ExtSIOp, arith::TruncIOp>([&](auto) { return x; })
        .Default([&](auto) { return lose(); });
  }

  const Counters &counters;
  int64_t begin, end = begin + 1;
  bool isLost = false;
  DenseMap<Value, Line> known;
};

/// Makes `piece` take in `next`, if one line goes through both.
bool join(Piece &piece, const Piece &next) {
  const auto liesOn = [](const Piece &points, const Piece &line) {
    return line.at(points.begin) == points.at(points.begin) &&
           line.at(points.end - 1) == points.at(points.end - 1);
  };
  if (!liesOn(next, piece) && !liesOn(piece, next))
    return false;
  const Piece line = liesOn(next, piece) ? piece : next;
  piece = {piece.begin, next.end, line.slope, line.offset};
  return true;
}

} // namespace

std::optional<PiecewiseIndex> PiecewiseIndex::of(Value index, const Counters &counters) {
  constexpr size_t mostPieces = 4, mostStretches = 16;
  PiecewiseIndex found;
  for (size_t count = 0; count < mostStretches && found.pieces.size() <= mostPieces; ++count) {
    const int64_t begin = found.pieces.empty() ? 0 : found.pieces.back().end;
    if (count > 0 && (!found.counter || begin == counters.lookup(found.counter)))
      return found;
    Stretch stretch(counters, begin);
    const auto piece = stretch.pieceOf(index);
    if (!piece)
      break;
    found.counter = stretch.counter;
    if (found.pieces.empty() || !join(found.pieces.back(), *piece))
      found.pieces.push_back(*piece);
  }
  return std::nullopt;
}

} // namespace cotan
