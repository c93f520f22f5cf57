// RUN: cotan-opt %s --cotan-choose-atomics | FileCheck %s
// RUN: cotan-opt %s --cotan-spread-over-groups | FileCheck %s --check-prefix=SPREAD

// CHECK-LABEL: func @own_element
// CHECK: cotan.accumulate %
// SPREAD-LABEL: func @own_element
// SPREAD-NOT: {{scf.for|barrier}}
// SPREAD: return
func.func @own_element(%packet: !llvm.ptr, %g0: i64, %g1: i64, %g2: i64, %b0: i64, %b1: i64, %group: i64,
    %l0: i64, %l1: i64, %own: i64) attributes {cotan.group_items = 64} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c8 = arith.constant 8 : i64
  %c64 = arith.constant 64 : i64
  %v = arith.constant 1.0 : f64
  %array = llvm.load %packet : !llvm.ptr -> !llvm.ptr
  scf.for %t = %c0 to %c64 step %c1 : i64 {
    %first = arith.muli %group, %c64 : i64
    %i = arith.addi %first, %t : i64
    %to_p = arith.muli %i, %c8 : i64
    %p = llvm.getelementptr %array[%to_p] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    cotan.accumulate %v into %p align 8 : f64
  } {cotan.item_loop}
  return
}

// Each group adds to the same 64 elements.
// CHECK-LABEL: func @shared_by_groups
// CHECK: cotan.accumulate atomic
func.func @shared_by_groups(%packet: !llvm.ptr, %g0: i64, %g1: i64, %g2: i64, %b0: i64, %b1: i64, %group: i64,
    %l0: i64, %l1: i64, %own: i64) attributes {cotan.group_items = 64} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c8 = arith.constant 8 : i64
  %c64 = arith.constant 64 : i64
  %v = arith.constant 1.0 : f64
  %array = llvm.load %packet : !llvm.ptr -> !llvm.ptr
  scf.for %t = %c0 to %c64 step %c1 : i64 {
    %to_p = arith.muli %t, %c8 : i64
    %p = llvm.getelementptr %array[%to_p] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    cotan.accumulate %v into %p align 8 : f64
  } {cotan.item_loop}
  return
}

// CHECK-LABEL: func @neighbours
// CHECK-COUNT-2: cotan.accumulate atomic
func.func @neighbours(%packet: !llvm.ptr, %g0: i64, %g1: i64, %g2: i64, %b0: i64, %b1: i64, %group: i64,
    %l0: i64, %l1: i64, %own: i64) attributes {cotan.group_items = 64} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c8 = arith.constant 8 : i64
  %c64 = arith.constant 64 : i64
  %v = arith.constant 1.0 : f64
  %array = llvm.load %packet : !llvm.ptr -> !llvm.ptr
  scf.for %t = %c0 to %c64 step %c1 : i64 {
    %first = arith.muli %group, %c64 : i64
    %i = arith.addi %first, %t : i64
    %to_p = arith.muli %i, %c8 : i64
    %p = llvm.getelementptr %array[%to_p] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    cotan.accumulate %v into %p align 8 : f64
    %j = arith.addi %i, %c1 : i64
    %to_q = arith.muli %j, %c8 : i64
    %q = llvm.getelementptr %array[%to_q] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    cotan.accumulate %v into %q align 8 : f64
  } {cotan.item_loop}
  return
}

// SPREAD-LABEL: func @store_before_items
// SPREAD: arith.cmpi eq, %arg9
// SPREAD-NEXT: scf.if
// SPREAD-NEXT: llvm.store
// SPREAD: call @cotan_kernel_barrier
// SPREAD: llvm.load
func.func @store_before_items(%packet: !llvm.ptr, %g0: i64, %g1: i64, %g2: i64, %b0: i64, %b1: i64, %group: i64,
    %l0: i64, %l1: i64, %own: i64) attributes {cotan.group_items = 64} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c8 = arith.constant 8 : i64
  %c64 = arith.constant 64 : i64
  %v = arith.constant 1.0 : f64
  %array = llvm.load %packet : !llvm.ptr -> !llvm.ptr
  llvm.store %v, %array : f64, !llvm.ptr
  scf.for %t = %c0 to %c64 step %c1 : i64 {
    %w = llvm.load %array : !llvm.ptr -> f64
    %i = arith.addi %t, %c1 : i64
    %to_p = arith.muli %i, %c8 : i64
    %p = llvm.getelementptr %array[%to_p] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    llvm.store %w, %p : f64, !llvm.ptr
  } {cotan.item_loop}
  return
}
