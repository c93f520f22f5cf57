#include "Pipelines/ArraySteps.h"

#include "Dialect/NN/NN.h"
#include "Tensor/Contract/Passes.h"
#include "Tensor/Derive/Passes.h"
#include "Tensor/Lower/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace cotan {
namespace {

using namespace mlir;

constexpr Knob canonicalisation[] = {
    {"max-ops", "The most ops that a program may have once its calls are inlined", 1'000'000},
    {"hoist-bytes", "The size up to which any invariant value may leave its loop", 1 << 20}};
constexpr Knob saturation[] = {{"nodes", "The most nodes in the e-graph of one expression", 3000},
                               {"rounds", "The most times that the equalities are applied", 12},
                               {"reassociate", "Whether chains of products may be regrouped", 1}};
constexpr Knob propagation[] = {
    {"shapes", "Whether to move broadcasts later and slices earlier", 1},
    {"transposes", "Whether to move transposes later", 1}};
constexpr Knob folding[] = {
    {"max-elements", "The largest constant to compute, other than a splat", 1024}};

constexpr Step contract[] = {
    {"cotan-canonicalise", "Inline calls, expand rare ops and apply exact identities",
     [](ModuleOp module, Settings s) { return canonicaliseArrays(module, s[0], s[1]); },
     canonicalisation},
    {"cotan-update-in-place", "Make loops add to elements, and not to whole arrays",
     plain<updateInPlace>},
    {"cotan-saturate", "Find the cheapest form of views and products, with an e-graph",
     [](ModuleOp module, Settings s) { return saturate(module, {s[0], s[1], s[2] != 0}); },
     saturation},
    {"cotan-propagate-layouts", "Move views so that less is computed and transposes cancel",
     [](ModuleOp module, Settings s) { return propagateLayouts(module, s[0], s[1]); }, propagation},
    {"cotan-fold-constants", "Compute small constants at compile time",
     [](ModuleOp module, Settings s) { return foldConstants(module, s[0]); }, folding},
};

constexpr Knob numerics[] = {
    {"widen", "Whether narrow floats are worked on as f32", 1},
    {"recognise", "Whether to improve the same functions where StableHLO spells them out", 1}};
constexpr Knob search[] = {{"exhaustive", "The most operands for which every order is tried", 10}};
constexpr Knob trust[] = {{"in-range", "Whether to assume that no index is out of range", 0}};

constexpr Step tensor[] = {
    {"cotan-lower-activations", "Write activations in StableHLO",
     [](ModuleOp module, Settings s) { return lowerActivations(module, {s[0] != 0, s[1] != 0}); },
     numerics},
    {"cotan-lower-einsum", "Order the products of each einsum",
     [](ModuleOp module, Settings s) { return lowerEinsum(module, s[0]); }, search},
    {"cotan-lower-indexing", "Write indexing as gathers and scatters",
     [](ModuleOp module, Settings s) { return lowerIndexing(module, s[0]); }, trust},
    {"cotan-lower-losses", "Write losses in StableHLO",
     [](ModuleOp module, Settings s) { return lowerLosses(module, {s[0] != 0, s[1] != 0}); },
     numerics},
};

constexpr Step derivatives[] = {
    {"cotan-differentiate-arrays", "Replace nn.jvp and nn.vjp by derivatives, and contract those",
     [](ModuleOp module, Settings) {
       return success(!hasDerivatives(module) || (succeeded(differentiateArrays(module)) &&
                                                  succeeded(runSteps(module, contract))));
     }},
    {"cotan-outline-transposes", "Make a module of each part that the engine will reverse",
     plain<outlineTransposes>},
};

constexpr Stage stages[] = {
    {"cotan-contract-stage", "Simplify a program of whole arrays", contract},
    {"cotan-tensor-stage", "From the nn dialect to StableHLO", tensor},
    {"cotan-derivative-stage", "Differentiate a program of whole arrays", derivatives},
};

} // namespace

void registerArrayDialects(DialectRegistry &registry) {
  registry
      .insert<chlo::ChloDialect, func::FuncDialect, nn::NNDialect, stablehlo::StableHLODialect>();
}

ArrayRef<Stage> arrayStages() { return stages; }

} // namespace cotan
