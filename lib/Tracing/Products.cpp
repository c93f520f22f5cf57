// Products of matrices, and einsum.
#include "Tracing/EinsumShape.h"
#include "Tracing/Operands.h"

namespace cotan::inline tensor_v1 {

using namespace tracing;

static Shape batchOf(const Tensor &x) {
  return {x.shape().begin(), x.shape().end() - std::min<int64_t>(x.rank(), 2)};
}

Tensor matmul(const Tensor &a, const Tensor &b) {
  Op op("matmul");
  const auto refuse = [&](const std::string &cause, const std::string &remedy) {
    fail("cannot multiply " + str(a) + " by " + str(b) + ": " + cause, remedy);
  };
  if (a.rank() == 0 || b.rank() == 0)
    refuse("a scalar is no matrix", "use * to scale");
  const int64_t columns = a.shape(-1), rows = b.shape(b.rank() == 1 ? 0 : -2);
  if (columns != rows)
    refuse("the first has " + str(columns) + " columns, and the second " + str(rows) + " rows",
           columns == b.shape(-1) ? "transpose the second" : "check their order, or transpose one");
  const std::optional<Shape> batch = broadcastShapes(batchOf(a), batchOf(b));
  if (!batch)
    refuse("their batches do not broadcast", "before the last two, extents must be equal or 1");

  Tensors factors = promoted({a, b}, Kind::Integer);
  Shape shape = *batch;
  if (a.rank() > 1)
    shape.push_back(a.shape(-2));
  if (b.rank() > 1)
    shape.push_back(b.shape(-1));
  std::string numbers;
  if (a.rank() > 1 && b.rank() > 2) {
    for (Tensor &x : factors) {
      Shape whole = *batch;
      whole.insert(whole.end(), {x.shape(-2), x.shape(-1)});
      x = broadcast_to(x, whole);
    }
    const std::string axes = str(sequence(0, std::ssize(*batch)));
    numbers = "lhs_batching_dimensions = " + axes + ", rhs_batching_dimensions = " + axes + ", ";
  }
  numbers += "lhs_contracting_dimensions = [" + str(factors[0].rank() - 1) +
             "], rhs_contracting_dimensions = [" + str(std::ssize(batchOf(factors[1]))) + "]";
  return op.finish(emit("dot_general", factors, {factors[0].dtype(), shape},
                        "dot_dimension_numbers = #stablehlo.dot<" + numbers + ">"));
}

Tensor einsum(const std::string &equation, const Tensors &operands) {
  Op op("einsum");
  std::vector<Shape> shapes;
  for (const Tensor &x : operands)
    shapes.push_back(x.shape());
  const auto shape = einsumShape(equation, shapes);
  if (const auto *cause = std::get_if<std::string>(&shape))
    fail("\"" + equation + "\" does not fit (" + str(operands) + "): " + *cause,
         "give each operand a letter for each axis, as in \"ij,jk->ik\"");
  std::string compact = equation;
  std::erase_if(compact, [](char letter) { return letter <= ' '; });
  const Tensors alike = promoted({operands.begin(), operands.end()}, Kind::Integer);
  return op.finish(emit("nn.einsum", alike, {alike[0].dtype(), std::get<Shape>(shape)},
                        "equation = \"" + compact + "\""));
}

} // namespace cotan::inline tensor_v1
