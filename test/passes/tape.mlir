// RUN: cotan-opt %s --split-input-file --cotan-differentiation-stage | FileCheck %s

// The seed does not depend on the sum, so one loop does both sweeps.
// CHECK-LABEL: func @fused.derivative
// CHECK: scf.for
// CHECK: math.exp
// CHECK-NOT: math.exp
// CHECK: cotan.role = "fused forward and adjoint"
// CHECK-NOT: scf.for
func.func @fused(%x: !llvm.ptr {cotan.dup, cotan.no_alias}, %out: !llvm.ptr {cotan.dup}, %n: i64)
    attributes {cotan.request = "reverse"} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c8 = arith.constant 8 : i64
  %zero = arith.constant 0.0 : f64
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%s = %zero) -> f64 : i64 {
    %offset = arith.muli %i, %c8 : i64
    %p = llvm.getelementptr %x[%offset] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    %v = llvm.load %p : !llvm.ptr -> f64
    %e = math.exp %v : f64
    %next = arith.addf %s, %e : f64
    scf.yield %next : f64
  }
  llvm.store %sum, %out : f64, !llvm.ptr
  return
}

// -----

// The seed needs the sum. Nothing can overwrite x, so the reverse computes exp again.
// CHECK-LABEL: func @recomputed.derivative
// CHECK-NOT: cotan.alloc
// CHECK: cotan.role = "forward"
// CHECK: math.exp
// CHECK: cotan.role = "adjoint"
func.func @recomputed(%x: !llvm.ptr {cotan.dup, cotan.no_alias}, %out: !llvm.ptr {cotan.dup}, %n: i64)
    attributes {cotan.request = "reverse"} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c8 = arith.constant 8 : i64
  %zero = arith.constant 0.0 : f64
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%s = %zero) -> f64 : i64 {
    %offset = arith.muli %i, %c8 : i64
    %p = llvm.getelementptr %x[%offset] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    %v = llvm.load %p : !llvm.ptr -> f64
    %e = math.exp %v : f64
    %next = arith.addf %s, %e : f64
    scf.yield %next : f64
  }
  %log = math.log %sum : f64
  llvm.store %log, %out : f64, !llvm.ptr
  return
}

// -----

// The store to out may overwrite x. Of two values of one size, the costlier is saved.
// CHECK-LABEL: func @taped.derivative
// CHECK: cotan.alloc tape
// CHECK: %[[E:.*]] = math.exp
// CHECK: llvm.store %[[E]]
// CHECK: cotan.role = "forward"
// CHECK-NOT: math.exp
// CHECK: cotan.role = "adjoint"
func.func @taped(%x: !llvm.ptr {cotan.dup}, %out: !llvm.ptr {cotan.dup}, %n: i64)
    attributes {cotan.request = "reverse"} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c8 = arith.constant 8 : i64
  %zero = arith.constant 0.0 : f64
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%s = %zero) -> f64 : i64 {
    %offset = arith.muli %i, %c8 : i64
    %p = llvm.getelementptr %x[%offset] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    %v = llvm.load %p : !llvm.ptr -> f64
    %e = math.exp %v : f64
    %next = arith.addf %s, %e : f64
    scf.yield %next : f64
  }
  %log = math.log %sum : f64
  llvm.store %log, %out : f64, !llvm.ptr
  return
}
