// RUN: cotan-opt %s --cotan-loop-stage | FileCheck %s
module attributes {cotan.isa = "avx2", cotan.vector_bits = 256} {

// The arrays may overlap, so there is a check and a scalar fallback. So short a body ends in scalars.
// CHECK-LABEL: func @checked
// CHECK: scf.if
// CHECK: cotan.fallback
// CHECK: llvm.load {{.*}} -> vector<4xf64>
// CHECK-NOT: masked
// CHECK: cotan.fallback
func.func @checked(%a: !llvm.ptr, %b: !llvm.ptr, %n: i64, %v: f64) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c8 = arith.constant 8 : i64
  scf.for %i = %c0 to %n step %c1 : i64 {
    %offset = arith.muli %i, %c8 : i64
    %p = llvm.getelementptr %a[%offset] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    %q = llvm.getelementptr %b[%offset] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    %w = llvm.load %p : !llvm.ptr -> f64
    llvm.store %w, %q : f64, !llvm.ptr
  }
  return
}

// CHECK-LABEL: func @dependent
// CHECK-NOT: vector<
func.func @dependent(%a: !llvm.ptr, %b: !llvm.ptr, %n: i64, %v: f64) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c8 = arith.constant 8 : i64
  scf.for %i = %c0 to %n step %c1 : i64 {
    %offset = arith.muli %i, %c8 : i64
    %p = llvm.getelementptr %a[%offset] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    %q = llvm.getelementptr %p[8] : (!llvm.ptr) -> !llvm.ptr, i8
    %w = llvm.load %p : !llvm.ptr -> f64
    llvm.store %w, %q : f64, !llvm.ptr
  }
  return
}

// CHECK-LABEL: func @strict_sum
// CHECK-NOT: vector<
func.func @strict_sum(%a: !llvm.ptr, %n: i64, %start: f64) -> f64 {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c8 = arith.constant 8 : i64
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%s = %start) -> f64 : i64 {
    %offset = arith.muli %i, %c8 : i64
    %p = llvm.getelementptr %a[%offset] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    %v = llvm.load %p : !llvm.ptr -> f64
    %next = arith.addf %s, %v : f64
    scf.yield %next : f64
  }
  return %sum : f64
}

// CHECK-LABEL: func @free_sum
// CHECK: llvm.intr.masked.load
// CHECK: llvm.intr.vector.reduce.fadd
func.func @free_sum(%a: !llvm.ptr, %n: i64, %start: f64) -> f64 {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c8 = arith.constant 8 : i64
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%s = %start) -> f64 : i64 {
    %offset = arith.muli %i, %c8 : i64
    %p = llvm.getelementptr %a[%offset] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    %v = llvm.load %p : !llvm.ptr -> f64
    %next = arith.addf %s, %v fastmath<reassoc> : f64
    scf.yield %next : f64
  }
  return %sum : f64
}

// CHECK-LABEL: func @invariant_test
// CHECK-COUNT-2: scf.for {{.*}} step %c4
// CHECK-NOT: step %c4
func.func @invariant_test(%a: !llvm.ptr, %n: i64, %v: f64) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c8 = arith.constant 8 : i64
  scf.for %turn = %c0 to %n step %c1 : i64 {
    scf.for %i = %c0 to %n step %c1 : i64 {
      %offset = arith.muli %i, %c8 : i64
      %p = llvm.getelementptr %a[%offset] : (!llvm.ptr, i64) -> !llvm.ptr, i8
      %x = llvm.load %p : !llvm.ptr -> f64
      %y = arith.addf %x, %v : f64
      llvm.store %y, %p : f64, !llvm.ptr
      %c = arith.cmpi slt, %turn, %c8 : i64
      scf.if %c {
        llvm.store %v, %p : f64, !llvm.ptr
      }
    }
  }
  return
}

// CHECK-LABEL: func @varying_test
// CHECK: scf.for {{.*}} step %c4
// CHECK-NOT: step %c4
func.func @varying_test(%a: !llvm.ptr, %n: i64, %v: f64) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c8 = arith.constant 8 : i64
  scf.for %turn = %c0 to %n step %c1 : i64 {
    scf.for %i = %c0 to %n step %c1 : i64 {
      %offset = arith.muli %i, %c8 : i64
      %p = llvm.getelementptr %a[%offset] : (!llvm.ptr, i64) -> !llvm.ptr, i8
      %x = llvm.load %p : !llvm.ptr -> f64
      %y = arith.addf %x, %v : f64
      llvm.store %y, %p : f64, !llvm.ptr
      %c = arith.cmpf olt, %x, %v : f64
      scf.if %c {
        llvm.store %v, %p : f64, !llvm.ptr
      }
    }
  }
  return
}

// The test of the counter is left only to the steps after the last that is sure to pass it.
// CHECK-LABEL: func @edge
// CHECK: scf.for
// CHECK-NOT: arith.cmpi {{.*}} vector
// CHECK: scf.for
// CHECK: arith.cmpi slt{{.*}} vector
func.func @edge(%a: !llvm.ptr, %n: i64, %m: i64, %v: f64) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c8 = arith.constant 8 : i64
  scf.for %i = %c0 to %n step %c1 : i64 {
    %offset = arith.muli %i, %c8 : i64
    %p = llvm.getelementptr %a[%offset] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    %c = arith.cmpi slt, %i, %m : i64
    scf.if %c {
      llvm.store %v, %p : f64, !llvm.ptr
    }
  }
  return
}

}
