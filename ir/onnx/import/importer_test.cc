#include <filesystem>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "irtrace/diag/render_text.h"
#include "irtrace/ir/testing/test_program.h"
#include "irtrace/trace/files.h"
#include "irtrace/trace/testing/isolation.h"

namespace irtrace::onnx {
namespace {

using Catch::Matchers::ContainsSubstring;
using ir::TestProgram;
using testing::TextOfFile;

TestProgram Sample(const std::string& name, const std::string& shape) {
  return ir::CompileFileForTest("testdata/models/" + name, {{shape}});
}

TestProgram Text(std::string_view text) { return ir::CompileForTest("model.onnxtxt", text); }

std::string ModuleOf(const TestProgram& program) { return RenderModule(*program.reports.at(0)); }

TEST_CASE("the dynamo exporter gives the stack, the module and its type") {
  const TestProgram program = Sample("unet.onnx", "image=1,3,30,30");
  CHECK(program.Stack() == "unet.py:30 unet.py:15");
  CHECK(ModuleOf(program) == "module decoder (Decoder)");
  CHECK_THAT(
      program.messages,
      ContainsSubstring(
          "input image has 30 on axis 2 -> MaxPool (unet.py:28) 15 -> MaxPool (unet.py:29) 7") &&
          ContainsSubstring("the model was exported for image = [1,3,32,32]"));
  CHECK(Sample("unet.onnx", "image=5,3,64,48").outputs == "f32[5,2,32,24]");
}

TEST_CASE("the traced exporter gives the stack, and node names give the module") {
  const TestProgram traced = Sample("scorer_traced.onnx", "right=2,5");
  CHECK(traced.Stack() == "scorer.py:23 scorer.py:12");
  CHECK(ModuleOf(traced) == "module encoder.layers.0");

  const TestProgram names_only = Sample("scorer_names_only.onnx", "right=2,5");
  CHECK(names_only.Stack().empty());
  CHECK(ModuleOf(names_only) == "module encoder.layers.0");
  CHECK_THAT(names_only.messages, ContainsSubstring("the model records no source lines"));
}

TEST_CASE("the scripted exporter gives one frame with its columns") {
  const std::filesystem::path folder = testing::NewFolder();
  REQUIRE(WriteFile(folder / "scorer.py", TextOfFile("testdata/models/scorer.py")).ok());
  const std::string model = TextOfFile("testdata/models/scorer_scripted.onnx");
  CHECK_THAT(ir::CompileForTest(folder / "m.onnx", model, {{"right=3,4"}}).messages,
             ContainsSubstring(
                 "24 |         return first - second\n   |                ^^^^^^^^^^^^^^\n"));
}

TEST_CASE("a function's outer frames come from the call that failed") {
  CHECK(Sample("scorer_functions.onnx", "left=2,5").Stack() == "scorer.py:22 scorer.py:12");
  const TestProgram second = Sample("scorer_functions.onnx", "right=2,5");
  CHECK(second.Stack() == "scorer.py:23 scorer.py:12");
  CHECK_THAT(ModuleOf(second),
             ContainsSubstring("module encoder.layers.0 (inferred from the weight"));
}

TEST_CASE("source text comes from the model where the file is absent or has changed") {
  const std::filesystem::path folder = testing::NewFolder();
  const auto check = [&] {
    return ir::CompileForTest(folder / "m.onnx", TextOfFile("testdata/models/unet_30x30.onnx"))
        .messages;
  };
  CHECK_THAT(check(),
             ContainsSubstring("15 | joined = torch.cat(") && !ContainsSubstring("has changed"));

  const std::string source = TextOfFile("testdata/models/unet.py");
  REQUIRE(WriteFile(folder / "unet.py",
                    "\xEF\xBB\xBF" + absl::StrReplaceAll(source, {{"\n", "\r\n"}, {"    ", "\t"}}))
              .ok());
  CHECK_THAT(check(), ContainsSubstring("15 |         joined = torch.cat(") &&
                          !ContainsSubstring("has changed"));

  REQUIRE(WriteFile(folder / "unet.py", "# a new first line\n" + source).ok());
  CHECK_THAT(check(), ContainsSubstring("15 | joined = torch.cat(") &&
                          ContainsSubstring("unet.py has changed"));
}

TEST_CASE("a traced export shows the text of its own file, and not of another with its name") {
  const std::filesystem::path folder = testing::NewFolder();
  const auto check_beside = [&](const std::string& source) {
    REQUIRE(WriteFile(folder / "scorer.py", source).ok());
    return ir::CompileForTest(folder / "m.onnx", TextOfFile("testdata/models/scorer_traced.onnx"),
                              {{"right=2,5"}})
        .messages;
  };
  CHECK_THAT(check_beside(TextOfFile("testdata/models/scorer.py")),
             ContainsSubstring("12 |         code = self.layers(features)"));
  CHECK_THAT(check_beside(TextOfFile("testdata/models/unet.py")),
             ContainsSubstring("--> /project/scorer.py:12 in forward") &&
                 !ContainsSubstring("12 |") && !ContainsSubstring(folder / "scorer.py"));
}

TEST_CASE("each wiring fault is reported once, and nothing that follows from it") {
  const TestProgram program = Text(R"(g (float[2,3] x) => (float[] y, float[] w, float[] absent) {
    a = Relu(gone)
    b = Add(a, gone)
    y = MatMul(b, x)
    p = Relu(r)
    q = Tanh(p)
    r = Abs(q)
    w = MatMul(x, x)
  })");
  REQUIRE(program.reports.size() == 4);
  CHECK(program.reports[0]->message == "Relu needs gone, which no input, weight or node produces");
  CHECK(program.reports[1]->message ==
        "Tanh needs p, which is computed from its own result: Tanh -> Abs -> Relu -> Tanh");
  CHECK_THAT(program.reports[2]->message, ContainsSubstring("the graph's output needs absent"));
  CHECK(program.reports[3]->rule->name == "inner-size-mismatch");
}

TEST_CASE("an error in text syntax points at its node, however the file was saved") {
  const std::string text = R"(<opset_import: ["" : 20, "l" : 1], doc_string: "a { b = c(d) }">
# y = Comment(x)
g (float[2,3] x, bool c) => (float[] y) <float[1] w = {1}> {
  y = l.F <along = 5> (x, c)
}
<domain: "l", opset_import: ["" : 20]>
F <along: int = 0> (v, c) => (r) {
  r = If(c) <then_branch = t () => (float[] a) { a = Relu(v) }, else_branch = e () => (float[] b) {
    b = Softmax <axis: int = @along> (v)
  }>
})";
  for (const std::string& saved :
       {text, "\xEF\xBB\xBF" + absl::StrReplaceAll(text, {{"\n", "\r\n"}}),
        absl::StrReplaceAll(text, {{"\n", "\r"}})}) {
    const TestProgram program = Text(saved);
    CHECK(program.Stack() == "model.onnxtxt:4 model.onnxtxt:8 model.onnxtxt:9");
    CHECK_THAT(program.messages,
               ContainsSubstring("model.onnxtxt:9:9") && ContainsSubstring("cannot use axis 5"));
  }
  CHECK(Text(absl::StrReplaceAll(text, {{"<along = 5>", ""}})).outputs == "f32[2,3]");
}

TEST_CASE("a model that is cut anywhere is refused") {
  const std::string model = TextOfFile("testdata/models/scorer_names_only.onnx");
  for (size_t size = 1; size < model.size(); size += 7) {
    CAPTURE(size);
    CHECK_THAT(ir::CompileForTest("m.onnx", model.substr(0, size)).messages,
               ContainsSubstring("truncated"));
  }
}

TEST_CASE("text that libonnx's parser cannot take is refused") {
  std::string nested = "g (bool c) => (bool y) {";
  for (int i = 0; i < 10'000; ++i) nested += "y = If(c) <then_branch = t () => (bool y) {";
  CHECK_THAT(Text(nested).messages, ContainsSubstring("nest more than 100 deep"));
  CHECK_THAT(Text("g (float[99999999999999999999] x) => (float[] x) {}").messages,
             ContainsSubstring("a number is out of range"));
  CHECK_THAT(Text("g (float[2] x) => (float[] y) {\n  y = Relu(x\n}").messages,
             ContainsSubstring("at line 3, column 1"));
  CHECK_THAT(Text("g (float[2] x) => (float[] y) {\n\u00A0 y = Relu(x)\n}").messages,
             ContainsSubstring("at line 2, column 1") && ContainsSubstring("no-break space"));
}

TEST_CASE("a recursive function is an error, not a hang") {
  CHECK_THAT(Text(R"(<opset_import: ["" : 20, "l" : 1]> g (float[2] x) => (float[] y) { y = l.F(x) }
                     <domain: "l"> F (v) => (r) { r = l.F(v) })")
                 .messages,
             ContainsSubstring("F calls itself on every path"));
}

}  // namespace
}  // namespace irtrace::onnx
