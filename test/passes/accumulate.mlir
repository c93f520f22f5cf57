// RUN: cotan-opt %s --cotan-reduce-accumulates --cotan-gather-accumulates --cotan-form-teams \
// RUN:   --cotan-share-accumulates --cotan-simplify | FileCheck %s

// CHECK-LABEL: func @reduction
// CHECK: %[[SUM:.*]] = scf.for
// CHECK: scf.yield
// CHECK-NEXT: }
// CHECK-NEXT: cotan.accumulate sparse %[[SUM]] into %arg1
func.func @reduction(%a: !llvm.ptr, %b: !llvm.ptr, %n: i64, %v: f64) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c8 = arith.constant 8 : i64
  scf.for %i = %c0 to %n step %c1 : i64 {
    %offset = arith.muli %i, %c8 : i64
    %p = llvm.getelementptr %a[%offset] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    %w = llvm.load %p {cotan.reads = [#cotan.place<object = 3>]} : !llvm.ptr -> f64
    cotan.accumulate %w into %b align 8 {cotan.writes = [#cotan.place<object = 4>]} : f64
  }
  return
}

// The loop may read what it adds, so the addition stays in it.
// CHECK-LABEL: func @read_back
// CHECK: scf.for
// CHECK-NOT: }
// CHECK: cotan.accumulate %
func.func @read_back(%a: !llvm.ptr, %b: !llvm.ptr, %n: i64, %v: f64) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c8 = arith.constant 8 : i64
  scf.for %i = %c0 to %n step %c1 : i64 {
    %offset = arith.muli %i, %c8 : i64
    %p = llvm.getelementptr %a[%offset] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    %w = llvm.load %p : !llvm.ptr -> f64
    cotan.accumulate %w into %b align 8 : f64
  }
  return
}

// CHECK-LABEL: func @disjoint
// CHECK: cotan.team
// CHECK-NOT: {{atomic|cotan_share_begin}}
func.func @disjoint(%a: !llvm.ptr, %b: !llvm.ptr, %n: i64, %v: f64) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c8 = arith.constant 8 : i64
  scf.for %i = %c0 to %n step %c1 : i64 {
    %offset = arith.muli %i, %c8 : i64
    %p = llvm.getelementptr %a[%offset] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    cotan.accumulate %v into %p align 8 : f64
  } {cotan.independent, cotan.threads}
  return
}

// CHECK-LABEL: func @stencil
// CHECK: cotan_share_begin
// CHECK: cotan_team_barrier
// CHECK-COUNT-2: cotan.accumulate %{{.*}} cotan.window
// CHECK-NOT: atomic
func.func @stencil(%a: !llvm.ptr, %b: !llvm.ptr, %n: i64, %v: f64) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c8 = arith.constant 8 : i64
  scf.for %i = %c0 to %n step %c1 : i64 {
    %offset = arith.muli %i, %c8 : i64
    %p = llvm.getelementptr %a[%offset] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    %q = llvm.getelementptr %p[8] : (!llvm.ptr) -> !llvm.ptr, i8
    cotan.accumulate %v into %p align 8 : f64
    cotan.accumulate %v into %q align 8 : f64
  } {cotan.independent, cotan.threads}
  return
}

// Where a call leads cannot be known before the loop runs.
// CHECK-LABEL: func @unknown_address
// CHECK-NOT: cotan_share_begin
// CHECK: cotan.accumulate atomic
llvm.func @find(!llvm.ptr) -> !llvm.ptr
func.func @unknown_address(%a: !llvm.ptr, %b: !llvm.ptr, %n: i64, %v: f64) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c8 = arith.constant 8 : i64
  scf.for %i = %c0 to %n step %c1 : i64 {
    %offset = arith.muli %i, %c8 : i64
    %p = llvm.getelementptr %a[%offset] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    %q = llvm.call @find(%p) : (!llvm.ptr) -> !llvm.ptr
    cotan.accumulate %v into %q align 8 : f64
  } {cotan.independent, cotan.threads}
  return
}

// A scan finds the range of the indices, which may be too wide for copies.
// CHECK-LABEL: func @indexed
// CHECK: arith.minsi
// CHECK: cotan_share_begin
// CHECK: cotan.accumulate atomic
// CHECK: cotan.fallback
// CHECK: cotan.accumulate %
func.func @indexed(%a: !llvm.ptr, %b: !llvm.ptr, %n: i64, %v: f64) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c8 = arith.constant 8 : i64
  scf.for %i = %c0 to %n step %c1 : i64 {
    %offset = arith.muli %i, %c8 : i64
    %p = llvm.getelementptr %a[%offset] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    %at = llvm.load %p {cotan.reads = [#cotan.place<object = 3>]} : !llvm.ptr -> i64
    %q = llvm.getelementptr %b[%at] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    cotan.accumulate %v into %q align 8 {cotan.writes = [#cotan.place<object = 4>]} : f64
  } {cotan.independent, cotan.threads}
  return
}
