#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "irtrace/ir/testing/test_program.h"

namespace irtrace::onnx {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;
using ir::TestProgram;

TestProgram Text(std::string_view text) { return ir::CompileForTest("model.onnxtxt", text); }

TEST_CASE("a carried shape is exact after few rounds and widened after many") {
  const auto loop = [](int trips) {
    return Text(absl::StrCat(
        "g (float[1,4] x) => (float[] y, float[] steps) { n = Constant <value_int = ", trips,
        R"(> ()
    y, steps = Loop(n, "", x) <body = b (int64 i, bool c, float[] v) => (bool go, float[] w, float[] s) {
      go = Identity(c)
      w = Concat <axis = 0> (v, x)
      s = Relu(x)
    }>
  })"));
  };
  CHECK(loop(3).outputs == "f32[4,4], f32[3,1,4]");
  CHECK(loop(1'000'000'000).messages.empty());
  CHECK(loop(1'000'000'000).outputs == "f32[?,4], f32[1000000000,1,4]");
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

// A round for each row of x. It carries v, which starts empty, and k, which counts as i does. The
// next v is `then` where `condition` makes p true, and otherwise x.
TestProgram Guarded(std::string_view condition, std::string_view then,
                    std::vector<std::string> dims = {}) {
  return ir::CompileForTest(
      "m.onnxtxt",
      absl::StrCat(R"(g (float[t,8] x) => (float[] y)
    <int64 zero = {0}, int64 one = {1}, int64[1] three = {3}, int64 many = {100}, int64[2] none = {0,0}> {
    s = Shape(x)
    n = Gather(s, zero)
    empty = ConstantOfShape(none)
    y, count = Loop(n, "", empty, zero) <body =
        b (int64 i, bool c, float[] v, int64 k) => (bool c, float[] w, int64 next) {
      next = Add(k, one)
      p = )",
                   condition, " w = If(p) <then_branch = a () => (float[] r) { r = ", then,
                   " }, else_branch = e () => (float[] q) { q = Identity(x) }> }> }"),
      {.dims = std::move(dims)});
}

TEST_CASE("a branch that the first round does not take is not checked on that round's shapes") {
  for (const std::string_view later : {"Greater(i, zero)", "Greater(k, zero)"}) {
    CAPTURE(later);
    const TestProgram open = Guarded(later, "Add(x, v)");
    CHECK(open.messages.empty());
    CHECK(open.conditions.empty());
    CHECK(open.outputs == "f32[t,8]");
    for (const char* dim : {"t=1", "t=2", "t=1000"})
      CHECK(Guarded(later, "Add(x, v)", {dim}).messages.empty());
  }
  CHECK_THAT(Guarded("Equal(i, zero)", "Add(x, v)", {"t=2"}).messages, StartsWith("error[ONX013"));
}

TEST_CASE("a branch that no round takes raises nothing, and binds no size") {
  for (const char* dim : {"t=2", "t=1..64"})
    CHECK(Guarded("GreaterOrEqual(i, three)", "Gather(x, three)", {dim}).messages.empty());
  CHECK(Guarded("GreaterOrEqual(i, three)", "Gather(x, three)").conditions.empty());
}

TEST_CASE("a fault in a round that is sure to come is an error") {
  CHECK(Guarded("Equal(i, three)", "MatMul(x, x)", {"t=3"}).messages.empty());
  const TestProgram program = Guarded("GreaterOrEqual(k, three)", "MatMul(v, x)", {"t=7"});
  CHECK(program.reports.size() == 1);
  CHECK_THAT(program.messages, StartsWith("error[ONX014") && ContainsSubstring("i: i64[]{3}") &&
                                   ContainsSubstring("parameter v has 8 on axis 1"));
  CHECK_THAT(Guarded("Equal(i, three)", "MatMul(x, x)", {"t=1..9"}).messages,
             ContainsSubstring("at t = 4, the first"));
  CHECK_THAT(Guarded("Greater(i, zero)", "Identity(x) item = Gather(none, i)", {"t=1..9"}).messages,
             ContainsSubstring("at t = 3, the first"));
}

TEST_CASE("the second round has its conditions where sizes lead to it") {
  CHECK_THAT(Guarded("Greater(i, zero)", "MatMul(x, v)").conditions, ContainsSubstring("t == 8"));
  CHECK(Guarded("Greater(i, zero)", "Transpose<perm = [0]>(x)").conditions == "t == 1");
}

TEST_CASE("a body that always fails leaves the sizes at which it has no round") {
  const TestProgram program = Text(R"(g (float[t] x) => (float[] y) <int64 four = {4}> {
    t = Size(x)
    n = Sub(t, four)
    y = Loop(n, "", x) <body = b (int64 i, bool c, float[] v) => (bool c, float[] w) { w = Det(v) }>
  })");
  CHECK(program.messages.empty());
  CHECK(program.conditions == "t <= 4");
}

TEST_CASE("too few elements in a body that data may skip are a warning") {
  const auto loop = [](std::string_view body) {
    return Text(absl::StrCat(R"(g (float[0] x, float level) => (float[] y) <float half = {0.5}> {
      go = Less(level, half)
      y = Loop("", go, level) <body = b (int64 i, bool c, float[] v) => (bool c, float[] w) { w = )",
                             body, " }> }"))
        .messages;
  };
  CHECK_THAT(loop("Gather(x, i)"), StartsWith("warning[ONX020") && !ContainsSubstring("error["));
  CHECK_THAT(loop("Det(v)"), StartsWith("error[ONX018"));
}

TEST_CASE("a fault in a round that is not followed is a warning") {
  CHECK_THAT(Guarded("Equal(i, many)", "MatMul(x, x)", {"t=99"}).messages,
             StartsWith("warning[ONX014") && ContainsSubstring("in a later round of"));
}

TEST_CASE("a loop that stops itself has as many items as rounds") {
  CHECK(Text(R"(g (float[2] x) => (int64 last, float[] all)
    <int64 zero = {0}, int64 one = {1}, int64 five = {5}, bool yes = {1}> {
    last, all = Loop("", yes, zero) <body = b (int64 i, bool c, int64 k) => (bool go, int64 next, float[] s) {
      next = Add(k, one)
      go = Less(next, five)
      s = Relu(x)
    }>
  })")
            .outputs == "i64[]{5}, f32[5,2]");
}

TEST_CASE("a shape that a loop builds in a sequence is known") {
  CHECK(Text(R"(g (float[2] x) => (int64[] shape) <int64 three = {3}, int64[1] one = {1}> {
    none = SequenceEmpty<dtype = 7>()
    all = Loop(three, "", none) <body = b (int64 i, bool c, so_far) => (bool c, more) {
      size = Add(i, one)
      more = SequenceInsert(so_far, size)
    }>
    shape = ConcatFromSequence<axis = 0>(all)
  })")
            .outputs == "i64[3]{1,2,3}");
}

TEST_CASE("loops within loops that all use their counters take few steps") {
  constexpr int kDepth = 30;
  std::string counters;
  for (int depth = 1; depth <= kDepth; ++depth) absl::StrAppend(&counters, ", i", depth);
  std::string body = absl::StrCat("top = Max(n", counters, ") y0 = Relu(x)");
  for (int depth = 1; depth <= kDepth; ++depth) {
    body = absl::Substitute(
        R"(y$0 = Loop(n, "", x) <body = b$0 (int64 i$0, bool c$0, float[] v$0) => (bool c$0, float[] y$1) { $2 }>)",
        depth, depth - 1, body);
  }
  const TestProgram program = Text(
      absl::Substitute("g (float[2] x) => (float[] y$0) <int64 n = {20}> { $1 }", kDepth, body));
  CHECK(program.messages.empty());
  CHECK(program.outputs == "f32[2]");
}

}  // namespace
}  // namespace irtrace::onnx
