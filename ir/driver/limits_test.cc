#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "irtrace/ir/analysis/findings.h"
#include "irtrace/ir/testing/hard_models.h"
#include "irtrace/ir/testing/test_program.h"

namespace irtrace::ir {
namespace {

using Catch::Matchers::ContainsSubstring;

TestProgram Text(std::string_view text, const TestOptions& options = {}) {
  return CompileForTest("model.onnxtxt", text, options);
}

// A field of a protobuf message that holds bytes.
std::string Field(char number, const std::string& bytes) {
  std::string field(1, static_cast<char>(number << 3 | 2));
  size_t size = bytes.size();
  for (; size >= 128; size >>= 7) field += static_cast<char>(size | 128);
  return field + static_cast<char>(size) + bytes;
}

// A binary model whose one node holds a subgraph, and so on. No library writes one this deep.
std::string Nested(int depth) {
  std::string graph;
  for (int i = 0; i < depth; ++i) {
    graph = Field(1, Field(4, "If") + Field(5, Field(1, "then_branch") + Field(6, graph)));
  }
  return "\x08\x0a" + Field(7, graph) + Field(8, "\x10\x14");
}

TEST_CASE("each hard model gives its result") {
  for (const HardModel& model : HardModels()) {
    CAPTURE(model.name);
    const TestProgram program = Text(model.text(model.large_size / 20));
    CHECK(!program.refused);
    CHECK(program.reports.empty() == model.message.empty());
    CHECK_THAT(program.messages.substr(0, program.messages.find('\n')),
               ContainsSubstring(std::string(model.message)));
  }
}

TEST_CASE("2^60 call paths are not enumerated, and their fault is reported once") {
  constexpr std::string_view kInTurn = "t = NEXT(x)\ny = NEXT(t)";
  CHECK(Text(CallChain(60, kInTurn, "y = Relu(x)")).outputs == "f32[2,3]");
  // Every call has a shape of its own.
  CHECK(Text(CallChain(60, kInTurn, "p = Constant<value_ints = [1, 0, 0, 0]>()\ny = Pad(x, p)"))
            .reports.empty());
  const TestProgram failed =
      Text(CallChain(60, "t = NEXT(x)\nu = NEXT(x)\ny = Add(t, u)", "y = MatMul(x, x)"));
  REQUIRE(failed.reports.size() == 1);
  CHECK(failed.reports[0]->snapshot.frames.size() == 62);
}

TEST_CASE("late errors keep the ends of a deep stack, and count the rest") {
  const TestProgram program =
      Text(CallChain(50, "y = NEXT(x)", BadAxes(Findings::kMaxExplained + 1, "x")));
  REQUIRE(program.reports.size() == Findings::kMaxExplained + 1);
  const Snapshot& early = program.reports[Findings::kMaxExplained - 1]->snapshot;
  const Snapshot& late = program.reports.back()->snapshot;
  CHECK(early.frames.size() == 52);
  CHECK(late.frames.size() == 8);
  CHECK(late.omitted_frames == 2 * (early.frames.size() - late.frames.size()));
  CHECK(late.frames.front() == early.frames.front());
  CHECK(late.frames.back().source.begin.line == early.frames.back().source.begin.line + 1);
}

TEST_CASE("a binary model may nest 100 subgraphs, and 10,000 are refused") {
  CHECK(!CompileForTest("model.onnx", Nested(100)).refused);
  for (const int depth : {101, 10'000}) {
    CHECK_THAT(CompileForTest("model.onnx", Nested(depth)).messages,
               ContainsSubstring("nest more than 100 deep"));
  }
}

TEST_CASE("sizes that overflow are unknown, and a negative one is open") {
  const auto outputs = [](std::string_view dims, std::string_view node) {
    const TestProgram program =
        Text(absl::StrCat("g (float[", dims, "] x) => (float[] y) { y = ", node, " }"));
    CHECK(program.messages.empty());
    return program.outputs;
  };
  CHECK(outputs("-5,2", "Relu(x)") == "f32[x_0,2]");
  const std::string largest = absl::StrCat(INT64_MAX, ",2");
  CHECK(outputs(largest, "Concat<axis = 0>(x, x)") == "f32[?,2]");
  CHECK(outputs(largest, "Flatten<axis = 0>(x)") == "f32[1,?]");
}

TEST_CASE("a rank past the limit is unknown") {
  std::string dims = "1";
  for (size_t i = 1; i < kMaxRank; ++i) dims += ",1";
  const auto relu = [&](std::string_view more) {
    return Text(absl::StrCat("g (float[", dims, more, "] x) => (float[] y) { y = Relu(x) }"))
        .outputs;
  };
  CHECK(relu("") == absl::StrCat("f32[", dims, "]"));
  CHECK(relu(",1") == "f32[*]");
}

}  // namespace
}  // namespace irtrace::ir
