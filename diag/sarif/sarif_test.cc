// Logs are left among the test's outputs for outside validators. Those with snippets lie in the
// folder that is their source root.

#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>
#include <string>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "irtrace/diag/diag.h"
#include "irtrace/diag/engine.h"
#include "irtrace/diag/sarif/json_buffer.h"
#include "irtrace/diag/testing/sample_failure.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/testing/isolation.h"
#include "irtrace/trace/text.h"
#include "nlohmann/json.hpp"
#include "zlib.h"

namespace irtrace {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;
using Json = nlohmann::ordered_json;
using testing::kMismatch;
using testing::kUnused;
using testing::Reporting;

fs::path Outputs() {
  const char* folder = std::getenv("TEST_UNDECLARED_OUTPUTS_DIR");
  return folder != nullptr ? folder : testing::NewFolder();
}

// A log that has been written to a file and parsed again, which also proves it valid UTF-8.
class Log {
 public:
  Log(const fs::path& path, const std::vector<Run>& runs) {
    SarifSink sink(path);
    for (const Run& run : runs) sink.Write(run, "");
    REQUIRE(sink.Close().ok());
    root_ = Json::parse(std::ifstream(path));
  }

  // What a JSON pointer leads to: a string itself, anything else as JSON, or "absent".
  std::string operator[](const std::string& pointer) const {
    const Json::json_pointer path(pointer);
    if (!root_.contains(path)) return "absent";
    const Json& value = root_.at(path);
    return value.is_string() ? value.get<std::string>() : value.dump();
  }

  std::string Result(size_t index, std::string_view pointer) const {
    return (*this)[Cat("/runs/0/results/", index, pointer)];
  }

  size_t Count(const std::string& pointer) const {
    return root_.at(Json::json_pointer(pointer)).get_ref<const Json::array_t&>().size();
  }

 private:
  Json root_;
};

std::string TextOf(const Run& run) {
  std::string text;
  SarifSink([&](std::string_view piece) { text += piece; }).Write(run, "");
  return text;
}

TEST_CASE("any byte at any offset of a string is written as a JSON library writes it") {
  sarif::JsonBuffer buffer;
  size_t differences = 0;
  for (const size_t size : {1, 7, 8, 9, 19}) {
    for (size_t at = 0; at < size; ++at) {
      for (int byte = 0; byte < 256; ++byte) {
        std::string text(size, '#');
        text[at] = static_cast<char>(byte);
        buffer.String(text);
        differences += buffer.Drain() != Json(ValidUtf8(text)).dump();
      }
    }
  }
  CHECK(differences == 0);
}

TEST_CASE("a failure has its place, stack, flow, modules and graph") {
  const Log log(Outputs() / "sample.sarif", {testing::SampleRun(Outputs())});
  const auto at = [&](const std::string& pointer) { return log.Result(0, pointer); };
  CHECK(log["/runs/0/columnKind"] == "unicodeCodePoints");
  CHECK(log["/runs/0/tool/driver/version"] == "1.2.0");
  CHECK(at("/level") == "error");
  CHECK(at("/locations/0/physicalLocation/artifactLocation") ==
        R"({"uri":"model.py","uriBaseId":"SRCROOT"})");
  CHECK(at("/locations/0/physicalLocation/region/startLine") == "4");
  CHECK(at("/locations/0/logicalLocations/1/fullyQualifiedName") == "up2");
  CHECK(at("/relatedLocations/0/message/text") == "an odd size is rounded down here");
  CHECK(at("/properties") ==
        R"({"graphs":["up"],"node":"both","op":"Concat","module":"up2","tags":["shapes"]})");

  CHECK(at("/stacks/0/frames/0/location/message/text") == "#2 forward");
  CHECK(at("/stacks/0/frames/0/parameters") == R"(["c: f32[1,4,7,7]","skip: f32[1,4,15,15]"])");
  CHECK(log.Count("/runs/0/results/0/codeFlows") == 1);
  CHECK(at("/codeFlows/0/threadFlows/0/locations/0/location") == at("/stacks/0/frames/2/location"));
  CHECK(
      at("/stacks/0/frames/2/location/physicalLocation/region") ==
      R"json({"startLine":11,"startColumn":13,"endColumn":27,"snippet":{"text":"self.up2(c, b)"}})json");
  CHECK(at("/graphs/0/edges/0") ==
        R"({"id":"e0","sourceNodeId":"n1","targetNodeId":"n0","label":{"text":"f32[1,4,14,14]"}})");
  CHECK(log.Result(1, "/codeFlows") == "absent");
}

TEST_CASE("awkward text and paths stay valid") {
  const fs::path root = Outputs();
  const Log log(root / "awkward.sarif", {testing::AwkwardRun(root)});
  const auto place = [&](size_t index, const std::string& pointer) {
    return log.Result(index, "/locations/0/physicalLocation" + pointer);
  };
  const std::string text = log.Result(0, "/message/text");
  CHECK(text.starts_with(R"({{0}} {{x}} }}{{ table\[i\](2) \\\[a\](1) vector<int>)"));
  CHECK(text.find_first_of("\x1b\a\r") == std::string::npos);
  CHECK_THAT(log.Result(0, "/message/markdown"),
             ContainsSubstring(R"(vector\<int\>)") && !ContainsSubstring("<script>"));
  CHECK(log.Count("/runs/0/results/0/properties/tags") == 1);

  CHECK(place(0, "/artifactLocation/uri") == "my%20mod%C3%A8le/a%231%20100%25.py");
  CHECK(place(0, "/region") ==
        R"({"startLine":1,"startColumn":6,"endColumn":9,"snippet":{"text":"{😀}"}})");
  CHECK(place(0, "/contextRegion/snippet/text") == "名前 = {😀}[0](1)");
  CHECK(place(1, "/region/startColumn") == "6");
  CHECK(place(2, "/region") ==
        R"({"startLine":1,"startColumn":9002,"endColumn":9005,"snippet":{"text":"BAD"}})");
  CHECK(place(3, "/artifactLocation") == R"({"uri":"file:///C:/Users/net.py"})");
  CHECK(place(4, "/artifactLocation/uri").starts_with("file:///"));
  CHECK(place(4, "/artifactLocation/uri").ends_with("/out%20side.py"));
  CHECK(place(5, "/region/snippet/text") == "f(a,\r\n  b)");
  CHECK(log.Result(5, "/kind") == "informational");
  CHECK(log.Result(5, "/level") == "none");
  CHECK(log.Result(5, "/message/text") == "unused-input");
}

TEST_CASE_METHOD(Reporting, "the log is Markdown, steps have state, and used rules are listed") {
  const SourceFrame call = FrontendFrame("m.py", 2, "f");
  Diagnostic(kUnused, "x")
      .Log(Verbosity::kInfo, "tried 2 overloads")
      .AddStep({call, "call to f", {{"x", "f32[2]"}}, Stack("Python stack", {{call}})})
      .AddStack(Stack("same title", {{.source = call, .label = "a"}}))
      .AddStack(Stack("same title", {{.source = call, .label = "b"}}))
      .Emit();
  Diagnostic(kMismatch, 1, 2)
      .SetSnapshot({.node = NodeSnapshot{"sum", "Add", {{"a", "f32[1]"}, {"b", "f32[2]"}}}})
      .Emit();
  const Log log(Outputs() / "steps.sarif", {context.run()});
  CHECK(log.Result(0, "/message/text") == "input x is never used");
  CHECK(log.Result(0, "/message/markdown") ==
        "input x is never used\n\n## Additional Message\n\ntried 2 overloads\n");
  const std::string step = "/codeFlows/0/threadFlows/0/locations/0";
  CHECK(log.Result(0, step + "/state") == R"({"x":{"text":"f32[2]"}})");
  CHECK(log.Result(0, step + "/stack/message/text") == "Python stack");
  CHECK(log.Result(0, "/stacks/0") != log.Result(0, "/stacks/1"));
  CHECK(log.Result(1, "/graphs/0/nodes/2/label/text") == "b");
  CHECK(log.Result(1, "/graphs/0/edges/1/label/text") == "f32[2]");

  CHECK(log.Count("/runs/0/tool/driver/rules") == 2);
  CHECK(log["/runs/0/tool/driver/rules/0/id"] == "TST001");
  CHECK(log["/runs/0/tool/driver/rules/0/help/text"] == "Pad or crop one operand.");
  CHECK(log["/runs/0/tool/driver/rules/1/fullDescription/text"] == "unused-input");
}

TEST_CASE_METHOD(Reporting, "a host's properties join ours, and do not replace them") {
  Diagnostic(kMismatch, 1, 2)
      .SetSnapshot({.node = NodeSnapshot{"sum", "Add"}})
      .SetProperty("dim", "seq")
      .SetProperty("op", "another")
      .Emit();
  const Log log(Outputs() / "properties.sarif", {context.run()});
  CHECK(log.Result(0, "/properties/dim") == "seq");
  CHECK(log.Result(0, "/properties/op") == "Add");
}

TEST_CASE("a fingerprint survives unrelated edits, and tells equal faults apart") {
  const auto fingerprints = [](uint32_t line, const std::string& code, const std::string& node) {
    const Reporting reporting;
    for (int i = 0; i < 2; ++i) {
      Diagnostic(kMismatch, line, 0)
          .At(FrontendFrame("m.py", line, "f", code))
          .SetSnapshot({.node = NodeSnapshot{node, "Add"}})
          .Emit();
    }
    const Log log(testing::NewFolder() / "log.sarif", {reporting.context.run()});
    return std::array{log.Result(0, "/partialFingerprints"), log.Result(1, "/partialFingerprints")};
  };
  const auto original = fingerprints(3, "y = a + b", "add_1");
  CHECK(original[0] != original[1]);
  CHECK(fingerprints(40, "    y = a + b", "add_7") == original);
  CHECK(fingerprints(3, "y = a + c", "add_1") != original);
}

TEST_CASE("a log appears when it is closed, plain or compressed") {
  const Run run = testing::SampleRun(Outputs());
  const fs::path path = Outputs() / "sample.sarif.gz";
  SarifSink sink(path);
  sink.Write(run, "");
  CHECK_FALSE(fs::exists(path));
  REQUIRE(sink.Close().ok());

  std::string unpacked(size_t{1} << 20, '\0');
  gzFile file = gzopen(path.c_str(), "rb");
  unpacked.resize(gzread(file, unpacked.data(), unpacked.size()));
  CHECK(gzdirect(file) == 0);
  CHECK(gzclose(file) == Z_OK);
  CHECK(unpacked == TextOf(run));

  CHECK_THAT(std::string(SarifSink(path / "nowhere.sarif").Close().message()),
             ContainsSubstring("cannot write"));
}

TEST_CASE("runs have categories of their own, and those beyond twenty join the last") {
  Engine engine({.artifact = "m.onnx"});
  for (int i = 0; i < 23; ++i) {
    const DiagnosticScope current(engine.NewContext("model"));
    if (i > 0) Diagnostic(kUnused, i).Emit();
  }
  std::vector<Run> runs = engine.runs();
  runs[2].category = runs[0].category;
  const Log log(Outputs() / "runs.sarif", runs);
  CHECK(log.Count("/runs") == 20);
  CHECK(log["/runs/0/results"] == "[]");
  CHECK(log["/runs/0/tool/driver/rules"] == "[]");
  CHECK(log["/runs/0/automationDetails/id"] != log["/runs/2/automationDetails/id"]);
  CHECK(log["/runs/1/results/0/locations/0/physicalLocation/artifactLocation/uri"] == "m.onnx");
  CHECK(log.Count("/runs/19/results") == 4);
  CHECK_THAT(log["/runs/19/invocations"], ContainsSubstring("the results of 3 later runs"));
}

TEST_CASE_METHOD(Reporting, "a result that is too large for GitHub says what was cut") {
  Diagnostic diagnostic(kUnused, std::string(300'000, 'x'));
  const SourceFrame place = FrontendFrame("m.py", 1, "f");
  for (int i = 0; i < 1'001; ++i) diagnostic.AddLocation(place, "here");
  for (int i = 0; i < 10'003; ++i) diagnostic.AddCall("f", place);
  diagnostic.Emit();
  const Log log(testing::NewFolder() / "large_result.sarif", {context.run()});
  CHECK(log.Count("/runs/0/results/0/relatedLocations") == 999);
  CHECK(log.Count("/runs/0/results/0/codeFlows/0/threadFlows/0/locations") == 10'000);
  CHECK(log.Result(0, "/properties/leftOut") ==
        R"(["37876 bytes of the message","2 related locations","3 steps"])");
}

TEST_CASE_METHOD(Reporting, "too many warnings are cut, and leave room for an error") {
  Diagnostic(kUnused, "x").Emit();
  Diagnostic(kMismatch, 1, 2).Emit();
  Run run = context.run();
  run.reports.insert(run.reports.begin(), 26'000, run.reports[0]);
  const Log log(testing::NewFolder() / "many_results.sarif", {run});
  CHECK(log.Count("/runs/0/results") == 20'001);
  CHECK(log.Result(20'000, "/level") == "error");
  CHECK_THAT(log["/runs/0/invocations"], ContainsSubstring("6001 results left out"));
}

TEST_CASE_METHOD(Reporting, "a log that hardly compresses is streamed, and stays under 10 MB") {
  std::minstd_rand random(1);
  std::string noise(100'000, ' ');
  for (char& c : noise) c = static_cast<char>('0' + random() % 43);
  Diagnostic(kMismatch, noise, 0).Emit();
  Run run = context.run();
  run.reports.resize(200, run.reports[0]);

  const fs::path path = testing::NewFolder() / "large_log.sarif.gz";
  SarifSink sink(path);
  sink.Write(run, "");
  CHECK(fs::directory_iterator(path.parent_path())->file_size() > 5'000'000);
  REQUIRE(sink.Close().ok());
  CHECK(fs::file_size(path) < 10'000'000);
}

}  // namespace
}  // namespace irtrace
