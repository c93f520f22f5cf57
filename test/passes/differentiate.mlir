// RUN: cotan-opt %s --split-input-file --cotan-annotate --cotan-differentiate | FileCheck %s

// Rules save, restore and accumulate, and leave storage to later passes.
// CHECK-LABEL: func @in_place.derivative(%{{.*}}: !llvm.ptr, %{{.*}}: !llvm.ptr, %{{.*}}: i64)
// CHECK: scf.for
// CHECK:   %[[X:.*]] = llvm.load
// CHECK:   cotan.save [[KEY:[0-9]+]], %[[X]]
// CHECK: } {cotan.forward = [[PAIR:[0-9]+]] : i64, cotan.order_free
// CHECK: scf.for
// CHECK:   %[[OLD:.*]] = cotan.restore [[KEY]] : f64
// CHECK:   math.cos %[[OLD]]
// CHECK:   cotan.accumulate
// CHECK: } {cotan.order_free, cotan.reverse = [[PAIR]]
func.func @in_place(%x: !llvm.ptr {cotan.dup}, %n: i64) attributes {cotan.request = "reverse"} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c8 = arith.constant 8 : i64
  scf.for %i = %c0 to %n step %c1 : i64 {
    %offset = arith.muli %i, %c8 : i64
    %p = llvm.getelementptr %x[%offset] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    %v = llvm.load %p : !llvm.ptr -> f64
    %s = math.sin %v : f64
    llvm.store %s, %p : f64, !llvm.ptr
  }
  return
}

// -----

// Each lane has a shadow and a tangent. What depends only on constants gets neither.
// CHECK-LABEL: func @batched.derivative(%{{.*}}: !llvm.ptr, %{{.*}}: !llvm.ptr, %{{.*}}: !llvm.ptr, %{{.*}}: f64)
// CHECK-NOT: math.cos
// CHECK-COUNT-3: llvm.store
// CHECK-NOT: llvm.store
func.func @batched(%x: !llvm.ptr {cotan.dup}, %c: f64) attributes {cotan.request = "forward", cotan.width = 2} {
  %v = llvm.load %x : !llvm.ptr -> f64
  %s = math.sin %c : f64
  %p = arith.mulf %v, %s : f64
  llvm.store %p, %x : f64, !llvm.ptr
  return
}

// -----

// The adjoint of `+=` reads the shadow and leaves it alone.
// CHECK-LABEL: func @update.derivative
// CHECK: llvm.store {{.*}}cotan.update
// CHECK-NOT: llvm.store
// CHECK: cotan.accumulate
// CHECK-NOT: cotan.accumulate
func.func @update(%x: !llvm.ptr {cotan.dup}, %y: !llvm.ptr {cotan.dup}) attributes {cotan.request = "reverse"} {
  %a = llvm.load %x : !llvm.ptr -> f64
  %b = llvm.load %y : !llvm.ptr -> f64
  %s = arith.addf %b, %a : f64
  llvm.store %s, %y : f64, !llvm.ptr
  return
}
