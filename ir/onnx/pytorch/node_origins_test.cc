#include "irtrace/ir/onnx/pytorch/node_origins.h"

#include <array>
#include <deque>
#include <random>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "catch2/catch_test_macros.hpp"
#include "irtrace/trace/provenance.h"
#include "irtrace/trace/trace_guard.h"

namespace irtrace::onnx {
namespace {

std::string Spelled(const TraceManager& traces, PythonStack stack) {
  std::string text;
  for (const PythonFrame& frame : stack) {
    const SourceFile& file = *traces.source(frame.location.file());
    absl::StrAppend(&text, file.path(), ":", frame.location.begin().line,
                    file.is_library() ? "(lib) " : " ");
  }
  return text;
}

TEST_CASE("stacks leave out generated code and the exporter, whatever the platform") {
  TraceManager traces;
  ir::RecordedFrames frames;
  PythonStacks stacks(traces, frames);
  const auto parse = [&](const NodeMetadata& metadata) {
    return Spelled(traces, stacks.Parse(metadata));
  };
  CHECK(parse({.stack_trace = "File \"/a b/m.py\", line 3, in forward\r\n    f(x)\r\n  File "
                              "\"<eval_with_key>.5\", line 1, in forward\r\n"
                              "  File \"/v/site-packages/t/l.py\", line 9, in f"}) ==
        "/a b/m.py:3 /v/site-packages/t/l.py:9(lib) ");
  CHECK(parse({.doc_string =
                   "C:\\p (x86)\\m.py(7): forward\nC:\\v\\torch\\nn\\modules\\module.py(1): "
                   "_call_impl\n"
                   "C:\\v\\torch\\jit\\_trace.py(2): wrapper\nC:\\p\\export.py(3): <module>\n"}) ==
        "C:\\p (x86)\\m.py:7 ");
  CHECK(parse({.doc_string = "Adds a bias (see the paper): fast"}).empty());
  CHECK(parse({.stack_trace = "File \"m.py\", line 99999999999, in forward"}).empty());
}

TEST_CASE("module paths are those of named_modules()") {
  ModulePaths paths(true);
  paths.AddWeightName("fc_1.weight");
  const auto path = [&](const NodeView& node) {
    std::string text;
    for (const ModuleScope& module : paths.Of(node)) {
      if (!module.instance.empty())
        absl::StrAppend(&text, text.empty() ? "" : ".", module.instance);
    }
    return text;
  };
  CHECK(path({.name = "/features/features.0/features.0.1/Conv"}) == "features.0.1");
  CHECK(path({.name = "/encoder/layer.3/attention/Add"}) == "encoder.layer.3.attention");
  CHECK(path({.name = "/act/Relu"}) == "act");
  CHECK(path({.name = "/act_1/Relu"}) == "act");
  CHECK(path({.name = "/fc/Gemm"}) == "fc");
  CHECK(path({.name = "/fc_1/Gemm"}) == "fc_1");
  CHECK(path({.metadata = {.name_space = ": m.Net/a: m.A/a.b: m.B/add: aten.add"}}) == "a.b");
  CHECK(path({.metadata = {.name_scopes = "['', 'decoder', 'encoder.embed', 'add']"}}) ==
        "encoder.embed");
  CHECK(path({.metadata = {.name_scopes = R"(['', "d.it's", "d.it's.fc", 'linear'])"}}) ==
        "d.it's.fc");
  CHECK(path({.metadata = {.name_scopes = R"(['', 'd.a"b\'c, d\\', 'linear'])"}}) ==
        R"(d.a"b'c, d\)");
}

TEST_CASE("a traceback reads the same after any other") {
  constexpr std::array<std::string_view, 9> kLines = {
      R"(File "m.py", line 1, in forward)",
      R"(  File "m.py", line 1, in forward)",
      R"(File "m.py", line 12, in forward)",
      R"(File "n.py", line 2, in helper)",
      R"(File "/v/torch/onnx/utils.py", line 3, in export)",
      R"(File "<string>", line 1, in forward)",
      R"(File "broken)",
      "    y = f(x)",
      ""};
  std::mt19937 random(5);
  TraceManager traces;
  ir::RecordedFrames frames;
  PythonStacks reused(traces, frames);
  std::deque<std::string> texts;
  std::vector<std::string_view> lines;
  for (int i = 0; i < 2000; ++i) {
    lines.resize(random() % (lines.size() + 1));
    for (size_t more = random() % 5; more > 0; --more)
      lines.push_back(kLines[random() % kLines.size()]);
    const std::string& text = texts.emplace_back(absl::StrJoin(lines, "\n"));
    CAPTURE(text);
    PythonStacks fresh(traces, frames);
    REQUIRE(Spelled(traces, reused.Parse({.stack_trace = text})) ==
            Spelled(traces, fresh.Parse({.stack_trace = text})));
  }
}

TEST_CASE("a line that only a later traceback quotes is recorded") {
  TraceManager traces;
  ir::RecordedFrames frames;
  PythonStacks stacks(traces, frames);
  stacks.Parse({.stack_trace = "File \"m.py\", line 1, in f\nFile \"m.py\", line 2, in g"});
  stacks.Parse({.stack_trace = "File \"m.py\", line 1, in f\nFiles.g()"});
  CHECK(traces.source(traces.AddSource("m.py"))->RecordedLine(1) == "Files.g()");
}

TEST_CASE("neighbours that differ in an outer line or module get their own callers") {
  TraceManager traces;
  const TraceGuard active(traces);
  ir::RecordedFrames frames;
  NodeOrigins origins(traces, frames, true, {}, nullptr);
  const auto stack_of = [&](std::string_view stack, std::string_view scopes) {
    DebugInfo info;
    origins.Under(origins.Read({.metadata = {.stack_trace = stack, .name_scopes = scopes}}), {}, {},
                  [&] { info = Stamp(); });
    std::string text;
    for (const CallFrame& frame : InlinedStack(traces, info).frames)
      absl::StrAppend(&text, frame.location.begin().line, " ");
    return text + ModulePath(traces, info);
  };
  constexpr std::string_view kFirst =
      "File \"m.py\", line 1, in f\nFile \"m.py\", line 5, in f\nFile \"m.py\", line 9, in f";
  constexpr std::string_view kSecond =
      "File \"m.py\", line 2, in f\nFile \"m.py\", line 5, in f\nFile \"m.py\", line 9, in f";
  CHECK(stack_of(kFirst, "['', 'a', 'a.c', 'add']") == "9 5 1 a.c");
  CHECK(stack_of(kFirst, "['', 'b', 'b.c', 'add']") == "9 5 1 b.c");
  CHECK(stack_of(kSecond, "['', 'b', 'b.c', 'add']") == "9 5 2 b.c");
  CHECK(stack_of(kFirst, "['', 'a', 'a.c', 'add']") == "9 5 1 a.c");
}

}  // namespace
}  // namespace irtrace::onnx
