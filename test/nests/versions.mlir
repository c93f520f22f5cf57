// RUN: cotan-opt %s --cotan-kernelise | FileCheck %s

// The inner rows get a loop with no tests.
// CHECK-LABEL: func @edges
// CHECK: scf.for
// CHECK: scf.if
// CHECK-NEXT: scf.for
// CHECK-NOT: scf.if
// CHECK: } else {
// CHECK-NEXT: scf.for
// CHECK: scf.if
func.func @edges(%y: memref<40x50xf32>, %v: f32) {
  %c0 = arith.constant 0 : i64
  %c39 = arith.constant 39 : i64
  nest.forall [40, 50] {
  ^bb0(%i: i64, %j: i64):
    %low = arith.cmpi sgt, %i, %c0 : i64
    %high = arith.cmpi slt, %i, %c39 : i64
    scf.if %low {
      nest.store %v, %y[%i, %j] : memref<40x50xf32>
    }
    scf.if %high {
      %w = arith.negf %v : f32
      nest.store %w, %y[%i, %j] : memref<40x50xf32>
    }
    nest.yield
  }
  return
}

// Neither outcome of these tests is the usual one.
// CHECK-LABEL: func @halves
// CHECK-COUNT-2: scf.for
// CHECK-NOT: scf.for
func.func @halves(%y: memref<40x50xf32>, %v: f32) {
  %c18 = arith.constant 18 : i64
  %c22 = arith.constant 22 : i64
  nest.forall [40, 50] {
  ^bb0(%i: i64, %j: i64):
    %low = arith.cmpi sgt, %i, %c18 : i64
    %high = arith.cmpi slt, %i, %c22 : i64
    scf.if %low {
      nest.store %v, %y[%i, %j] : memref<40x50xf32>
    }
    scf.if %high {
      %w = arith.negf %v : f32
      nest.store %w, %y[%i, %j] : memref<40x50xf32>
    }
    nest.yield
  }
  return
}

// The first sum joins the loop that makes its terms. The second needs those of other iterations.
// CHECK-LABEL: func @sums
// CHECK: scf.for {{.*}} iter_args
// CHECK-NEXT: nest.store
// CHECK-NEXT: nest.load
// CHECK: scf.for
// CHECK-NEXT: nest.store
// CHECK-NEXT: }
// CHECK: scf.for {{.*}} iter_args
func.func @sums(%y: memref<50xf32>, %v: f32) -> f32 {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c49 = arith.constant 49 : i64
  %c50 = arith.constant 50 : i64
  nest.forall [50] {
  ^bb0(%j: i64):
    nest.store %v, %y[%j] : memref<50xf32>
    nest.yield
  }
  %first = scf.for %j = %c0 to %c50 step %c1 iter_args(%s = %v) -> f32 : i64 {
    %0 = nest.load %y[%j] : memref<50xf32>
    %1 = arith.addf %s, %0 fastmath<reassoc> : f32
    scf.yield %1 : f32
  } {cotan.independent}
  nest.forall [50] {
  ^bb0(%j: i64):
    nest.store %first, %y[%j] : memref<50xf32>
    nest.yield
  }
  %second = scf.for %j = %c0 to %c50 step %c1 iter_args(%s = %v) -> f32 : i64 {
    %k = arith.subi %c49, %j : i64
    %0 = nest.load %y[%k] : memref<50xf32>
    %1 = arith.addf %s, %0 fastmath<reassoc> : f32
    scf.yield %1 : f32
  } {cotan.independent}
  return %second : f32
}
