#include "irtrace/ir/passes/passes.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "irtrace/ir/driver/compilation.h"
#include "irtrace/ir/testing/test_program.h"
#include "irtrace/trace/provenance.h"

namespace irtrace::ir {
namespace {

using Catch::Matchers::ContainsSubstring;

constexpr std::string_view kLayers = R"(graph @main(%x: f32[2,3], %w: f32[3,4], %b: f32[4]) {
  %first = @layer(%x, %w, %b)
  %second = @layer(%x, %w, %b)
  %y = Sub(%first, %second)
  return %y
}
graph @layer(%x, %w, %b) {
  %product = MatMul(%x, %w)
  %y = Add(%product, %b)
  return %y
})";

// Functions f0 to f`depth`, of which each calls the next `calls` times.
std::string Tower(int depth, int calls, std::string_view innermost) {
  std::string text = "graph @main(%x: f32[2,3]) {\n%y = @f0(%x)\nreturn %y\n}\n";
  for (int i = 0; i < depth; ++i) {
    absl::StrAppend(&text, "graph @f", i, "(%v0) {\n");
    for (int call = 0; call < calls; ++call)
      absl::StrAppend(&text, "%v", call + 1, " = @f", i + 1, "(%v", call, ")\n");
    absl::StrAppend(&text, "return %v", calls, "\n}\n");
  }
  return absl::StrCat(text, "graph @f", depth, "(%x) {\n%y = ", innermost, "\nreturn %y\n}\n");
}

TEST_CASE("an error has the same stack after inlining as before") {
  const std::string tower = Tower(20, 1, "MatMul(%x, %x)");
  const TestProgram before = CompileForTest("t.ir", tower);
  const TestProgram after = CompileForTest("t.ir", tower, {.passes = {"inline", "clone", "fold"}});
  CHECK(before.reports.at(0)->snapshot.frames.size() == 22);
  CHECK(after.reports.at(0)->snapshot.graphs.size() == 1);
  CHECK(after.Stack() == before.Stack());

  const std::string model = "testdata/models/scorer_functions.onnx";
  CHECK(CompileFileForTest(model, {{"right=2,5"}, {"inline"}}).Stack() ==
        CompileFileForTest(model, {{"right=2,5"}}).Stack());
}

TEST_CASE("call paths are never enumerated") {
  CHECK(CompileForTest("t.ir", Tower(60, 2, "Relu(%x)")).outputs == "f32[2,3]");
  CHECK(CompileForTest("t.ir", Tower(60, 2, "MatMul(%x, %x)")).reports.size() == 1);
}

TEST_CASE("inlining keeps a call that is itself at fault") {
  const TestProgram program = CompileForTest(
      "t.ir",
      "graph @main(%x: f32[2]) {\n%y = @f(%x)\nreturn %y\n}\ngraph @f(%v: i64[2]) {\nreturn %v\n}",
      {.passes = {"inline"}});
  CHECK_THAT(program.messages, ContainsSubstring("f takes i64[2] as argument 0"));
}

TEST_CASE("a node that is inlined, fused and merged has all its origins") {
  CompileOptions options;
  for (const char* name : {"inline", "fuse", "cse"}) options.passes.push_back(*FindPass(name));
  Compilation compilation("t.ir", options, kLayers);
  CHECK(compilation.context()->run().reports.empty());
  const std::vector<Node*>& nodes = compilation.module().main().nodes;
  REQUIRE(nodes.size() == 2);
  CHECK(OperatorName(*nodes[0]) == "Gemm");
  std::string origins;
  for (const Origin& origin : FusedOrigins(compilation.traces(), nodes[0]->debug_info).shown) {
    for (const CallFrame& frame : origin.stack.frames)
      absl::StrAppend(&origins, frame.location.begin().line, " ");
    origins += "| ";
  }
  CHECK(origins == "8 2 | 9 2 | 8 3 | 9 3 | ");
}

TEST_CASE("a bias that would enlarge the product is not fused") {
  const TestProgram program =
      CompileForTest("t.ir",
                     "graph @g(%x: f32[1,3], %w: f32[3,4], %b: f32[5,4]) {\n%p = MatMul(%x, "
                     "%w)\n%y = Add(%p, %b)\nreturn %y\n}",
                     {.passes = {"fuse"}});
  CHECK(program.outputs == "f32[5,4]");
}

TEST_CASE("a value that differs between calls is not folded") {
  const TestProgram program = CompileForTest(
      "t.ir",
      "graph @g(%a: f32[2], %b: f32[3]) {\n%m = @size(%a)\n%n = @size(%b)\nreturn %m, %n\n}\n"
      "graph @size(%x) {\n%n = Size(%x)\nreturn %n\n}",
      {.passes = {"fold"}});
  CHECK(program.outputs == "i64[]{2}, i64[]{3}");
}

void Careless(Module& module) {
  Graph& main = module.main();
  main.outputs = {module.AddCall(
      &main, "wrapped", module.GetOperator({.name = "Identity", .version = 20}), main.outputs)};
  module.Finish();
}

TEST_CASE("the audit is silent on our passes, and names a careless one") {
  CompileOptions options{.passes = {AllPasses().begin(), AllPasses().end()}};
  CHECK(Compilation("t.ir", options, kLayers).context()->run().reports.empty());

  options.passes.insert(options.passes.begin() + 1, {"careless", Careless});
  const Run run = Compilation("t.ir", options, kLayers).context()->run();
  REQUIRE(run.reports.size() == 1);
  CHECK(run.reports[0]->message == "pass 'careless' left 1 node without an origin: wrapped");
}

}  // namespace
}  // namespace irtrace::ir
