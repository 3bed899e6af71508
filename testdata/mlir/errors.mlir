// Faults that the parser and the verifier find, one or more to a part. Run with --split-input-file.

func.func @broadcast(%a: tensor<2x3xf32>, %b: tensor<4x3xf32>) -> tensor<2x3xf32> {
  %0 = tosa.add %a, %b : (tensor<2x3xf32>, tensor<4x3xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// -----

func.func @valid(%a: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tosa.abs %a : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

func.func @matmul(%a: tensor<2x3xf32>, %b: tensor<4x5xf32>, %c: tensor<2x5xf32>) {
  %0 = linalg.matmul ins(%a, %b : tensor<2x3xf32>, tensor<4x5xf32>)
                     outs(%c : tensor<2x5xf32>) -> tensor<2x5xf32>
  return
}

func.func @concat(%a: tensor<1x14xf32>, %b: tensor<1x15xf32>) {
  %0 = tosa.concat %a, %b {axis = 0 : i32} : (tensor<1x14xf32>, tensor<1x15xf32>) -> tensor<2x14xf32>
  return
}

// -----

func.func @undefined_value(%a: tensor<2xf32>) {
  %0 = tosa.add %a, %b : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @missing_colon(%a: tensor<2xf32>) {
  %0 = tosa.abs %a (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @unknown_operation(%a: tensor<2xf32>) {
	%0 = tosa.no_such_thing %a : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @other_type_than_before(%a: tensor<2xf32>) {
  %0 = tosa.abs %a : (tensor<3xf32>) -> tensor<3xf32>
  return
}

// -----

func.func private @twice()
func.func private @twice()

// -----

func.func @missing_callee() {
  call @nowhere() : () -> ()
  return
}

// -----

func.func @used_too_early(%a: tensor<2xf32>) {
  %0 = tosa.abs %1 : (tensor<2xf32>) -> tensor<2xf32>
  %1 = tosa.abs %a : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @wrong_yield(%a: tensor<2xf32>) {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%a : tensor<2xf32>) {
  ^bb0(%x: f32):
    %c = arith.constant 1 : i32
    linalg.yield %c : i32
  } -> tensor<2xf32>
  return
}

// -----

func.func @own_location(%a: tensor<2x3xf32>) {
  %0 = tosa.transpose %a {perms = array<i32: 0, 0>} : (tensor<2x3xf32>) -> tensor<2x2xf32> loc("net.py":12:9)
  return
}

// -----

func.func @never_closed(%a: tensor<2xf32>) {
  return
