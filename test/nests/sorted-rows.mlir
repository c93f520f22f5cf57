// RUN: cotan-opt %s --cotan-dispatch-stage --cotan-memory-stage --cotan-kernel-stage 2> %t | FileCheck %s

// No loop over the rows of a top-k takes lanes, though one is merged with its neighbour's. The search
// within a row still may.
// CHECK: cotan.host_loop = "a top-k"
// CHECK: } {cotan.independent, cotan.vectors = 2 : i64}
// CHECK: } {cotan.independent, {{.*}}cotan.threads, cotan.vectors = 0 : i64}
module attributes {cotan.vector_bits = 256} {
  func.func @main(%x: tensor<96x2000xf32>) -> tensor<96xf32> {
    %best, %places = chlo.top_k(%x, k = 40) : tensor<96x2000xf32> -> (tensor<96x40xf32>, tensor<96x40xi32>)
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %sum = stablehlo.reduce(%best init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<96x40xf32>, tensor<f32>) -> tensor<96xf32>
    return %sum : tensor<96xf32>
  }
}
