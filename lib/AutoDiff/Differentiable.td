#ifndef COTAN_DIFFERENTIABLE_TD
#define COTAN_DIFFERENTIABLE_TD

include "mlir/IR/OpBase.td"

def Differentiable : OpInterface<"Differentiable"> {
  let cppNamespace = "::cotan";
  let description = "The derivative rule of an op. A rule decides nothing about storage.";
  let methods = [
    InterfaceMethod<"Emits the op with its shadows and, in forward mode, its tangents.",
                    "void", "forward", (ins "::cotan::ForwardSweep &":$sweep)>,
    InterfaceMethod<"Emits what takes the adjoints of the results to the operands.",
                    "void", "reverse", (ins "::cotan::ReverseSweep &":$sweep)>,
  ];
}

#endif
