// Which constants' elements are read, and what is kept of those that have many.

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "irtrace/ir/testing/test_program.h"

namespace irtrace::onnx {
namespace {

using Catch::Matchers::ContainsSubstring;
using ir::TestProgram;

TestProgram Text(const std::string& text, const ir::TestOptions& options = {.print = true}) {
  return ir::CompileForTest("model.onnxtxt", text, options);
}

// Zeros, with `odd` in the middle.
std::string Elements(size_t count, int64_t odd) {
  std::vector<int64_t> elements(count);
  elements[count / 2] = odd;
  return absl::StrCat("{", absl::StrJoin(elements, ","), "}");
}

TEST_CASE("an index out of range is found among any number") {
  const size_t count = GENERATE(4096, 4097, 50'000);
  const std::string type = absl::StrCat(GENERATE("int64[", "int32["), count, "] ");
  const bool as_node = GENERATE(false, true);
  CAPTURE(type, as_node);
  const auto gather = [&](int64_t index) {
    const std::string elements = Elements(count, index);
    return Text(absl::StrCat("g (float[10] x) => (float[] y) ",
                             as_node
                                 ? absl::StrCat("{ i = Constant<value = ", type, elements, ">()")
                                 : absl::StrCat("<", type, "i = ", elements, "> {"),
                             " j = Identity(i) y = Gather(x, j) }"));
  };
  CHECK(gather(9).messages.empty());
  CHECK(gather(-10).messages.empty());
  CHECK_THAT(gather(-11).messages,
             ContainsSubstring("Gather has the index -11, but axis 0 of x has only 10"));
  const TestProgram beyond = gather(10);
  CHECK_THAT(beyond.messages, ContainsSubstring("Gather has the index 10,"));
  CHECK_THAT(ir::CompileForTest("dump.ir", beyond.dump).messages,
             ContainsSubstring("Gather has the index 10,"));
}

TEST_CASE("extremes follow the operators that build positions") {
  const auto positions = [](int length, const std::string& last_step) {
    return Text(absl::StrCat(R"(g (float[5000,8] table) => (float[] y)
        <int64 zero = {0}, int64 one = {1}, int64 two = {2}, int64[1] front = {0}, int64[1] ten = {10}, int64 n = {)",
                             length, R"(}> {
          r = Range(zero, n, one)
          shifted = Add(r, two)
          narrow = Cast<to = 6>(shifted)
          i = )",
                             last_step, R"(
          y = Gather(table, i)
        })"))
        .messages;
  };
  CHECK(positions(4998, "Unsqueeze(narrow, front)").empty());
  CHECK_THAT(positions(4999, "Unsqueeze(narrow, front)"), ContainsSubstring("has the index 5000"));
  CHECK_THAT(positions(4999, "Concat<axis = 0>(r, shifted)"),
             ContainsSubstring("has the index 5000"));
  // The extremes of these do not follow from their operands'.
  CHECK(positions(6000, "Slice(shifted, front, ten)").empty());
  CHECK(positions(6000, "Sub(shifted, r)").empty());
}

TEST_CASE("an extreme of indices into several axes is a fault only if it fits none") {
  const auto gather = [](const std::string& extremes) {
    return ir::CompileForTest("m.ir",
                              absl::StrCat("graph @g(%x: f32[4,9], %i: i64[5000,2]", extremes,
                                           ") {\n%y = GatherND(%x, %i)\nreturn %y\n}\n"));
  };
  CHECK(gather("{0 to 8}").messages.empty());
  CHECK_THAT(gather("{0 to 9}").messages, ContainsSubstring("has the index 9, but axis 1 of x"));
  CHECK(gather("{9 to 0}").refused);
}

TEST_CASE("a bias is in no output, whatever its type and name") {
  const TestProgram program = Text(R"(g (uint8[2,2] x, uint8[2,3] w, float[5] other) => (float[] y)
      <int32[3] a = {4711, 1, 2}, int32[3] b = {4711, 3, 4}, float[3] c = {4711, 5, 6},
       int32[1] fc_bias = {4711}, float scale = {0.5}> {
    d = Constant<value = int32[3] {4711, 7, 8}>()
    product = MatMulInteger(x, w)
    with_a = Add(product, a)
    with_d = Add(with_a, d)
    with_bias = Add(with_d, fc_bias)
    real = Cast<to = 1>(with_bias)
    plain_b = DequantizeLinear(b, scale)
    e = Constant<value_floats = [4711.0, 1.0, 2.0]>()
    sum = Sum(real, plain_b, c, e)
    index = Cast<to = 7>(sum)
    picked = Gather(other, index)
    y = Add(picked, other)
  })");
  REQUIRE(program.reports.size() == 1);
  CHECK_THAT(program.dump, ContainsSubstring("%a = const i32[3] ") && !ContainsSubstring("]{4711"));
  CHECK_THAT(program.printed, !ContainsSubstring("]{4711") && !ContainsSubstring("=[4711"));
}

TEST_CASE("int32 and float constants are read where a size depends on them") {
  CHECK(Text(R"(<opset_import: ["" : 20, "l" : 1]>
    g (float[6] x, float[1,1,2,2] image, bool c) => (float[] y, float[] z, float[] w) <int32[2] s = {3, 2}, float[4] k = {1, 1, 2, 1.5}> {
      y = l.F(x, s)
      z = Resize(image, , k)
      unused = Constant<value = int32[2] {2, 3}>()
      t = If(c) <then_branch = a () => (int32[] p) { p = Constant<value = int32[2] {2, 3}>() },
                 else_branch = b () => (int32[] q) { q = Constant<value = int32[2] {2, 3}>() }>
      w = l.F(x, t)
    }
    <domain: "l", opset_import: ["" : 20]>
    F (v, narrow) => (r) { wide = Cast<to = 7>(narrow) r = Reshape(v, wide) })")
            .outputs == "f32[3,2], f32[1,1,4,3], f32[2,3]");
}

TEST_CASE("constants whose elements were not read are never merged") {
  const std::string pass = GENERATE("cse", "fold");
  const auto difference = [&](const std::string& a, const std::string& b) {
    return Text(absl::StrCat("g (int64[2] s) => (float[] y) { a = ", a, " b = ", b,
                             " y = Sub(a, b) }"),
                {.passes = {pass}, .print = true})
        .printed;
  };
  const auto constant = [](const std::string& tensor) {
    return "Constant<value = " + tensor + ">()";
  };
  CHECK_THAT(difference(constant("float[2,2] {1,2,3,4}"), constant("float[2,2] {5,6,7,8}")),
             ContainsSubstring("Sub(%a, %b)"));
  CHECK_THAT(difference("ConstantOfShape<value = uint64[1] {1}>(s)",
                        "ConstantOfShape<value = uint64[1] {2}>(s)"),
             ContainsSubstring("Sub(%a, %b)"));
  CHECK_THAT(difference("ConstantOfShape<value = float[1] {1}>(s)",
                        "ConstantOfShape<value = float[1] {1}>(s)"),
             ContainsSubstring("Sub(%a, %a)"));
  CHECK_THAT(ir::CompileForTest("m.ir",
                                "graph @g() {\n%a = const i64[5000]{0 to 9}\n%b = const "
                                "i64[5000]{0 to 9}\n%y = Sub(%a, %b)\nreturn %y\n}\n",
                                {.passes = {pass}, .print = true})
                 .printed,
             ContainsSubstring("Sub(%a, %b)"));
}

}  // namespace
}  // namespace irtrace::onnx
