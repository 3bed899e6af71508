// The rules under which MLIR's diagnostics are reported. This header needs no MLIR.
//
// MLIR's messages have no ids, so a rule says what MLIR was doing, and the message is MLIR's own.
// The first line of an example that needs passes gives them.

#ifndef IRTRACE_IR_MLIR_RULES_H_
#define IRTRACE_IR_MLIR_RULES_H_

#include "irtrace/diag/rule.h"

namespace irtrace {

inline constexpr StaticRule<1> kMlirParseError({
    /*id=*/"MLR001",
    /*name=*/"parse-error",
    /*level=*/Level::kError,
    /*message=*/"{message}",
    /*summary=*/"MLIR could not parse the input.",
    /*description=*/
    "The text breaks the syntax of MLIR or of an operation, or uses a value, type "
    "or dialect that is not defined. The parser stops at the first such place.",
    /*help=*/
    "Put right the place that the message points at. Operations of a dialect that is not "
    "built in need the generic form and --allow-unregistered-dialect.",
    /*example=*/R"(func.func @f(%x: f32) -> f32 {
  return %y : f32
})",
    /*fixed_example=*/R"(func.func @f(%x: f32) -> f32 {
  return %x : f32
})",
});

inline constexpr StaticRule<1> kMlirInvalidOperation({
    /*id=*/"MLR002",
    /*name=*/"invalid-operation",
    /*level=*/Level::kError,
    /*message=*/"{message}",
    /*summary=*/"An operation of the input does not verify.",
    /*description=*/
    "Its operands, results, attributes or regions break a rule of its dialect, as "
    "shapes that do not fit each other do. No pass runs on such input.",
    /*help=*/
    "Compare the operation's types with what its dialect asks for. If a tool wrote the "
    "input, the fault lies with that tool.",
    /*example=*/R"(func.func @f(%a: tensor<2xf32>, %b: tensor<3xf32>) {
  %0 = tosa.add %a, %b : (tensor<2xf32>, tensor<3xf32>) -> tensor<2xf32>
  return
})",
    /*fixed_example=*/R"(func.func @f(%a: tensor<2xf32>, %b: tensor<2xf32>) {
  %0 = tosa.add %a, %b : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
})",
});

inline constexpr StaticRule<1> kMlirPassError({
    /*id=*/"MLR003",
    /*name=*/"pass-error",
    /*level=*/Level::kError,
    /*message=*/"{message}",
    /*summary=*/"A pass, or the verifier after it, found an error.",
    /*description=*/
    "The IR was valid when the pass began. Either the pass cannot handle an "
    "operation, or it left one that does not verify, as shape inference does when "
    "it brings a mismatch to light.",
    /*help=*/
    "The message names the pass. An operation that failed to legalize needs another pass "
    "before this one. The dump holds the module as the pass left it.",
    /*example=*/R"(// --pass-pipeline=builtin.module(func.func(tosa-to-linalg))
func.func @f(%a: tensor<2x3xf32>) -> tensor<3x2xf32> {
  %0 = tosa.transpose %a {perms = array<i32: 1, 0>} : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return %0 : tensor<3x2xf32>
})",
    /*fixed_example=*/
    R"(// --pass-pipeline=builtin.module(func.func(tosa-to-linalg-named,tosa-to-linalg))
func.func @f(%a: tensor<2x3xf32>) -> tensor<3x2xf32> {
  %0 = tosa.transpose %a {perms = array<i32: 1, 0>} : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return %0 : tensor<3x2xf32>
})",
});

inline constexpr StaticRule<2> kMlirSilentFailure({
    /*id=*/"MLR004",
    /*name=*/"silent-failure",
    /*level=*/Level::kError,
    /*message=*/"pass '{pass}' failed on {operation} without saying why",
    /*summary=*/"A pass failed and gave no error.",
    /*description=*/
    "The pass stopped the pipeline but reported nothing, so MLIR by itself prints "
    "no message at all.",
    /*help=*/
    "Check the pass's options and what it expects of its input. In a pass of your own, "
    "emit an error before calling signalPassFailure.",
    /*example=*/
    R"(// --pass-pipeline=builtin.module(canonicalize{test-convergence=true max-iterations=1})
func.func @f(%x: f32) {
  %0 = arith.negf %x : f32
  return
})",
    /*fixed_example=*/R"(// --pass-pipeline=builtin.module(canonicalize{test-convergence=true})
func.func @f(%x: f32) {
  %0 = arith.negf %x : f32
  return
})",
});

inline constexpr StaticRule<1> kMlirError({
    /*id=*/"MLR005",
    /*name=*/"mlir-error",
    /*level=*/Level::kError,
    /*message=*/"{message}",
    /*summary=*/"MLIR reported an error outside parsing, verification and passes.",
    /*description=*/
    "It came from other work on the context, such as starting a pipeline that is "
    "anchored on another operation than the input's outermost.",
    /*help=*/"Wrap a pipeline in the name of the outermost operation, usually builtin.module(...).",
    /*example=*/R"(// --pass-pipeline=func.func(cse)
func.func private @f())",
    /*fixed_example=*/R"(// --pass-pipeline=builtin.module(func.func(cse))
func.func private @f())",
});

inline constexpr StaticRule<1> kMlirWarning({
    /*id=*/"MLR006",
    /*name=*/"mlir-warning",
    /*level=*/Level::kWarning,
    /*message=*/"{message}",
    /*summary=*/"MLIR gave a warning.",
    /*description=*/"The compilation went on, but a pass or dialect doubts the result.",
    /*help=*/"The message is that of the pass or dialect, whose documentation says more.",
    /*example=*/
    R"(// --pass-pipeline=builtin.module(composite-fixed-point-pass{pipeline=cse max-iterations=1})
func.func @f(%x: f32) {
  %0 = arith.negf %x : f32
  return
})",
    /*fixed_example=*/R"(// --pass-pipeline=builtin.module(composite-fixed-point-pass{pipeline=cse})
func.func @f(%x: f32) {
  %0 = arith.negf %x : f32
  return
})",
});

inline constexpr StaticRule<1> kMlirRemark({
    /*id=*/"MLR007",
    /*name=*/"mlir-remark",
    /*level=*/Level::kNote,
    /*message=*/"{message}",
    /*summary=*/"MLIR made a remark.",
    /*description=*/"A pass says what it did or found. Nothing is wrong.",
    /*help=*/"To be rid of a remark, take away the option or operation that asks for it.",
    /*example=*/R"(// --pass-pipeline=builtin.module(transform-interpreter)
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.debug.emit_remark_at %root, "reached" : !transform.any_op
    transform.yield
  }
})",
    /*fixed_example=*/R"(// --pass-pipeline=builtin.module(transform-interpreter)
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.yield
  }
})",
});

inline constexpr StaticRule<2> kMlirCrash({
    /*id=*/"MLR008",
    /*name=*/"pass-crash",
    /*level=*/Level::kError,
    /*message=*/"{pass} crashed on {operation}",
    /*summary=*/"A pass or the verifier crashed, or failed an assertion.",
    /*description=*/
    "The fault is the compiler's, whatever the input. The operation is the one that "
    "the pass was running on.",
    /*help=*/
    "Send the dump to the pass's authors. That of an opt tool holds the input and the "
    "pipeline, and --run-reproducer runs them again.",
    /*example=*/R"(// --pass-pipeline=builtin.module(func.func(affine-loop-unroll{unroll-factor=0}))
func.func @f() {
  affine.for %i = 0 to 8 {
    %0 = arith.addi %i, %i : index
  }
  return
})",
    /*fixed_example=*/
    R"(// --pass-pipeline=builtin.module(func.func(affine-loop-unroll{unroll-factor=2}))
func.func @f() {
  affine.for %i = 0 to 8 {
    %0 = arith.addi %i, %i : index
  }
  return
})",
});

// The audit reports under kLostLocation, which is among BuiltinRules().
inline RuleSet MlirRules() {
  return {&kMlirParseError, &kMlirInvalidOperation, &kMlirPassError, &kMlirSilentFailure,
          &kMlirError,      &kMlirWarning,          &kMlirRemark,    &kMlirCrash};
}

}  // namespace irtrace

#endif  // IRTRACE_IR_MLIR_RULES_H_
