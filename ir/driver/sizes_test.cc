// What a compilation says of the sizes of its inputs.

#include <string>

#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "irtrace/ir/driver/input_options.h"
#include "irtrace/ir/testing/test_program.h"

namespace irtrace::ir {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;

// It halves its input three times, doubles that back, and joins the two.
std::string SkipConnection(std::string_view height) {
  return absl::StrCat("graph @g(%x: f32[batch,2,", height, R"(]) {
    %low = MaxPool<kernel_shape=[8], strides=[8]>(%x)
    %k = const f32[3]{1,1,8}
    %up = Resize(%low, none, %k)
    %y = Concat<axis=1>(%up, %x)
    return %y
  })");
}

constexpr std::string_view kDecoder =
    R"(graph @g(%new: f32[seq,4], %cache: f32[past,4], %mask: f32[total,4]) {
    %all = Concat<axis=0>(%cache, %new)
    %length = Shape<end=1>(%all)
    %zero = const i64[]{0}
    %one = const i64[]{1}
    %places = Range(%zero, %length, %one)
    %table = const f32[30,4]
    %positions = Gather(%table, %places)
    %y = Add(%positions, %mask)
    return %y
  })";

TestProgram Ir(std::string_view text, const TestOptions& options = {}) {
  return CompileForTest("m.ir", text, options);
}

TEST_CASE("a contract has few conditions, and sets broadcasting apart") {
  const TestProgram skip = Ir(SkipConnection("height"));
  CHECK(skip.messages.empty());
  CHECK(skip.conditions == "height % 8 == 0");
  CHECK(skip.outputs == "f32[batch,4,height]");
  CHECK(Ir(kDecoder).conditions == "past + seq <= 30; total == past + seq [or total == 1]");
}

TEST_CASE("a frozen dim is a warning with a real failure, which its dump has too") {
  constexpr std::string_view kText =
      "graph @g(%x: f32[batch,seq,4]) {\n%p = const f32[10,4]\n%y = Add(%x, %p)\nreturn %y\n}\n";
  const TestProgram program = Ir(kText);
  REQUIRE(program.reports.size() == 1);
  CHECK_THAT(program.messages, StartsWith("warning[IRA009 frozen-dim]: seq is declared dynamic, "
                                          "but must be 10: at seq = 11, Add cannot") &&
                                   ContainsSubstring("to unfreeze seq"));
  CHECK(program.reports[0]->properties.at("dim") == "seq");
  CHECK(program.outputs == "f32[batch,10,4]");
  CHECK(Ir(kText, {.dims = {"seq=10"}}).messages.empty());
}

TEST_CASE("an upper bound of 2 is no frozen dim") {
  CHECK(Ir("graph @g(%x: f32[2], %k: i64[1]{n}) {\n%y = TopK(%x, %k) outputs 2\nreturn %y\n}\n")
            .messages.empty());
}

TEST_CASE("a model that no size can run is an error, with a witness") {
  const TestProgram program = Ir(R"(graph @g(%x: f32[n,2]) {
    %twice = Concat<axis=0>(%x, %x)
    %k = const f32[7,2]
    %y = Concat<axis=1>(%twice, %k)
    return %y
  })");
  REQUIRE(program.reports.size() == 1);
  CHECK_THAT(program.messages,
             StartsWith("error[ONX012") && ContainsSubstring("axis 0 is 4 and 7") &&
                 ContainsSubstring("runs at no size of its dynamic dims; this is at n = 2"));
  CHECK_THAT(CompileForTest("dump.ir", program.dump).messages,
             ContainsSubstring("axis 0 is 4 and 7"));
}

TEST_CASE("a runtime does not hold axes of one name to one size, so that alone is no error") {
  CHECK_THAT(Ir("graph @g(%a: f32[n,2], %b: f32[n,2]) {\n%twice = Concat<axis=0>(%a, %a)\n%y = "
                "Concat<axis=1>(%twice, %b)\nreturn %y\n}\n")
                 .messages,
             StartsWith("warning[ONX012") && ContainsSubstring("axes that it gives one name"));
}

TEST_CASE("a failure at given sizes says what would work") {
  CHECK_THAT(Ir(SkipConnection("height"), {.dims = {"height=30"}}).messages,
             ContainsSubstring("height must be a multiple of 8; the nearest are 24 and 32") &&
                 ContainsSubstring("height % 8 == 0"));
  CHECK_THAT(Ir(SkipConnection("32"), {{"x=1,2,30"}}).messages,
             ContainsSubstring("axis 2 of x must be a multiple of 8"));
  CHECK_THAT(Ir(kDecoder, {.dims = {"seq=3", "past=5", "total=3"}}).messages,
             ContainsSubstring("with the other sizes as they are, total must be 8"));
}

TEST_CASE("a size that no other size can make up for gets advice too") {
  CHECK_THAT(Ir("graph @g(%x: f32[batch,width]) {\n%k = const i64[2]{0,4}\n%y = Reshape(%x, %k)\n"
                "return %y\n}\n",
                {.dims = {"width=7"}})
                 .messages,
             ContainsSubstring("no size of the dims that are left open; this is at batch = 2") &&
                 ContainsSubstring("width must be 4"));
}

TEST_CASE("a range fails at its first size that does, however long it is") {
  const auto messages = [](std::string_view text, std::vector<std::string> dims) {
    return Ir(text, {.dims = std::move(dims)}).messages;
  };
  CHECK(messages(SkipConnection("height"), {"height=32..1000000000000:32", "batch=1..64"}).empty());
  CHECK_THAT(messages(SkipConnection("height"), {"height=32..1000000000000:4"}),
             StartsWith("error[ONX012") && ContainsSubstring("at height = 36, the first"));
  // The dims that are left open may follow the ranges.
  CHECK(messages(kDecoder, {"seq=1..29"}).empty());
  CHECK(messages(kDecoder, {"seq=1..10", "past=0..20"}).empty());
  CHECK_THAT(messages(kDecoder, {"seq=1..30"}), ContainsSubstring("at seq = 30, the first"));
  CHECK_THAT(messages(kDecoder, {"seq=1..11", "past=0..21"}),
             ContainsSubstring("at seq = 10, past = 21, the first"));
  CHECK_THAT(messages(SkipConnection("height"), {"height=0..64:8"}),
             ContainsSubstring("at height = 0"));
}

TEST_CASE("where a condition is unknown, the sizes of a range are tried in turn") {
  const auto square = [](std::string dim) {
    return Ir(R"(graph @g(%x: f32[batch,t]) {
      %lead = Shape<end=1>(%x)
      %t = Shape<start=1>(%x)
      %float = Cast<to=1>(%t)
      %root = Sqrt(%float)
      %side = Cast<to=7>(%root)
      %target = Concat<axis=0>(%lead, %side, %side)
      %y = Reshape(%x, %target)
      return %y
    })",
              {.dims = {std::move(dim)}});
  };
  CHECK_THAT(square("t=1..64:3").messages, ContainsSubstring("at t = 7, the first"));
  const TestProgram sound = square("t=1..49:24");
  CHECK(sound.messages.empty());
  CHECK(sound.doubts.empty());
  CHECK_THAT(square("batch=1..1000").doubts,
             StartsWith("whether the sizes from batch = 257 on run"));
}

TEST_CASE("a computed size of 0 in a Reshape's target copies an axis") {
  CHECK(Ir(R"(graph @g(%x: f32[t]) {
      %from = const i64[1]{3}
      %to = const i64[1]{9223372036854775807}
      %one = const i64[1]{1}
      %tail = Slice(%x, %from, %to)
      %left = Shape(%tail)
      %target = Concat<axis=0>(%one, %left)
      %y = Reshape(%tail, %target)
      return %y
    })")
            .conditions == "t >= 4");
}

TEST_CASE("the places of a tensor of ones count from 0") {
  constexpr std::string_view kText = R"(graph @g(%x: f32[t], %table: f32[8]) {
      %size = Shape(%x)
      %ones = ConstantOfShape<value=i64[1]{1}>(%size)
      %places = NonZero(%ones)
      %y = Gather(%table, %places)
      return %y
    })";
  CHECK(Ir(kText).conditions == "t <= 8");
  CHECK(Ir(kText, {.dims = {"t=8"}}).messages.empty());
  for (const char* dim : {"t=9", "t=5000"})
    CHECK_THAT(Ir(kText, {.dims = {dim}}).messages, StartsWith("error[ONX020"));
}

TEST_CASE("an open count of float steps is claimed only where no rounding can change it") {
  const auto steps = [](std::string_view step) {
    return Ir(absl::StrCat("graph @g(%x: f32[t]) {\n%step = const f32[]{", step, R"(}
      %zero = const f32[]{0}
      %t = Size(%x)
      %float = Cast<to=1>(%t)
      %limit = Mul(%float, %step)
      %y = Range(%zero, %limit, %step)
      return %y
    })"))
        .outputs;
  };
  CHECK(steps("0.25") == "f32[t]");
  CHECK(steps("0.1") == "f32[?]");
}

TEST_CASE("of two sizes of 1 that broadcast, the input's is traced back") {
  CHECK_THAT(Ir(R"(graph @g(%x: f32[1,1,1], %w: f32[1,1,2]) {
      %scale = const f32[1,1]
      %scaled = Mul(%scale, %x)
      %y = Conv(%scaled, %w)
      return %y
    })")
                 .messages,
             ContainsSubstring("input x has 1 on axis 2"));
}

TEST_CASE("a dim is bound within a declared expression") {
  const std::string text =
      "g (float[seq] a, float[\"past + seq\"] m) => (float[] y) { y = Concat<axis = 0>(a, m) }";
  CHECK(CompileForTest("m.onnxtxt", text).outputs == "f32[past + 2 * seq]");
  CHECK(CompileForTest("m.onnxtxt", text, {.dims = {"past=0", "seq=3"}}).outputs == "f32[6]");
  CHECK_THAT(CompileForTest("m.onnxtxt", text, {.dims = {"total=3"}}).messages,
             ContainsSubstring("its dynamic dims are seq, past"));
}

TEST_CASE("a range is parsed or refused") {
  CHECK(ParseDimRange("h=32..100:32")->last == 96);
  for (const std::string_view bad : {"h", "=3", "h=-1", "h=9..3", "h=1..9:0", "h=1:2",
                                     "h=99999999999999999999", "h=1..9000000000000"})
    CHECK(!ParseDimRange(bad).ok());
}

TEST_CASE("contradicting a fixed dim is reported after the graph's own errors") {
  const TestProgram fails =
      Ir(SkipConnection("32"), {.input_shapes = {"x=1,2,30"}, .fixed_dims = true});
  REQUIRE(fails.reports.size() == 2);
  CHECK(fails.reports[1]->message ==
        "the input x is given [1,2,30], but the model fixes axis 2: it takes [batch,2,32]");
  CHECK_THAT(fails.messages, !ContainsSubstring("would run"));
  CHECK_THAT(Ir(SkipConnection("32"), {.input_shapes = {"x=1,2,64"}, .fixed_dims = true}).messages,
             StartsWith("error[IRA007") &&
                 ContainsSubstring("would run at this shape, once axis 2 is made dynamic"));
}

TEST_CASE("a weight that is also an input is a default") {
  const std::string text =
      "g (float[4] x, int64[2] s) => (float[] y) <int64[2] s = {2, 2}> { y = Reshape(x, s) }";
  CHECK(CompileForTest("m.onnxtxt", text).outputs == "f32[2,2]");
  CHECK(CompileForTest("m.onnxtxt", text, {.inputs = {"s=i64[2]{4,1}"}}).outputs == "f32[4,1]");
  CHECK(CompileForTest("m.onnxtxt", text, {.inputs = {"s=i64[2]"}}).outputs == "f32[?,?]");
}

TEST_CASE("faults with one cause are one error") {
  const TestProgram sizes = Ir(R"(graph @g(%a: f32[16,4], %b: f32[12,4]) {
    %p = Add(%a, %b)
    %r = Relu(%a)
    %q = Concat<axis=1>(%r, %b)
    return %p, %q
  })");
  CHECK(sizes.reports.size() == 1);
  CHECK_THAT(sizes.messages, ContainsSubstring("q fails for the same cause"));
  CHECK(Ir("graph @g(%x: f16[2], %w: f32[2]) {\n%r = Relu(%x) recorded f32[2]\n%y = Add(%r, "
           "%w)\nreturn %y\n}\n")
            .reports.size() == 1);
}

TEST_CASE("extreme expressions end at their limit, and are not taken for conditions") {
  std::string text = "graph @g(%v0: f32[a], %w: f32[b]) {\n%half = const f32[1]{0.75}\n";
  for (int i = 0; i < 300; ++i) {
    absl::StrAppend(&text, "%s", i, " = Shape(%v", i, ")\n%t", i, " = Tile(%w, %s", i, ")\n%c", i,
                    " = Concat<axis=0>(%t", i, ", %v", i, ")\n%v", i + 1, " = Resize(%c", i,
                    ", none, %half)\n");
  }
  const TestProgram program = Ir(text + "%y = Add(%v300, %v150)\nreturn %y\n}\n");
  CHECK(program.messages.empty());
  CHECK(program.outputs == "f32[?]");
}

}  // namespace
}  // namespace irtrace::ir
