// Ops that other code computes: Fourier transforms, JAX's calls to LAPACK, and what the engine
// has reversed.
//
//   %l, %info = custom_call @lapack_spotrf_ffi(%a)
//     =>  nest.update ... { nest.invoke "cotan_lapack_potrf"('s', batch, n, 'L', %a, %l, %info) }
#include "Tensor/Nests/Lowering.h"

#include "Dialect/NN/NN.h"
#include "Dialect/StableHLO/Lapack.h"
#include "runtime/library_calls.h"

#include "mlir/IR/IRMapping.h"

#include "llvm/ADT/StringSwitch.h"

namespace cotan {
namespace {

/// Calls `callee` with `settings`, then the operands of `op`, then room for its results.
Values invoke(Lowering &l, Operation *op, StringRef callee, ArrayRef<int64_t> settings) {
  Builder &b = l.b;
  Values arguments = llvm::map_to_vector(settings, [&](int64_t one) { return b.integer(one); });
  for (const Array &array : l.arraysOf(op->getOperands()))
    arguments.push_back(l.interleave(array));
  Values empties, parts;
  for (const Value result : op->getResults()) {
    Shape shape(shapeOf(result));
    if (isa<ComplexType>(elementOf(result)))
      shape.push_back(2);
    empties.push_back(emitEmpty(b, shape, scalarTypeOf(elementOf(result))));
  }
  auto update = emitUpdate(b, empties, [&](ValueRange buffers) {
    llvm::append_range(arguments, buffers);
    nest::InvokeOp::create(b, callee, arguments);
  });
  for (const auto [tensor, result] : llvm::zip_equal(update.getResults(), op->getResults()))
    parts.append(l.deinterleave(tensor, elementOf(result)).parts);
  return parts;
}

Values lowerFft(Lowering &l, Operation *op) {
  const Type real = scalarTypeOf(elementOf(op->getOperand(0)));
  if (!real.isF32() && !real.isF64())
    return {};
  Shape lengths = integersOf(op, "fft_length");
  const int64_t batch = countOf(shapeOf(op->getResult(0)).drop_back(lengths.size()));
  lengths.insert(lengths.begin(), 3 - lengths.size(), 1);
  const int64_t kind = llvm::StringSwitch<int64_t>(caseOf(op, "fft_type"))
                           .Case("IFFT", cotan_fft_inverse)
                           .Case("RFFT", cotan_fft_of_real)
                           .Case("IRFFT", cotan_fft_to_real)
                           .Default(cotan_fft_forward);
  return invoke(l, op, "cotan_fft",
                {kind, real.getIntOrFloatBitWidth(), batch, lengths[0], lengths[1], lengths[2]});
}

Values lowerCustomCall(Lowering &l, Operation *op) {
  const StringRef target = op->getAttrOfType<StringAttr>("call_target_name").getValue();
  const std::optional<LapackCall> call = LapackCall::of(op);
  if (!call)
    l.refuse(op, "its target '" + target + "' is unknown",
             "write it with StableHLO's own ops, or with the factorisations in docs/tensors.md");
  else if (!call->problem.empty())
    l.refuse(op, "'" + target + "' " + call->problem,
             "export the program with a current release of JAX, for the CPU");
  return l.hasFailed() ? Values()
                       : invoke(l, op, ("cotan_lapack_" + call->routine).str(), call->settings);
}

/// For a program that is already transposed, and in nests.
Values inlineGradient(Lowering &l, Operation *op, func::FuncOp gradient) {
  IRMapping mapping;
  for (const auto [argument, operand] : llvm::zip_equal(gradient.getArguments(), op->getOperands()))
    mapping.map(argument, l.interleave(l.arrayOf(operand)));
  for (Operation &step : gradient.front().without_terminator())
    l.b.clone(step, mapping);
  Values parts;
  for (const auto [own, result] :
       llvm::zip_equal(gradient.front().back().getOperands(), op->getResults()))
    parts.append(l.deinterleave(mapping.lookup(own), elementOf(result)).parts);
  return parts;
}

/// The engine adds to the gradients and clears the seeds. It takes each of them as a primal too,
/// which it never touches.
Values lowerPullback(Lowering &l, Operation *op) {
  auto pullback = cast<nn::PullbackOp>(op);
  auto program = op->getParentOfType<ModuleOp>().lookupSymbol<ModuleOp>(pullback.getProgram());
  if (auto gradient = program.lookupSymbol<func::FuncOp>("gradient"))
    return inlineGradient(l, op, gradient);
  Values arguments, shadows, parts;
  for (const Array &array : l.arraysOf(pullback.getConstants()))
    arguments.push_back(l.interleave(array));
  for (const Value result : op->getResults()) {
    const Number zero = zeroOf(l.b, elementOf(result));
    shadows.push_back(
        l.interleave({l.generate(shapeOf(result), [&](ValueRange) { return Values(zero); }),
                      Shape(shapeOf(result)), elementOf(result)}));
  }
  for (const Array &array : l.arraysOf(pullback.getSeeds()))
    shadows.push_back(l.interleave(array));
  auto update = emitUpdate(l.b, shadows, [&](ValueRange buffers) {
    for (const Value buffer : buffers)
      arguments.append(2, buffer);
    nest::InvokeOp::create(l.b, (pullback.getProgram() + ".pullback").str(), arguments);
  });
  for (const auto [tensor, result] : llvm::zip(update.getResults(), op->getResults()))
    parts.append(l.deinterleave(tensor, elementOf(result)).parts);
  return parts;
}

} // namespace

ArrayRef<Rule> libraryRules() {
  static constexpr Rule rules[] = {
      {"custom_call", lowerCustomCall}, {"fft", lowerFft}, {"pullback", lowerPullback}};
  return rules;
}

} // namespace cotan
