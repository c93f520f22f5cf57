#include "Tensor/Nests/Lowering.h"

#include "Tensor/Indices/Scale.h"

namespace cotan {

/// The scalar that all elements of a constant, or of a broadcast, are. It lets the op see its
/// value.
static Number splatOf(const Array &array) {
  Number number;
  for (const Value part : array.parts) {
    auto map = part.getDefiningOp<nest::MapOp>();
    const Value element =
        map ? map.getBody()->getTerminator()->getOperand(cast<OpResult>(part).getResultNumber())
            : part;
    if (!map || isDefinedIn(element, map))
      return {};
    number.push_back(element);
  }
  return number;
}

static Number elementAt(Lowering &l, Operation *op, ValueRange indices) {
  Builder &b = l.b;
  SmallVector<Number, 3> operands;
  for (const Array &array : l.arraysOf(op->getOperands())) {
    operands.push_back(splatOf(array));
    if (operands.back().empty())
      operands.back() = l.at(array, indices);
  }
  const StringRef name = op->getName().stripDialect();
  const Type element = elementOf(op->getOperands().back()), result = elementOf(op->getResult(0));
  if (name == "convert")
    return convert(b, operands[0], element, result);
  if (name == "select")
    return select(b, operands[0][0], operands[1], operands[2]);
  if (name == "scale")
    return {Scale::emit(b, operands[0][0], operands[1][0], op->getAttr("divides") != nullptr)};
  if (name == "compare")
    return {compare(b, caseOf(op, "comparison_direction"), operands[0], operands[1], element,
                    caseOf(op, "compare_type"))};
  if (name == "reduce_precision") {
    const Type working = workingTypeOf(element);
    const Value reduced = reducePrecision(
        b, convert(b, operands[0], element, working)[0],
        // A format as wide as the element's own changes nothing, not even its subnormals.
        integerOf(op, "exponent_bits") + cast<FloatType>(element).getFPMantissaWidth() >=
                element.getIntOrFloatBitWidth()
            ? INT_MAX
            : static_cast<int>(integerOf(op, "exponent_bits")),
        static_cast<int>(integerOf(op, "mantissa_bits")));
    return convert(b, {reduced}, working, element);
  }
  if (name != "map")
    return compute(b, name, operands, element);
  Values arguments;
  for (const Number &operand : operands)
    arguments.append(operand);
  return l.call(op->getRegion(0), arguments);
}

Values lowerElementwise(Lowering &l, Operation *op) {
  if (op->getNumOperands() == 0 || op->getNumResults() != 1 ||
      !llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>) ||
      !isa<RankedTensorType>(op->getResult(0).getType()))
    return {};
  return l.generate(shapeOf(op->getResult(0)),
                    [&](ValueRange indices) { return elementAt(l, op, indices); });
}

} // namespace cotan
