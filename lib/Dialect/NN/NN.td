#ifndef COTAN_NN_TD
#define COTAN_NN_TD

include "../StableHLO/Traits.td"
include "mlir/IR/EnumAttr.td"

def NN_Dialect : Dialect {
  let name = "nn";
  let cppNamespace = "::cotan::nn";
  let summary = "Activations, einsum, indexing, losses and derivatives, which become StableHLO";
  let dependentDialects = ["::cotan::chlo::ChloDialect", "::cotan::stablehlo::StableHLODialect"];
}

class Cases<string name, list<string> cases>
    : I32EnumAttr<name, name,
                  !foreach(i, !range(cases), I32EnumAttrCase<cases[i], i, !tolower(cases[i])>)> {
  let cppNamespace = "::cotan::nn";
}
// What an index out of range does. A dropped read gives 0.
def OutOfRange : Cases<"OutOfRange", ["Wrap", "Clamp", "Drop"]>;
def Reduction : Cases<"Reduction", ["None", "Sum", "Mean"]>;

// A negative axis counts from the last.
defvar Axis = DefaultValuedAttr<Int, "-1">;

class NNOp<string mnemonic, dag inputs, list<Trait> traits> : Op<NN_Dialect, mnemonic, [Pure] # traits> {
  let arguments = inputs;
  let results = (outs Array:$result);
}

class Activation<string mnemonic, dag settings = (ins), list<Trait> traits = [Pointwise]>
    : NNOp<mnemonic, !con((ins Floats:$operand), settings),
           [SameOperandsAndResultType, Constrained] # traits> {
  let assemblyFormat = "$operand attr-dict `:` type($result)";
}

class AlongAxis<string mnemonic> : Activation<mnemonic, (ins Axis:$axis), []> {
  let hasVerifier = 1;
}

// Inferring the result's type also checks the operands.
class Inferred<string mnemonic, dag inputs, string keyword = "">
    : NNOp<mnemonic, inputs, [InferTypeOpAdaptor, Constrained]> {
  let assemblyFormat = keyword # " operands attr-dict `:` functional-type(operands, results)";
}

class Loss<string mnemonic, dag settings = (ins)>
    : Inferred<mnemonic,
               !con((ins Floats:$predictions, Array:$targets, Reduction:$reduction), settings),
               "$reduction">;

def ReluOp : Activation<"relu">;
def LeakyReluOp : Activation<"leaky_relu", (ins DefaultValuedAttr<F64Attr, "0.01">:$slope)>;
def EluOp : Activation<"elu", (ins DefaultValuedAttr<F64Attr, "1.0">:$alpha)>;
def GeluOp : Activation<"gelu", (ins UnitAttr:$approximate)>;
def SiluOp : Activation<"silu">;
def SoftplusOp : Activation<"softplus">;
def SoftmaxOp : AlongAxis<"softmax">;
def LogSoftmaxOp : AlongAxis<"log_softmax">;
def LogSumExpOp : Inferred<"logsumexp", (ins Floats:$operand, Axis:$axis)>;

def EinsumOp : Inferred<"einsum", (ins Variadic<Numbers>:$inputs, StrAttr:$equation), "$equation">;

def TakeOp : Inferred<"take",
    (ins Array:$operand, Integers:$indices, OutOfRange:$mode, Axis:$axis), "$mode">;
def TakeAlongAxisOp : Inferred<"take_along_axis",
    (ins Array:$operand, Integers:$indices, OutOfRange:$mode, Axis:$axis), "$mode">;
// The adjoint of take.
def IndexAddOp : Inferred<"index_add",
    (ins Array:$operand, Integers:$indices, Array:$updates, OutOfRange:$mode, Axis:$axis), "$mode">;
def OneHotOp : NNOp<"one_hot", (ins Integers:$indices, OutOfRange:$mode, Axis:$axis), [Constrained]> {
  let assemblyFormat = "$mode $indices attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1;
}

def CrossEntropyOp : Loss<"cross_entropy">;
def BinaryCrossEntropyOp : Loss<"binary_cross_entropy">;
def SquaredErrorOp : Loss<"squared_error">;
def AbsoluteErrorOp : Loss<"absolute_error">;
def HuberOp : Loss<"huber", (ins DefaultValuedAttr<F64Attr, "1.0">:$delta)>;

//===- Derivatives --------------------------------------------------------------------------===//

// Its region may use values from outside, and ends in a stablehlo.return.
class WithBody<string mnemonic, Type operand, Type result>
    : Op<NN_Dialect, mnemonic, [RecursiveMemoryEffects, Constrained]> {
  let arguments = (ins Variadic<operand>:$inputs);
  let results = (outs Variadic<result>);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "`(` $inputs `)` attr-dict `:` functional-type(operands, results) $body";
  let hasRegionVerifier = 1;
}

// (x..., a tangent for each) -> (what the body returns for x, the tangents of its floating results)
def JvpOp : WithBody<"jvp", Inexact, Array>;
// (x..., a cotangent for each floating result) -> (what the body returns for x, the gradients)
def VjpOp : WithBody<"vjp", Inexact, Array>;
// (y..., x...) -> y, whose tangents the body gives from those of x.
def CustomJvpOp : WithBody<"custom_jvp", Inexact, Inexact>;
// The transpose of the body, which is linear in its arguments, applied to the operands.
def TransposedOp : WithBody<"transposed", Inexact, Inexact>;

// Its operand, with no derivative.
def DetachOp : NNOp<"detach", (ins Array:$operand), [SameOperandsAndResultType, Constrained]> {
  let assemblyFormat = "$operand attr-dict `:` type($result)";
}

// The rest exist only between passes, and the reader refuses them.
def Internal : NativeOpTrait<"Internal"> { let cppNamespace = "::cotan::nn"; }

// A product or a quotient that is zero wherever its first operand is.
def ScaleOp : NNOp<"scale", (ins Inexact:$lhs, Inexact:$rhs, UnitAttr:$divides),
                   [SameOperandsAndResultType, Pointwise, Internal]> {
  let assemblyFormat = "(`divides` $divides^)? $lhs `,` $rhs attr-dict `:` type($result)";
}

// An array that is written before it is read.
def EmptyOp : NNOp<"empty", (ins), [Internal]> {
  let assemblyFormat = "attr-dict `:` type($result)";
}

// A tangent that no rule gives.
def UnknownOp : Op<NN_Dialect, "unknown", [Pure, Internal]> {
  let arguments = (ins Variadic<AnyType>:$tangents, StrAttr:$cause, StrAttr:$remedy);
  let results = (outs AnyType:$result);
  let extraClassDeclaration = [{ void report(); }];
}

// The gradients of the last arguments of `main` in the module `program`, whose first are constants.
def PullbackOp : Op<NN_Dialect, "pullback", [Pure, AttrSizedOperandSegments, Internal]> {
  let arguments = (ins FlatSymbolRefAttr:$program, Variadic<Array>:$constants,
                       Variadic<Inexact>:$seeds);
  let results = (outs Variadic<Inexact>);
  let assemblyFormat = [{
    $program `(` $constants `)` `(` $seeds `)` attr-dict `:`
    `(` type($constants) `)` functional-type($seeds, results)
  }];
}

#endif
