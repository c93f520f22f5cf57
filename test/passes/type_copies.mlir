// RUN: cotan-opt %s --cotan-type-copies | FileCheck %s

// CHECK-LABEL: func @copies
func.func @copies(%to: !llvm.ptr {cotan.dup}, %from: !llvm.ptr {cotan.dup}, %plain: !llvm.ptr,
                  %other: !llvm.ptr) attributes {cotan.request = "reverse"} {
  %bytes = arith.constant 24 : i64
  // CHECK: cotan.copy inert %arg0, %arg1
  // CHECK: llvm.load {{.*}} -> f64
  // CHECK: llvm.load {{.*}} -> !llvm.ptr
  // CHECK-NOT: llvm.load
  cotan.copy %to, %from, %bytes as "24:8d1,16p1"
  // Memory with no shadow is left alone.
  // CHECK: cotan.copy %arg2, %arg3
  cotan.copy %plain, %other, %bytes as "8:0d1"
  return
}
