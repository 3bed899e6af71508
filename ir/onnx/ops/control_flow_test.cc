#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "irtrace/ir/testing/test_program.h"

namespace irtrace::onnx {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;
using ir::TestProgram;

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

TEST_CASE("Scan slices its inputs and stacks its outputs") {
  const std::string_view text =
      R"(g (float[4] h, float[5,4] a, float[T,4] b) => (float[] last, float[] all) {
    last, all = Scan(h, a, b) <num_scan_inputs = 2, scan_output_axes = [1],
        body = step (float[] s, float[] p, float[] q) => (float[] t, float[] t) { t = Sum(s, p, q) }>
  })";
  CHECK(Text(text).outputs == "f32[4], f32[4,5]");
  CHECK_THAT(ir::CompileForTest("m.onnxtxt", text, {{"b=6,4"}}).messages,
             ContainsSubstring("a has 5 on axis 0 and b has 6 on axis 0"));
}

// An If whose condition `c` is made by `condition`. Only `then` may fail.
TestProgram Choice(std::string_view inputs, std::string_view condition, std::string_view then,
                   const ir::TestOptions& options = {}) {
  return ir::CompileForTest(
      "m.onnxtxt",
      absl::StrCat(
          "g (", inputs,
          ") => (float[] y) <int64 rate = {8000}, float half = {0.5}, int64[1] two = {2}> { ",
          condition, " y = If(c) <then_branch = a () => (float[] p) { p = ", then,
          " }, else_branch = b () => (float[] q) { q = Relu(x) }> }"),
      options);
}

TEST_CASE("a fault in a branch that the caller chooses is a warning that names the input") {
  const TestProgram open = Choice("float[2,3] x, int64 sr", "c = Equal(sr, rate)", "MatMul(x, x)");
  CHECK_THAT(open.messages,
             StartsWith("warning[ONX014") && ContainsSubstring("the then-branch that sr chooses"));
  CHECK(open.outputs == "f32[2,3]");
  CHECK_THAT(Choice("float[2,3] x, int64 sr", "c = Equal(sr, rate)", "MatMul(x, x)",
                    {.inputs = {"sr=i64[]{8000}"}})
                 .messages,
             StartsWith("error[ONX014"));
  CHECK(Choice("float[2,3] x, int64 sr", "c = Equal(sr, rate)", "MatMul(x, x)",
               {.inputs = {"sr=i64[]{16000}"}})
            .messages.empty());
}

TEST_CASE("a fault in a branch that the data chooses is an error") {
  CHECK_THAT(
      Choice("float[2,3] x", "m = ReduceMax<keepdims = 0>(x) c = Less(m, half)", "MatMul(x, x)")
          .messages,
      StartsWith("error[ONX014"));
}

TEST_CASE("too few elements in a branch that the data chooses are a warning, and bind no size") {
  constexpr std::string_view kByData = "m = ReduceMax<keepdims = 0>(x) c = Less(m, half)";
  for (const auto& [input, then] : {std::pair("float[2] x", "Gather(x, two)"),
                                    {"float[1] x", "Identity(v) v, i = TopK(x, two)"},
                                    {"float[0] x", "Cast<to = 1>(i) i = ArgMax(x)"}}) {
    CAPTURE(then);
    const std::string messages = Choice(input, kByData, then).messages;
    CHECK_THAT(messages,
               ContainsSubstring("may rule this case out") && !ContainsSubstring("error["));
  }
  CHECK(Choice("float[N] x", kByData, "Gather(x, two)").conditions.empty());
  CHECK_THAT(Choice("float[N,3] x", kByData, "MatMul(x, x)").conditions, StartsWith("N == 3"));
  CHECK_THAT(Choice("float[2] x", kByData, "Gather(x, two) d = Det(x)").messages,
             ContainsSubstring("error[ONX018"));
}

TEST_CASE(
    "a test of sizes that is joined with one of data leaves the branch's conditions unknown") {
  const auto choice = [](std::vector<std::string> dims) {
    return Choice("float[N,2] x",
                  "m = ReduceMax<keepdims = 0>(x) low = Less(m, half) "
                  "n = Shape<end = 1>(x) square = Equal(n, two) c = And(square, low)",
                  "MatMul(x, x)", {.dims = std::move(dims)});
  };
  CHECK(choice({}).conditions.empty());
  CHECK(choice({}).messages.empty());
  CHECK(choice({"N=1..9"}).messages.empty());
  CHECK(choice({"N=1..9"}).doubts.empty());
}

TEST_CASE("a branch that sizes choose has its conditions, and its results, only where it runs") {
  constexpr std::string_view kBySize = "n = Shape<end = 1>(x) c = Greater(n, two)";
  const TestProgram square = Choice("float[N,M] x", kBySize, "MatMul(x, x)");
  CHECK(square.conditions == "N <= 2 or N == M (where N >= 3)");
  CHECK(Choice("float[N,3] x", kBySize, "Concat<axis = 0>(x, x)").outputs ==
        "f32[(N >= 3) * N + N,3]");
  const TestProgram never = Choice("float[N,3] x", kBySize, "Transpose<perm = [0]>(x)");
  CHECK(never.messages.empty());
  CHECK(never.conditions == "N <= 2");
}

TEST_CASE("a condition in a branch that the caller can avoid does not bind the model") {
  const TestProgram program = Choice("float[N,3] x, bool flag", "c = Not(flag)", "MatMul(x, x)");
  CHECK(program.messages.empty());
  CHECK(program.conditions == "N == 3 (in the then-branch that flag chooses)");
}

TEST_CASE("If needs one bool, and as many results from each branch") {
  CHECK_THAT(Choice("float[2] x", "c = Less(x, half)", "Relu(x)").messages,
             ContainsSubstring("needs one bool"));
}

TEST_CASE("a Scan's state keeps its shape") {
  CHECK_THAT(Text(R"(g (float[1] s, float[4,3] x) => (float[] y) {
    y = Scan(s, x) <num_scan_inputs = 1, body = b (float[] u, float[] v) => (float[] w) { w = Add(u, v) }> })")
                 .messages,
             ContainsSubstring("s is [1] and comes back as [3]"));
}

TEST_CASE("SequenceMap maps each item") {
  const auto stacked = [](int second) {
    return Text(absl::StrCat("g (float[4] a, float[", second,
                             R"(] b) => (float[] y) { s = SequenceConstruct(a, b)
      t = SequenceMap(s) <body = f (float[] v) => (float[] w) { w = Concat<axis = 0>(v, v) }>
      y = ConcatFromSequence<axis = 0, new_axis = 1>(t) })"));
  };
  CHECK(stacked(4).outputs == "f32[2,8]");
  CHECK_THAT(stacked(5).messages, ContainsSubstring("axis 1 is 8 and 10"));
}

TEST_CASE("two sizes that depend on data are not taken for one") {
  const TestProgram program = Text(R"(<opset_import: ["" : 20, "l" : 1]>
    g (float[9] a, float[9] b) => (int64[] same, int64[] direct, int64[] called) {
      p = NonZero(a) q = NonZero(b) r = l.F(a) s = l.F(b)
      np = Size(p) nq = Size(q) nr = Size(r) ns = Size(s)
      same = Sub(np, np) direct = Sub(np, nq) called = Sub(nr, ns) }
    <domain: "l", opset_import: ["" : 20]> F (x) => (y) { y = NonZero(x) })");
  CHECK(program.outputs == "i64[]{0}, i64[]{?}, i64[]");
}

}  // namespace
}  // namespace irtrace::onnx
