// Activations and losses, which are ops of the nn dialect.
#include "Tracing/Operands.h"

#include <bit>
#include <cinttypes>
#include <cstdio>

namespace cotan::inline tensor_v1 {

using namespace tracing;

namespace {

std::string setting(const std::string &name, double value) {
  char bits[24];
  std::snprintf(bits, sizeof bits, "0x%016" PRIX64, std::bit_cast<uint64_t>(value));
  return name + " = " + bits + " : f64";
}

Tensor activate(const char *name, const Tensor &x, const std::string &attributes = "") {
  Op op(name);
  const Tensor operand = floating(x);
  return op.finish(emit(std::string("nn.") + name, {operand}, typeOf(operand), attributes));
}

Tensor alongAxis(const char *name, const Tensor &x, int64_t axis) {
  const Blame blame(name);
  return activate(name, x, attribute("axis", axisOf(x, axis)));
}

/// `terms` is the shape of the loss before it is reduced.
Tensor emitLoss(const std::string &name, const Tensors &operands, const Shape &terms, reduction how,
                const std::string &settings = "") {
  const char *code = how == reduction::none ? "0" : how == reduction::sum ? "1" : "2";
  return emit(name, operands, {operands[0].dtype(), how == reduction::none ? terms : Shape()},
              settings + (settings.empty() ? "" : ", ") + "reduction = " + code + " : i32");
}

Tensor pairwiseLoss(const char *name, const char *hlo, const Tensor &predictions,
                    const Tensor &targets, reduction how, const std::string &settings = "") {
  Op op(name);
  // Broadcasting [n,1] against [n] would compare every pair, which is never meant.
  if (predictions.shape() != targets.shape())
    fail("the predictions " + str(predictions) + " and the targets " + str(targets) +
             " differ in shape",
         "a loss does not broadcast; reshape one of them");
  return op.finish(emitLoss(hlo, promoted({predictions, targets}, Kind::Float), predictions.shape(),
                            how, settings));
}

} // namespace

Tensor relu(const Tensor &x) { return activate("relu", x); }
Tensor silu(const Tensor &x) { return activate("silu", x); }
Tensor softplus(const Tensor &x) { return activate("softplus", x); }
Tensor elu(const Tensor &x, double alpha) { return activate("elu", x, setting("alpha", alpha)); }

Tensor leaky_relu(const Tensor &x, double slope) {
  return activate("leaky_relu", x, setting("slope", slope));
}

Tensor gelu(const Tensor &x, bool approximate) {
  return activate("gelu", x, approximate ? "approximate" : "");
}

Tensor softmax(const Tensor &x, int64_t axis) { return alongAxis("softmax", x, axis); }
Tensor log_softmax(const Tensor &x, int64_t axis) { return alongAxis("log_softmax", x, axis); }

Tensor logsumexp(const Tensor &x, int64_t axis) {
  Op op("logsumexp");
  axis = axisOf(x, axis);
  const Tensor operand = floating(x);
  Shape shape = x.shape();
  shape.erase(shape.begin() + axis);
  return op.finish(
      emit("nn.logsumexp", {operand}, {operand.dtype(), shape}, attribute("axis", axis)));
}

Tensor cross_entropy(const Tensor &logits, const Tensor &targets, reduction how) {
  Op op("cross_entropy");
  if (logits.rank() == 0 || logits.shape(-1) == 0)
    fail("the logits " + str(logits) + " have no classes", "put the classes along the last axis");
  const Shape batch(logits.shape().begin(), logits.shape().end() - 1);
  const bool areClasses = kindOf(targets) == Kind::Integer;
  if (targets.shape() != (areClasses ? batch : logits.shape()))
    fail("the logits " + str(logits) + " and the targets " + str(targets) + " do not fit",
         "give integer classes of shape " + str(batch) + ", or floating probabilities of shape " +
             str(logits.shape()));
  const Tensors operands =
      areClasses ? Tensors{floating(logits), targets} : promoted({logits, targets}, Kind::Float);
  return op.finish(emitLoss("nn.cross_entropy", operands, batch, how));
}

Tensor binary_cross_entropy(const Tensor &logits, const Tensor &targets, reduction how) {
  return pairwiseLoss("binary_cross_entropy", "nn.binary_cross_entropy", logits, targets, how);
}

Tensor squared_error(const Tensor &predictions, const Tensor &targets, reduction how) {
  return pairwiseLoss("squared_error", "nn.squared_error", predictions, targets, how);
}

Tensor absolute_error(const Tensor &predictions, const Tensor &targets, reduction how) {
  return pairwiseLoss("absolute_error", "nn.absolute_error", predictions, targets, how);
}

Tensor huber_loss(const Tensor &predictions, const Tensor &targets, double delta, reduction how) {
  return pairwiseLoss("huber_loss", "nn.huber", predictions, targets, how, setting("delta", delta));
}

} // namespace cotan::inline tensor_v1
