// RUN: cotan-opt %s --split-input-file --cotan-derivative-stage 2> %t | FileCheck %s

// CHECK-LABEL: func @reverse(
// CHECK-SAME: %[[X:.*]]: tensor<4xf32>, %[[SEED:.*]]: tensor<4xf32>
// CHECK: %[[SLOPE:.*]] = stablehlo.cosine %[[X]]
// CHECK: nn.scale %[[SEED]], %[[SLOPE]]
// CHECK-NEXT: return
func.func @reverse(%x: tensor<4xf32>, %seed: tensor<4xf32>) -> tensor<4xf32> {
  %y, %dx = nn.vjp (%x, %seed) : (tensor<4xf32>, tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  ^bb0(%a: tensor<4xf32>):
    %s = stablehlo.sine %a : tensor<4xf32>
    stablehlo.return %s : tensor<4xf32>
  }
  return %dx : tensor<4xf32>
}

// -----

// CHECK-LABEL: func @detached
// CHECK-NEXT: %[[ZERO:.*]] = stablehlo.constant dense<0.000000e+00>
// CHECK-NEXT: return %[[ZERO]]
func.func @detached(%x: tensor<f32>, %t: tensor<f32>) -> tensor<f32> {
  %y, %dy = nn.jvp (%x, %t) : (tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  ^bb0(%a: tensor<f32>):
    %s = nn.detach %a : tensor<f32>
    stablehlo.return %s : tensor<f32>
  }
  return %dy : tensor<f32>
}

// -----

// A loop whose length comes from its data becomes a module for the engine.
// CHECK-LABEL: func @halving
// CHECK: nn.pullback @transposed0
// CHECK: module @transposed0
// CHECK: stablehlo.while
func.func @halving(%x: tensor<f32>, %seed: tensor<f32>) -> tensor<f32> {
  %y, %dx = nn.vjp (%x, %seed) : (tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  ^bb0(%a: tensor<f32>):
    %two = stablehlo.constant dense<2.0> : tensor<f32>
    %r = stablehlo.while(%v = %a) : tensor<f32>
    cond {
      %more = stablehlo.compare GT, %v, %two : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %more : tensor<i1>
    } do {
      %half = stablehlo.divide %v, %two : tensor<f32>
      stablehlo.return %half : tensor<f32>
    }
    stablehlo.return %r : tensor<f32>
  }
  return %dx : tensor<f32>
}
