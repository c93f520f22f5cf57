#ifndef COTAN_OPS_TD
#define COTAN_OPS_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Cotan_Dialect : Dialect {
  let name = "cotan";
  let cppNamespace = "::cotan";
  let summary = "What differentiation and threading need beside scf, arith, math and llvm";
  let useDefaultAttributePrinterParser = 1;
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::func::FuncDialect",
                           "::mlir::LLVM::LLVMDialect", "::mlir::math::MathDialect",
                           "::mlir::scf::SCFDialect"];
}

def Cotan_PlaceAttr : AttrDef<Cotan_Dialect, "Place"> {
  let mnemonic = "place";
  let summary = "Bytes that an op may touch";
  let description = [{
    `size` bytes (0: any) at `start + k * stride` in an abstract object. `reach` says what else may
    be the same memory, and `kind` is the type that the source language guarantees for the access
    (0: none). `shadow` is 0 for the primal object, and k + 1 for its shadow in lane k.
  }];
  let parameters = (ins "int64_t":$object, DefaultValuedParameter<"unsigned", "0">:$reach,
                        DefaultValuedParameter<"int64_t", "0">:$start,
                        DefaultValuedParameter<"int64_t", "0">:$stride,
                        DefaultValuedParameter<"int64_t", "0">:$size,
                        DefaultValuedParameter<"unsigned", "0">:$kind,
                        DefaultValuedParameter<"unsigned", "0">:$shadow);
  let assemblyFormat = "`<` struct(params) `>`";
}

class Cotan_Op<string mnemonic, list<Trait> traits = []> : Op<Cotan_Dialect, mnemonic, traits>;

def Cotan_Pointer : Type<CPred<"::llvm::isa<::mlir::LLVM::LLVMPointerType>($_self)">, "pointer">,
                    BuildableType<"::mlir::LLVM::LLVMPointerType::get($_builder.getContext())">;

def Cotan_SaveOp : Cotan_Op<"save", [MemoryEffects<[MemWrite]>]> {
  let summary = "Offers a value of the forward sweep to the reverse sweep";
  let arguments = (ins AnyType:$value, I64Attr:$key);
  let assemblyFormat = "$key `,` $value attr-dict `:` type($value)";
}

def Cotan_RestoreOp : Cotan_Op<"restore", [NoMemoryEffect]> {
  let summary = "The value saved under the same key, in the iteration or call being reversed";
  let arguments = (ins I64Attr:$key);
  let results = (outs AnyType:$value);
  let assemblyFormat = "$key attr-dict `:` type($value)";
}

def Cotan_AccumulateOp : Cotan_Op<"accumulate", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Adds to memory; commutes with every other accumulate";
  let description = [{
    With `sparse`, the address may be invalid whenever the value is zero. Without `atomic`, no other
    thread may touch the address meanwhile, which cotan-share-accumulates sees to.
  }];
  let arguments = (ins AnyFloat:$value, Cotan_Pointer:$address, I64Attr:$alignment,
                       UnitAttr:$sparse, UnitAttr:$atomic);
  let assemblyFormat = [{
    (`sparse` $sparse^)? (`atomic` $atomic^)? $value `into` $address `align` $alignment attr-dict
    `:` type($value)
  }];
}

def Cotan_AllocOp : Cotan_Op<"alloc"> {
  let summary = "Memory for one iteration of the enclosing loop, or one call";
  let description = [{
    With `tape`, it lasts until the request ends, or the iteration of an enclosing loop that is
    marked `cotan.scoped`.
  }];
  let arguments = (ins I64:$bytes, I64Attr:$alignment, UnitAttr:$zeroed, UnitAttr:$tape);
  let results = (outs Res<Cotan_Pointer, "", [MemAlloc]>:$address);
  let assemblyFormat = "(`zeroed` $zeroed^)? (`tape` $tape^)? $bytes `align` $alignment attr-dict";
}

def Cotan_FreeOp : Cotan_Op<"free"> {
  let summary = "Calls a deallocator, at once or when the request ends";
  let arguments = (ins FlatSymbolRefAttr:$callee, Cotan_Pointer:$address, Variadic<I64>:$extra,
                       UnitAttr:$deferred);
  let assemblyFormat = "(`deferred` $deferred^)? $callee $address (`,` $extra^)? attr-dict";
}

def Cotan_BlockSizeOp : Cotan_Op<"block_size", [MemoryEffects<[MemRead]>]> {
  let summary = "How many bytes of a block from malloc are usable; 0 for null";
  let arguments = (ins Cotan_Pointer:$address);
  let results = (outs I64:$bytes);
  let assemblyFormat = "$address attr-dict";
}

def Cotan_CopyOp : Cotan_Op<"copy", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "memcpy, or memmove with `overlap`";
  let description = [{
    `layout` is what the source language says of the bytes (see Analysis/Layout.h). An `inert` copy
    has no derivative: typed loads and stores beside it carry that.
  }];
  let arguments = (ins Cotan_Pointer:$target, Cotan_Pointer:$source, I64:$bytes,
                       UnitAttr:$overlap, UnitAttr:$inert, OptionalAttr<StrAttr>:$layout);
  let assemblyFormat = [{
    (`overlap` $overlap^)? (`inert` $inert^)? $target `,` $source `,` $bytes (`as` $layout^)?
    attr-dict
  }];
}

def Cotan_FillOp : Cotan_Op<"fill", [MemoryEffects<[MemWrite]>]> {
  let summary = "memset; `layout` and `inert` are as for cotan.copy";
  let arguments = (ins Cotan_Pointer:$target, I8:$value, I64:$bytes, UnitAttr:$inert,
                       OptionalAttr<StrAttr>:$layout);
  let assemblyFormat = "(`inert` $inert^)? $target `,` $value `,` $bytes (`as` $layout^)? attr-dict";
}

def Cotan_LibmOp : Cotan_Op<"libm", [Pure]> {
  let summary = "A function of libm that the math dialect lacks, by its name for double";
  let arguments = (ins StrAttr:$function, Variadic<AnyType>:$arguments);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    $function `(` $arguments `)` attr-dict `:` functional-type($arguments, $result)
  }];
}

def Cotan_LimitThreadsOp : Cotan_Op<"limit_threads", [Pure]> {
  let summary = "Its first operand. A loop with this upper bound gets at most `threads` threads";
  let arguments = (ins I64:$iterations, I64:$threads);
  let results = (outs I64:$result);
  let assemblyFormat = "$iterations `to` $threads attr-dict";
}

def Cotan_PrivateOp : Cotan_Op<"private"> {
  let summary = "A thread's variable, as one iteration of its worksharing loop sees it";
  let description = [{
    If the loop gets threads, this becomes memory of the iteration's own, which with `initialised`
    starts as a copy of `variable`. If not, it becomes `variable`.
  }];
  let arguments = (ins Cotan_Pointer:$variable, I64:$bytes, UnitAttr:$initialised);
  let results = (outs Cotan_Pointer:$address);
  let assemblyFormat = "(`initialised` $initialised^)? $variable `,` $bytes attr-dict";
}

def Cotan_TeamOp : Cotan_Op<"team", [RecursiveMemoryEffects, SingleBlock]> {
  let summary = "Runs its body on several threads, and sums what they yield";
  let description = [{
    The body's arguments are the runtime's handle for the thread, and the bounds of the thread's
    block of iterations. A `limit` of 0 leaves the number of threads to OpenMP.
  }];
  let arguments = (ins I64:$iterations, I64:$limit);
  let results = (outs Variadic<AnyType>:$sums);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$iterations `limit` $limit (`->` type($sums)^)? $region attr-dict";
  let extraClassDeclaration = [{
    ::mlir::Value getMember() { return getBody()->getArgument(0); }
    ::mlir::Value getBegin() { return getBody()->getArgument(1); }
    ::mlir::Value getEnd() { return getBody()->getArgument(2); }
  }];
}

def Cotan_YieldOp : Cotan_Op<"yield", [Pure, Terminator, HasParent<"TeamOp">]> {
  let summary = "One thread's part of the sums of a team";
  let arguments = (ins Variadic<AnyType>:$sums);
  let assemblyFormat = "attr-dict ($sums^ `:` type($sums))?";
}

#endif
