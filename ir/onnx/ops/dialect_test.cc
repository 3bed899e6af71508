#include <algorithm>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "irtrace/ir/testing/test_program.h"

namespace irtrace::onnx {
namespace {

using Catch::Matchers::ContainsSubstring;
using ir::TestProgram;

// One node. Its operands are a, b, c and so on, with the types that `operands` lists.
TestProgram Node(std::string_view op, std::string_view operands, int outputs = 1) {
  std::vector<std::string> parameters;
  std::vector<std::string> names;
  for (const std::string_view type : absl::StrSplit(operands, ' ', absl::SkipEmpty())) {
    names.push_back(type == "none"
                        ? "none"
                        : absl::StrCat("%", std::string(1, static_cast<char>('a' + names.size()))));
    if (type != "none") parameters.push_back(absl::StrCat(names.back(), ": ", type));
  }
  return ir::CompileForTest(
      "node.ir",
      absl::StrCat("opset \"\" 23\ngraph @g(", absl::StrJoin(parameters, ", "), ") {\n%y = ", op,
                   "(", absl::StrJoin(names, ", "), ") outputs ", outputs, "\nreturn %y\n}\n"));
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
      {"Add", "f32[2]", "Add takes 2 inputs at opset 23, but the node has 1"},
      {"Relu", "f32[2]", "Relu gives 1 output at opset 23, but the node has 2", 2},
      {"Add", "f32[2] none", "needs its input B"},
      {"Sqrt", "i64[2]", "takes f32, f16, f64 or bf16 as X, but a is i64"},
      {"Concat<axis=0>", "f32[2] f32[2] f16[2]", "a is f32 and c is f16"},
      {"ReduceMean<axes=[1]>", "f32[2,2]", "has no attribute axes at opset 23"},
      {"Concat<axis=1.0>", "f32[2]", "needs int for its attribute axis, but got float"},
      {"Cast", "f32[2]", "needs the attribute to"},
      {"Gelu#17", "f32[2]", "needs opset 20 or later, but the model imports opset 17"},
      {"Upsample", "f32[2] f32[1]", "was removed in opset 10"},
      {"ai.onnx.ml::Binarizer", "f32[2]", "imports no opset for ai.onnx.ml"},
      {"Frobnicate", "f32[2]", "no opset of ai.onnx has an operator Frobnicate"},
      {"Frobnicate#99", "f32[2]", "warning[ONX007"},
  });
}

TEST_CASE("products, reductions and quantisation") {
  CheckFails({
      {"Where", "bool[2,1] f32[1,3] f32[4,3]",
       "cannot broadcast [2,1] with [4,3]: axis 0 is 2 and 4"},
      {"GreaterOrEqual#13", "f32[2] f32[3]", "cannot broadcast"},
      {"MatMul", "f32[2,3,4] f32[5,4,6]", "axis 0 is 2 and 5"},
      {"MatMul", "f32[2,3] f32[4]", "a has 3 on axis 1 and b has 4 on axis 0"},
      {"Gemm<transA=1>", "f32[2,3] f32[3,4]", "a has 2 on axis 0 and b has 3 on axis 0"},
      {"Gemm", "f32[2,3] f32[3,4] f32[5]", "b has 4 on axis 1 and c has 5 on axis 0"},
      {"Gemm", "f32[1,2,3] f32[3,4]", "needs rank 2 for a"},
      {R"(Einsum<equation="...ij,...jk->...ik">)", "f32[7,2,3] f32[4,5]", "one size for j"},
      {R"(Einsum<equation="ij,jk">)", "f32[2,3,4] f32[3,5]", "needs rank 2 for a"},
      {R"(Einsum<equation="ij">)", "f32[2,3] f32[3,5]", "has 1 term in ij, but 2 operands"},
      {"Det", "f32[2,3]", "square matrix"},
      {"ReduceSum", "f32[2,3] i64[1]{2}", "cannot use axis 2"},
      {"ArgMax<axis=1>", "f32[2,0]", "nothing to choose from"},
      {"CumSum", "f32[2] i64[]{1}", "cannot use axis 1"},
      {"TopK", "f32[2,3] i64[1]{4}", "cannot take 4 of the 3 elements", 2},
      {"Clip", "f32[2] f32[2]", "needs a scalar for b"},
      {"QuantizeLinear", "f32[2,3] f32[4]", "one scale for each slice"},
      {"DequantizeLinear", "i8[2,3] f32[3] i8[2]", "needs equal shapes"},
      {"DequantizeLinear<block_size=4>", "i8[2,9] f32[2,2]", "needs 3 (one scale for each block)"},
      {"SoftmaxCrossEntropyLoss", "f32[4,3] i64[5]", "one label for each sample"},
  });
  CheckGives({
      {"Add", "f32[N,1,?] f32[5,4]", "f32[N,5,4]"},
      {"GreaterOrEqual#13", "f32[2,1] f32[3]", "bool[2,3]"},
      {"MatMul", "f32[?,K] f32[3,4]", "f32[?,4]"},
      {"MatMul", "f32[*] f32[3,4]", "f32[*]"},
      {"Gemm<transB=1>", "f32[2,3] f32[4,3] f32[1]", "f32[2,4]"},
      {R"(Einsum<equation="...ij,...jk">)", "f32[1,1,2,3] f32[N,7,3,5]", "f32[N,7,2,5]"},
      {R"(Einsum<equation="bij,bjk->bik">)", "f32[1,2,3] f32[7,3,5]", "f32[7,2,5]"},
      {"DequantizeLinear<block_size=4>", "i8[2,9] f32[2,3]", "f32[2,9]"},
  });
}

TEST_CASE("convolution, pooling, normalisation, recurrence and attention") {
  CheckFails({
      {"Conv<group=2>", "f32[1,6,8,8] f32[4,2,3,3]",
       "gets 6 channels from a, but its weight takes 4 in 2 groups"},
      {"Conv<group=2>", "f32[1,4,8,8] f32[3,2,3,3]", "multiple of 2"},
      {"Conv<dilations=[3,1], pads=[1,0,0,0]>", "f32[1,2,5,8] f32[4,2,3,3]",
       "spans 7, but axis 2 of a has only 5, or 6 with its padding"},
      {"Conv<strides=[0,1]>", "f32[1,2,5,8] f32[4,2,3,3]", "needs strides of 1 or more"},
      {"Conv<kernel_shape=[5,5]>", "f32[1,2,8,8] f32[4,2,3,3]", "its kernel_shape"},
      {"Conv", "f32[1,2,8,8] f32[4,2,3,3] f32[5]", "warning[ONX025"},
      {"ConvTranspose", "f32[1,3,8,8] f32[4,2,3,3]", "gets 3 channels"},
      {"MaxPool<kernel_shape=[3,3], strides=[2,2]>", "f32[1,2,1,1]", "spans 3"},
      {"AveragePool<kernel_shape=[2,2]>", "f32[2,8,8]", "needs rank 4"},
      {"BatchNormalization", "f32[1,3,8] f32[3] f32[3] f32[4] f32[3]",
       "a has 3 on axis 1 and d has 4"},
      {"InstanceNormalization", "f32[1,3,8] f32[2] f32[2]", "one parameter for each channel"},
      {"GroupNormalization<num_groups=4>", "f32[1,6,8] f32[6] f32[6]", "multiple of 4"},
      {"RMSNormalization", "f32[2,8] f32[6]", "one parameter for each feature"},
      {"LSTM<hidden_size=4>", "f32[5,2,3] f32[1,16,6] f32[1,16,4]",
       "a has 3 on axis 2 and b has 6"},
      {"GRU<hidden_size=4>", "f32[5,2,3] f32[1,16,3] f32[1,16,4]", "needs 12"},
      {"RNN<hidden_size=4>", "f32[5,2,3] f32[1,4,3] f32[1,4,4] none none f32[1,3,4]",
       "one initial state for each sequence"},
      {"Attention", "f32[2,4,5,8] f32[2,4,6,7] f32[2,4,6,8]", "one head size"},
      {"Attention", "f32[2,4,5,8] f32[2,3,6,8] f32[2,3,6,8]", "multiple of its 3 key heads"},
      {"Attention", "f32[2,4,5,8] f32[2,4,6,8] f32[2,4,6,8] bool[5,7]", "needs 6 (its keys"},
      {"Attention<q_num_heads=3, kv_num_heads=3>", "f32[2,5,8] f32[2,6,8] f32[2,6,8]",
       "multiple of 3"},
      {"RotaryEmbedding", "f32[2,4,5,8] f32[2,6,4] f32[2,6,4]", "one position for each token"},
      {"GridSample", "f32[2,3,8,8] f32[2,4,4,3]", "a coordinate for each spatial axis"},
      {"RoiAlign", "f32[2,3,8,8] f32[5,4] i64[4]", "one batch index for each box"},
      {"NonMaxSuppression", "f32[1,5,4] f32[1,2,6]", "one score for each box"},
  });
  CheckGives({
      {R"(Conv<auto_pad="SAME_UPPER">)", "f32[1,2,2,2] f32[4,2,5,5]", "f32[1,4,2,2]"},
      {"Conv", "f32[N,C,H,W] f32[4,2,3,3]", "f32[N,4,?,?]"},
      {"LayerNormalization<axis=1>", "f32[2,3,4] f32[12]", "f32[2,3,4]"},
      {"GroupNormalization<num_groups=3>", "f32[1,6,8] f32[6] f32[6]", "f32[1,6,8]"},
      {"LSTM<hidden_size=4, layout=1>", "f32[2,5,3] f32[1,16,3] f32[1,16,4] none none f32[2,1,4]",
       "f32[2,5,1,4]"},
  });
}

TEST_CASE("reshaping, slicing, padding, resizing and indexing") {
  CheckFails({
      {"Reshape", "f32[2,7] i64[2]{-1,4}", "14 elements are no multiple of 4"},
      {"Reshape", "f32[N,7] i64[2]{0,4}", "7 elements are not 4"},
      {"Reshape", "f32[4] i64[2]{-1,-1}", "at most one -1"},
      {"Reshape", "f32[4] i64[2]{4,0}", "cannot copy axis 1"},
      {"Concat<axis=0>", "f32[2,?] f32[2,3] f32[1,4]", "axis 1 is 3 and 4"},
      {"Concat<axis=0>", "f32[2] f32[2,3]", "needs equal ranks"},
      {"Split#13", "f32[7]", "cannot cut the 7", 2},
      {"Split", "f32[7] i64[3]{1,2,4}", "has 2 outputs", 2},
      {"Squeeze", "f32[2,3] i64[1]{0}", "needs 1 (to remove the axis)"},
      {"Unsqueeze", "f32[2] i64[2]{0,-3}", "names axis 0 twice"},
      {"Transpose<perm=[1,0]>", "f32[2,3,4]", "needs rank 2"},
      {"Expand", "f32[2,3] i64[3]{N,2,4}", "from 3 to 4"},
      {"ConstantOfShape", "i64[1]{-2}", "holds -2"},
      {"Tile", "f32[2,3] i64[1]", "a count for each axis"},
      {"Slice", "f32[4] i64[1] i64[1] i64[1]{0} i64[1]{0}", "step of 0"},
      {"Slice", "f32[4] i64[1] i64[2]", "lists of one length"},
      {"Pad", "f32[4,4] i64[2]", "two pads for each axis"},
      {"Pad", "f32[4] i64[2]{-3,-2}", "cannot pad the 4"},
      {"Resize", "f32[1,3,8] none none i64[4]", "has 4 sizes for the 3 axes"},
      {"DepthToSpace<blocksize=2>", "f32[1,6,4,4]", "multiple of 4"},
      {"SpaceToDepth<blocksize=2>", "f32[1,6,4,5]", "multiple of 2"},
      {"Range", "i64[]{0} i64[]{4} i64[]{0}", "step of 0"},
      {"Gather<axis=1>", "f32[9,3] i64[3]{0,-4,2}", "has the index -4, but axis 1 of a has only 3"},
      {"GatherElements", "f32[2,3] i64[2,4]", "no larger than its data"},
      {"ScatterElements", "f32[2,3] i64[1,3] f32[2,3]", "needs equal shapes"},
      {"GatherND", "f32[2,3] i64[2,2]{1,2,2,0}", "has the index 2, but axis 0"},
      {"ScatterND", "f32[4,3] i64[2,1] f32[2,5]", "updates of the shape that they replace"},
      {"OneHot", "i64[2] i64[]{3} f32[3]", "an off and an on value"},
  });
  CheckGives({
      {"Reshape", "f32[N,T,8] i64[4]{N,T,-1,4}", "f32[N,T,2,4]"},
      {"Reshape", "f32[N,2,4] i64[2]{-1,8}", "f32[N,8]"},
      {"Slice", "f32[N,8,3] i64[1]{0} i64[1]{T} i64[1]{1}", "f32[N,?,3]"},
      {"Range", "i64[]{0} i64[]{T} i64[]{1}", "i64[T]"},
      {"Split<num_outputs=2>", "f32[7]", "(f32[4], f32[3])", 2},
      {"Resize", "f32[1,3,8,8] none f32[4]{1,1,2,0.5}", "f32[1,3,16,4]"},
      {"Gather", "f32[N,3] i64[1]{99}", "f32[1,3]"},
  });
}

TEST_CASE("small tensors are evaluated, even in part") {
  CheckGives({
      {"Shape<start=-2>", "f32[5,N,3]", "i64[2]{N,3}"},
      {"Size", "f32[2,3]", "i64[]{6}"},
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

TEST_CASE("sizes that would kill libonnx's inference do not reach it") {
  CheckFails({
      {"DepthToSpace<blocksize=4294967296>", "f32[1,4,2,2]", "has an attribute beyond"},
      {"SplitToSequence", "f32[4] i32[]{0}", "needs parts of size 1 or more"},
  });
  CheckGives({
      {"RegexFullMatch", "?", "?"},
      {"Expand", "f32[1] i64[1000000000000]", "?"},
      {"Flatten<axis=0>", "f32[4611686018427387904,4]", "?"},
      {"Range", "i64[]{0} i64[]{1000000000000} i64[]{1}", "i64[1000000000000]{0 to 999999999999}"},
  });
}

TEST_CASE("an axis past 32 bits gives no wrong size and no false alarm") {
  CheckGives({
      {"Concat<axis=1>", "f32[1,1] f32[1,4294967296] f32[1,1]", "?"},
      {"Concat<axis=0>", "f32[2147483647] f32[1]", "?"},
      {"Concat<axis=0>", "f32[2147483646] f32[1]", "f32[2147483647]"},
      {"Concat<axis=0>", "f32[1,5000000000] f32[1,5000000000]", "f32[2,5000000000]"},
      {"Split", "f32[5000000000] i64[2]{4500000000,500000000}", "?", 2},
      {"SplitToSequence", "f32[4294967298] i64[2]{4294967296,2}", "?"},
  });
  CheckFails({{"Split", "f32[5000000000] i64[2]{705032703,1}", "5000000000", 2}});
}

TestProgram Text(std::string_view text) { return ir::CompileForTest("model.onnxtxt", text); }

TEST_CASE("a branch that is provably not taken raises nothing") {
  const std::string_view text = R"(g (float[2,T] x) => (float[] y) {
    s = Shape <start = 1> (x)
    one = Constant <value_ints = [1]> ()
    c = Equal(s, one)
    y = If(c) <else_branch = keep () => (float[] k) { k = Identity(x) },
               then_branch = drop () => (float[] d) { d = Squeeze(x, one) }>
  })";
  CHECK(ir::CompileForTest("m.onnxtxt", text, {{"x=2,5"}}).outputs == "f32[2,5]");
  CHECK(ir::CompileForTest("m.onnxtxt", text, {{"x=2,1"}}).outputs == "f32[2]");
  CHECK(Text(text).outputs == "f32[*]");
}

TEST_CASE("a loop-carried shape that changes is widened, and scan outputs count the trips") {
  const TestProgram program = Text(R"(g (float[1,4] x) => (float[] y, float[] steps) {
    n = Constant <value_int = 3> ()
    y, steps = Loop(n, "", x) <body = b (int64 i, bool c, float[] v) => (bool go, float[] w, float[] s) {
      go = Identity(c)
      w = Concat <axis = 0> (v, x)
      s = Relu(x)
    }>
  })");
  CHECK(program.messages.empty());
  CHECK(program.outputs == "f32[?,4], f32[3,1,4]");
}

TEST_CASE("a loop's body is checked unless it never runs") {
  const auto loop = [](int trips, std::string_view body) {
    return Text(absl::StrCat(
        "g (float[2,3] x) => (float[] y) { n = Constant <value_int = ", trips,
        R"(> () y = Loop(n, "", x) <body = b (int64 i, bool c, float[] v) => (bool c, float[] w) { w = )",
        body, " }> }"));
  };
  CHECK(loop(2, "MatMul(v, v)").reports.size() == 1);
  CHECK(loop(0, "MatMul(v, v)").outputs == "f32[2,3]");
  CHECK(loop(0, "MatMul(v, v)").messages.empty());
  CHECK_THAT(
      loop(2, "Cast <to = 7> (v)").messages,
      ContainsSubstring("gives its body f32[2,3] as carried value 0, but gets back i64[2,3]"));
}

TEST_CASE("Scan slices its inputs and stacks its outputs") {
  const std::string_view text =
      R"(g (float[4] h, float[5,4] a, float[T,4] b) => (float[] last, float[] all) {
    last, all = Scan(h, a, b) <num_scan_inputs = 2, scan_output_axes = [1],
        body = step (float[] s, float[] p, float[] q) => (float[] t, float[] t) { t = Sum(s, p, q) }>
  })";
  CHECK(Text(text).outputs == "f32[4], f32[4,5]");
  CHECK_THAT(ir::CompileForTest("m.onnxtxt", text, {{"b=6,4"}}).messages,
             ContainsSubstring("they have 5 and 6"));
}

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
