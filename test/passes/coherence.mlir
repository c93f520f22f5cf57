// RUN: cotan-opt %s --split-input-file --cotan-keep-coherent | FileCheck %s

// One call before the loop serves all of it, and the load after it.
// CHECK-LABEL: func @fetches_once
// CHECK: call @cotan_mirror_touch(%arg0
// CHECK: scf.for
// CHECK-NOT: cotan_mirror_touch
// CHECK: return
module attributes {cotan.uses_arrays} {
  func.func @fetches_once(%a: !llvm.ptr, %n: i64, %v: i8) -> f64 {
    %c0 = arith.constant 0 : i64
    %c1 = arith.constant 1 : i64
    scf.for %i = %c0 to %n step %c1 : i64 {
      %p = llvm.getelementptr %a[%i] : (!llvm.ptr, i64) -> !llvm.ptr, i8
      llvm.store %v, %p : i8, !llvm.ptr
    }
    %first = llvm.load %a : !llvm.ptr -> f64
    return %first : f64
  }
}

// -----

// CHECK-LABEL: func @fetches_again
// CHECK: call @cotan_mirror_touch
// CHECK: call @may_launch
// CHECK: call @cotan_mirror_touch
module attributes {cotan.uses_arrays} {
  llvm.func @may_launch()
  func.func @fetches_again(%a: !llvm.ptr, %v: f64) -> f64 {
    llvm.store %v, %a : f64, !llvm.ptr
    llvm.call @may_launch() : () -> ()
    %first = llvm.load %a : !llvm.ptr -> f64
    return %first : f64
  }
}

// -----

// CHECK-LABEL: func @has_no_arrays
// CHECK-NOT: cotan_mirror
func.func @has_no_arrays(%a: !llvm.ptr, %v: f64) {
  llvm.store %v, %a : f64, !llvm.ptr
  return
}
