// RUN: cotan run %s -i 3 -i 2 -i 0.5 --grad 0,2 | FileCheck %s --check-prefix=ONES
// ONES: float64[] = 5
// ONES-NEXT: float32[] = 9

// RUN: cotan run %s -i 3 -i 2 -i 0.5 -i 10 -i 0 --grad 2,0 | FileCheck %s --check-prefix=SEEDS
// SEEDS: float32[] = 90
// SEEDS-NEXT: float64[] = 30

// RUN: cotan explain %s --grad 0 | FileCheck %s --check-prefix=PLAN
// PLAN: (float64[], int32[], float32[], float64[], float64[]) -> (float64[])
// PLAN: derivatives: this is reversed element by element

// RUN: not cotan run %s -i 3 -i 2 -i 0.5 -i 1 --grad 0 2>&1 | FileCheck %s --check-prefix=HALF
// HALF: the program takes 5 inputs, but got 4: input 4, float64[], is missing
// RUN: not cotan run %s --grad 1 2>&1 | FileCheck %s --check-prefix=INTEGER
// INTEGER: error: cannot differentiate with respect to argument 1, which is a 'tensor<i32>'
// INTEGER-NEXT: name each once, counting from 0, and only those of floats or complex numbers
// RUN: not cotan run %s --grad 3 2>&1 | FileCheck %s --check-prefix=ABSENT
// ABSENT: with respect to argument 3: the program has 3
// RUN: not cotan run %s --grad 0,0 2>&1 | FileCheck %s --check-prefix=TWICE
// TWICE: with respect to argument 0 twice in one list

// Returns s * x^n, n and 2 * x.
func.func @main(%x: tensor<f64>, %n: tensor<i32>, %s: tensor<f32>)
    -> (tensor<f64>, tensor<i32>, tensor<f64>) {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %start = stablehlo.convert %s : (tensor<f32>) -> tensor<f64>
  %power:2 = stablehlo.while(%i = %zero, %p = %start) : tensor<i32>, tensor<f64>
  cond {
    %more = stablehlo.compare LT, %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %i, %one : tensor<i32>
    %product = stablehlo.multiply %p, %x : tensor<f64>
    stablehlo.return %next, %product : tensor<i32>, tensor<f64>
  }
  %twice = stablehlo.add %x, %x : tensor<f64>
  return %power#1, %n, %twice : tensor<f64>, tensor<i32>, tensor<f64>
}
