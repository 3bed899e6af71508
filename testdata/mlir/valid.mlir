// A small network with repeated constants, which canonicalization merges and strips of locations.

func.func private @scale(%x: tensor<1x4x8xf32>) -> tensor<1x4x8xf32> {
  %half = "tosa.const"() {values = dense<0.5> : tensor<1x1x1xf32>} : () -> tensor<1x1x1xf32>
  %0 = tosa.add %x, %half : (tensor<1x4x8xf32>, tensor<1x1x1xf32>) -> tensor<1x4x8xf32>
  %1 = tosa.tanh %0 : (tensor<1x4x8xf32>) -> tensor<1x4x8xf32>
  return %1 : tensor<1x4x8xf32>
}

func.func @main(%x: tensor<1x4x6xf32>, %w: tensor<1x6x8xf32>) -> tensor<1x4x1xf32> {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %0 = tosa.matmul %x, %w, %zero, %zero
      : (tensor<1x4x6xf32>, tensor<1x6x8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x8xf32>
  %1 = call @scale(%0) : (tensor<1x4x8xf32>) -> tensor<1x4x8xf32>
  %2 = call @scale(%1) : (tensor<1x4x8xf32>) -> tensor<1x4x8xf32>
  %3 = tosa.reduce_sum %2 {axis = 2 : i32} : (tensor<1x4x8xf32>) -> tensor<1x4x1xf32>
  return %3 : tensor<1x4x1xf32>
}
