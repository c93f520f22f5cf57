// RUN: cotan-opt %s --cotan-raise-loops 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=PLAN < %t
// RUN: cotan-opt %s --cotan-bufferise --cotan-legalise-for-cpu --cotan-parallelise -o %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=LATE

// The first loop becomes a map, with the columns innermost. The second reads what it has written.
// CHECK: nest.map -> tensor<4x8xf32>
// CHECK: scf.for
// CHECK-NOT: scf.for
func.func @main(%x: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c4 = arith.constant 4 : i64
  %c7 = arith.constant 7 : i64
  %c8 = arith.constant 8 : i64
  // PLAN-DAG: :[[@LINE+2]]:{{.*}} raising: this loop is a map
  // LATE: :[[@LINE+1]]:{{.*}} raising: this loop
  %squares = scf.for %j = %c0 to %c8 step %c1 iter_args(%outer = %x) -> tensor<4x8xf32> : i64 {
    // PLAN-DAG: :[[@LINE+2]]:{{.*}} raising: this loop is a map
    // LATE: :[[@LINE+1]]:{{.*}} raising: this loop is a parallel loop
    %column = scf.for %i = %c0 to %c4 step %c1 iter_args(%t = %outer) -> tensor<4x8xf32> : i64 {
      %0 = nest.read %t[%i, %j] : tensor<4x8xf32>
      %1 = arith.mulf %0, %0 : f32
      %u = nest.update %t : (tensor<4x8xf32>) -> tensor<4x8xf32> {
      ^bb0(%buffer: memref<4x8xf32>):
        nest.store %1, %buffer[%i, %j] : memref<4x8xf32>
        nest.yield
      }
      scf.yield %u : tensor<4x8xf32>
    } {cotan.written}
    scf.yield %column : tensor<4x8xf32>
  } {cotan.written}
  // LATE: :[[@LINE+1]]:{{.*}} stays sequential: each iteration needs a value from the one before, made at line [[@LINE+3]]
  %r = scf.for %j = %c0 to %c7 step %c1 iter_args(%t = %squares) -> tensor<4x8xf32> : i64 {
    %before = nest.read %t[%c0, %j] : tensor<4x8xf32>
    %0 = arith.mulf %before, %before : f32
    %next = arith.addi %j, %c1 : i64
    %u = nest.update %t : (tensor<4x8xf32>) -> tensor<4x8xf32> {
    ^bb0(%buffer: memref<4x8xf32>):
      nest.store %0, %buffer[%c0, %next] : memref<4x8xf32>
      nest.yield
    }
    scf.yield %u : tensor<4x8xf32>
  } {cotan.written}
  return %r : tensor<4x8xf32>
}
