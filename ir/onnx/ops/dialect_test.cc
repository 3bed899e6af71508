#include <algorithm>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "irtrace/ir/onnx/ops/operator_cases.h"
#include "irtrace/ir/testing/test_program.h"

namespace irtrace::onnx {
namespace {

using Catch::Matchers::ContainsSubstring;
using ir::TestProgram;

TestProgram Node(std::string_view op, std::string_view operands, int outputs = 1,
                 const ir::TestOptions& options = {}) {
  return ir::CompileForTest("node.ir", OneNode(op, "", Words(operands), outputs), options);
}

struct Row {
  std::string_view op;
  std::string_view operands;
  std::string_view expected;
  int outputs = 1;
};

void CheckFails(std::initializer_list<Row> rows) {
  for (const Row& row : rows) {
    CAPTURE(row.op, row.operands);
    const TestProgram program = Node(row.op, row.operands, row.outputs);
    REQUIRE(program.reports.size() == 1);
    CHECK_THAT(program.messages.substr(0, program.messages.find('\n')),
               ContainsSubstring(std::string(row.expected)));
  }
}

void CheckGives(std::initializer_list<Row> rows) {
  for (const Row& row : rows) {
    CAPTURE(row.op, row.operands);
    const TestProgram program = Node(row.op, row.operands, row.outputs);
    CHECK(program.messages.empty());
    CHECK(program.outputs == row.expected);
  }
}

TEST_CASE("a node is held to its schema") {
  CheckFails({
      {"Add", "f32[2]", "Add takes 2 inputs at opset 24, but the node has 1"},
      {"Relu", "f32[2]", "Relu gives 1 output at opset 24, but the node has 2", 2},
      {"Add", "f32[2] none", "needs its input B"},
      {"Sqrt", "i64[2]", "takes f32, f16, f64 or bf16 as X, but a is i64"},
      {"Concat<axis=0>", "f32[2] f32[2] f16[2]", "a is f32 and c is f16"},
      {"ReduceMean<axes=[1]>", "f32[2,2]", "has no attribute axes at opset 24"},
      {"Concat<axis=1.0>", "f32[2]", "needs int for its attribute axis, but got float"},
      {"Cast", "f32[2]", "needs the attribute to"},
      {"Gelu#17", "f32[2]", "needs opset 20 or later, but the model imports opset 17"},
      {"Upsample", "f32[2] f32[1]", "was removed in opset 10"},
      {"ms:Frobnicate", "f32[2]", "warning[ONX007"},
      {"Relu<a=1>", "f32[2]", "has no attribute a"},
      {"Softmax<axis=0, axis=0>", "f32[2]", "has the attribute axis twice"},
      {"Frobnicate", "f32[2]", "no opset of ai.onnx has an operator Frobnicate"},
      {"Frobnicate#99", "f32[2]", "warning[ONX007"},
  });
}

TEST_CASE("faults that one case for each operator leaves out") {
  CheckFails({
      {"MatMul", "f32[2,3,4] f32[5,4,6]", "axis 0 is 2 and 5"},
      {R"(Conv<auto_pad="SAME_UPPER",dilations=[2]>)", "f32[1,1,9] f32[1,1,3]",
       "both dilations and auto_pad"},
      {"Gemm<transA=1>", "f32[2,3] f32[3,4]", "a has 2 on axis 0 and b has 3 on axis 0"},
      {R"(Einsum<equation="ij,jk">)", "f32[2,3,4] f32[3,5]", "needs rank 2 for a"},
      {R"(Einsum<equation="ij">)", "f32[2,3] f32[3,5]", "has 1 term in ij, but 2 operands"},
      {"Conv<group=2>", "f32[1,4,8,8] f32[3,2,3,3]", "multiple of 2"},
      {"Conv<strides=[0,1]>", "f32[1,2,5,8] f32[4,2,3,3]", "needs strides of 1 or more"},
      {"Conv<kernel_shape=[5,5]>", "f32[1,2,8,8] f32[4,2,3,3]", "its kernel_shape"},
      {"Conv", "f32[1,2,8,8] f32[4,2,3,3] f32[5]", "warning[ONX025"},
      {"MaxPool<kernel_shape=[3,3], strides=[2,2]>", "f32[1,2,1,9]", "warning[ONX027"},
      {"Reshape", "f32[N,7] i64[2]{0,4}", "14 elements are not 8"},
      {"Reshape", "f32[N,768] i64[3]{N,12,65}", "1536 elements are not 1560"},
      {"Reshape", "f32[4] i64[2]{4,0}", "cannot copy axis 1"},
      {"Concat<axis=0>", "f32[2] f32[2,3]", "needs equal ranks"},
      {"Pad", "f32[4,4] i64[2]", "two pads for each axis"},
  });
}

TEST_CASE("open sizes give expressions") {
  CheckGives({
      {"Add", "f32[N,1,?] f32[5,4]", "f32[N,5,4]"},
      {"MatMul", "f32[*] f32[3,4]", "f32[*]"},
      {R"(Einsum<equation="bij,bjk->bik">)", "f32[1,2,3] f32[N,3,5]", "f32[N,2,5]"},
      {"Conv<strides=[2,1]>", "f32[N,2,H,W] f32[4,2,3,3]", "f32[N,4,(H + 1) // 2 - 1,W - 2]"},
      {"Concat<axis=0>", "f32[past,4] f32[seq,4]", "f32[past + seq,4]"},
      {"Reshape", "f32[N,T,8] i64[4]{N,T,-1,4}", "f32[N,T,2,4]"},
      {"Reshape", "f32[N,T,4] i64[2]{-1,2}", "f32[2 * N * T,2]"},
      {"Slice", "f32[N,8,3] i64[1]{0} i64[1]{T} i64[1]{1}", "f32[N,min(T, 8),3]"},
      {"Slice", "f32[N] i64[1]{1} i64[1]{9223372036854775807}", "f32[N - 1]"},
      {"Range", "i64[]{0} i64[]{T} i64[]{1}", "i64[T]{0 to T - 1}"},
  });
}

TEST_CASE("where onnxruntime and the specification differ, the size is onnxruntime's") {
  CheckGives({
      {"MaxPool#17<kernel_shape=[2], strides=[2], pads=[1,1], ceil_mode=1>", "f32[1,2,9]",
       "f32[1,2,5]"},
      {"MaxPool<kernel_shape=[3], strides=[2]>", "f32[1,2,2]", "f32[1,2,1]"},
      {"Resize", "f32[10] none f32[1]{0.7}", "f32[7]"},
      {"Slice", "f32[4] i64[1]{-1} i64[1]{9223372036854775807} i64[1]{0} i64[1]{-1}", "f32[4]"},
      {"STFT", "f32[1,16,1] i64[]{4} none i64[]{8}", "f32[1,3,5,2]"},
  });
}

TEST_CASE("a second node like the first has its warning too") {
  const TestProgram program =
      ir::CompileForTest("m.ir",
                         "graph @g(%x: f32[1,2,8], %w: f32[4,2,3], %b: f32[5], %c: f32[5]) {\n%y = "
                         "Conv(%x, %w, %b)\n%z = Conv(%x, %w, %c)\nreturn %y, %z\n}\n");
  CHECK_THAT(program.messages,
             ContainsSubstring("b has 5 on axis 0") && ContainsSubstring("c has 5 on axis 0"));
}

TEST_CASE("for onnxruntime, a node also needs a kernel") {
  const auto message = [](std::string_view op, std::string_view operands) {
    return Node(op, operands, 1, {.for_onnxruntime = true}).messages;
  };
  CHECK_THAT(message("Erf", "f64[2]"), ContainsSubstring("has no CPU kernel for Erf on f64"));
  CHECK_THAT(message("ms:BiasSplitGelu", "f32[1,2,4] f32[4]"), ContainsSubstring("no CPU kernel"));
  // It casts halves, and runs an operator that has a body as that.
  CHECK(message("Erf", "f16[2]").empty());
  CHECK(message("HardSwish", "f32[2]").empty());
  CHECK(Node("Erf", "f64[2]").messages.empty());
}

TEST_CASE("small tensors are evaluated, even in part") {
  CheckGives({
      {"Shape<start=-2>", "f32[5,N,3]", "i64[2]{N,3}"},
      {"Size", "f32[2,3]", "i64[]{6}"},
      {"NonZero", "f32[2,3]{0,1,0,2,0,3}", "i64[2,3]{0,1,1,1,0,2}"},
      {"Gather<axis=1>", "i64[2,3]{1,2,3,4,5,6} i64[2]{-1,0}", "i64[2,2]{3,1,6,4}"},
      {"Concat<axis=1>", "i64[2,1]{1,2} i64[2,1] i64[2,1]{N,4}", "i64[2,3]{1,?,N,2,?,4}"},
      {"Slice", "i64[5]{0,1,2,3,4} i64[1]{99} i64[1]{-99} i64[1]{0} i64[1]{-2}", "i64[3]{4,2,0}"},
      {"Transpose", "i64[2,3]{1,2,3,4,5,6}", "i64[3,2]{1,4,2,5,3,6}"},
      {"Tile", "i64[2,1]{1,2} i64[2]{2,2}", "i64[4,2]{1,1,2,2,1,1,2,2}"},
      {"Expand", "i64[2,1]{1,2} i64[1]{2}", "i64[2,2]{1,1,2,2}"},
      {"Split", "i64[3]{7,8,9} i64[2]{1,2}", "(i64[1]{7}, i64[2]{8,9})", 2},
      {"Pad", "i64[1]{7} i64[2]{1,2}", "i64[4]{0,7,0,0}"},
      {"Range", "i64[]{0} i64[1]{2} i64[]{1}", "i64[2]{0,1}"},
      {"Range", "i64[]{5} i64[]{0} i64[]{-2}", "i64[3]{5,3,1}"},
      {"ConstantOfShape<value=i64[1]{7}>", "i64[1]{2}", "i64[2]{7,7}"},
      {"Div", "i64[3]{-7,N,1} i64[3]{2,1,0}", "i64[3]{-3,N,?}"},
      {"Mod", "i64[2]{-7,7} i64[2]{2,-2}", "i64[2]{1,-1}"},
      {"Mul", "i64[2]{4611686018427387904,3} i64[]{2}", "i64[2]{?,6}"},
      {"Mul", "i32[1]{2147483647} i32[]{2}", "i32[1]"},
      {"Equal", "i64[3]{N,-1,?} i64[]{-1}", "bool[3]{0,1,?}"},
      {"Where", "bool[3]{1,0,?} i64[]{1} i64[3]{5,N,1}", "i64[3]{1,N,1}"},
      {"Cast<to=7>", "f32[3]{-1.9,2.5,1e30}", "i64[3]{-1,2,?}"},
      {"Div", "f32[]{1.0} f32[]{3.0}", "f32[]{0.33333334}"},
      {"Round", "f32[2]{2.5,3.5}", "f32[2]{2.0,4.0}"},
      {"ReduceProd", "i64[3]{2,3,4}", "i64[1]{24}"},
      {"CumSum", "i64[2,2]{1,2,3,4} i64[]{0}", "i64[2,2]{1,2,4,6}"},
      {"Clip", "i64[3]{-1,2,9} i64[]{0} i64[]{5}", "i64[3]{0,2,5}"},
  });
}

TEST_CASE("a slice has the elements that Python's has") {
  std::mt19937 random(7);
  const auto between = [&](int64_t low, int64_t high) {
    return std::uniform_int_distribution(low, high)(random);
  };
  for (int trial = 0; trial < 100; ++trial) {
    const int64_t start = between(-6, 8);
    const int64_t end = between(-8, 8);
    const int64_t step = between(0, 1) == 0 ? between(1, 3) : between(-3, -1);
    const auto bound = [&](int64_t at) {
      return std::clamp<int64_t>(at < 0 ? at + 6 : at, step < 0 ? -1 : 0, step < 0 ? 5 : 6);
    };
    std::vector<int64_t> expected;
    for (int64_t at = bound(start); step > 0 ? at < bound(end) : at > bound(end); at += step)
      expected.push_back(at);
    CAPTURE(start, end, step);
    CHECK(Node("Slice", absl::StrCat("i64[6]{0,1,2,3,4,5} i64[1]{", start, "} i64[1]{", end,
                                     "} i64[1]{0} i64[1]{", step, "}"))
              .outputs ==
          absl::StrCat("i64[", expected.size(), "]",
                       expected.empty() ? "" : "{" + absl::StrJoin(expected, ",") + "}"));
  }
}

TEST_CASE("huge sizes give no wrong size and no false alarm") {
  CheckFails({
      {"DepthToSpace<blocksize=4294967296>", "f32[1,4,2,2]", "cannot have a blocksize"},
      {"Split", "f32[5000000000] i64[2]{705032703,1}", "5000000000", 2},
  });
  CheckGives({
      {"RegexFullMatch", "?", "?"},
      {"Expand", "f32[1] i64[1000000000000]", "f32[*]"},
      {"Flatten<axis=0>", "f32[4611686018427387904,4]", "f32[1,?]"},
      {"Range", "i64[]{0} i64[]{1000000000000} i64[]{1}", "i64[1000000000000]{0 to 999999999999}"},
      {"Concat<axis=1>", "f32[1,1] f32[1,4294967296] f32[1,1]", "f32[1,4294967298]"},
      {"Split", "f32[5000000000] i64[2]{4500000000,500000000}", "(f32[4500000000], f32[500000000])",
       2},
  });
}

TestProgram Text(std::string_view text) { return ir::CompileForTest("model.onnxtxt", text); }

TEST_CASE("a custom operator is passed by its recorded type while that holds") {
  const std::string_view text = R"(<opset_import: ["" : 20, "my" : 1]>
    g (float[2,3] x) => (float[] y, float[] z) <float[2,3] h> {
      h = my.Op(x)
      y = MatMul(h, h)
      untyped = my.Op(x)
      z = Relu(untyped)
    })";
  const TestProgram as_exported = Text(text);
  CHECK(as_exported.reports.size() == 2);
  CHECK_THAT(as_exported.messages, ContainsSubstring("2 nodes of this operator went unchecked") &&
                                       ContainsSubstring("equal inner sizes"));
  CHECK(
      as_exported.coverage ==
      "1 of 4 nodes; not checked: 2 with an unknown operator, 1 with an operand of unknown shape");
  CHECK(ir::CompileForTest("m.onnxtxt", text, {{"x=3,3"}}).reports.size() == 1);
}

}  // namespace
}  // namespace irtrace::onnx
