#include "irtrace/diag/store/store.h"

#include <functional>
#include <memory>
#include <string>

#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "irtrace/proto/report.pb.h"
#include "irtrace/trace/files.h"
#include "irtrace/trace/table/file_header.h"

namespace irtrace {
namespace {

using Catch::Matchers::ContainsSubstring;
using encoding::FileKind;

// Every field holds something other than its default. testdata/formats/v1.report holds this run.
Run FullRun() {
  const SourceFrame outer{"model.py",
                          {31, 13},
                          {31, 27},
                          "forward",
                          {{"", "UNet"}},
                          false,
                          {"b = self.up2(c, b)", TextSource::kRecorded}};
  const SourceFrame inner{"lib/\xFF\xFE.py",
                          {14, 16},
                          {15, 3},
                          "cat",
                          {{"up2", "Up"}, {"0", ""}},
                          true,
                          {std::string("a\0\x80\r\nb", 6), TextSource::kFile, 7, 5, true}};
  const std::vector<StackFrame> frames = {{outer, 0, "call", "Call", "eval", {1, 2, 3}},
                                          {inner, 1, "node_cat", "Concat", "infer"}};
  const Stack stack("python", {{outer}, {inner}});
  const Report full{
      .rule = CopyRule({"ONX012", "concat-mismatch", Level::kWarning, "axis {axis}", "Summary.",
                        "Description.", "Help.", "example", "fixed"}),
      .level = Level::kNote,
      .message = "axis 2 \xC3",
      .snapshot = {frames,
                   {{"main",
                     "graph",
                     {{"x", "f32[1]"}},
                     "(f32[1])",
                     outer,
                     {4, 5, 6},
                     "#",
                     {{"%1 = call()", outer, 0, false}, {"%2 = cat()", inner, 1, true}, {"}"}},
                     9},
                    {"up"}},
                   NodeSnapshot{"node_cat", "Concat", {{"low", "f32[14]"}}, {outer, inner}, 17},
                   11},
      .at = inner,
      .artifact = "model.onnx",
      .inferred_module = InferredModule{"up2.conv", "up2.conv.weight"},
      .locations = {{outer, "also called here"}},
      .stacks = {Stack::Lazy("native", [inner] { return Stack::Frames{{inner}}; }), stack},
      .diagrams = {{"dims", {{"x", outer, false}, {"y", inner, true}}, {{1, 7, "[1,14]", 3, 5}}}},
      .steps = {{outer, "pooled", {{"axis", "2"}, {"size", "15"}}, stack}, {inner, "joined"}},
      .tags = {"shape", ""},
      .log = {{Verbosity::kDebug, 2, true, "section"}},
      .causes = {{"std::out_of_range", "vector"}},
      .notes = {{"how", {"one", "two"}}},
      .help = {"pad the input"}};
  const Report bare{.rule = CopyRule({.id = "X1"})};
  return {"irtrace",
          "1.0",
          "nightly",
          "/src",
          {std::make_shared<Report>(full), std::make_shared<Report>(bare),
           std::make_shared<Report>(full)}};
}

void CheckSame(const absl::StatusOr<Run>& read, const Run& run) {
  INFO(read.status().message());
  REQUIRE(read.ok());
  CHECK(read->tool == run.tool);
  CHECK(read->version == run.version);
  CHECK(read->category == run.category);
  CHECK(read->source_root == run.source_root);
  REQUIRE(read->reports.size() == run.reports.size());
  for (size_t i = 0; i < run.reports.size(); ++i) CHECK(*read->reports[i] == *run.reports[i]);
}

std::string ErrorOf(std::string_view bytes) {
  return std::string(ParseRun(bytes).status().message());
}

// The error for FullRun after an edit that keeps the checksum right.
std::string ErrorAfter(const std::function<void(proto::Report&)>& edit) {
  proto::Run stored;
  REQUIRE(stored.ParseFromString(SerializeRun(FullRun())));
  stored.clear_header();
  edit(*stored.mutable_reports(0));
  return ErrorOf(encoding::WithHeader(FileKind::kReport, 1, stored.SerializeAsString()));
}

Run RunOf(Report report) {
  report.rule = CopyRule({.id = "X1"});
  return {.reports = {std::make_shared<Report>(std::move(report))}};
}

TEST_CASE("every field survives") {
  const std::string bytes = SerializeRun(FullRun());
  const absl::StatusOr<Run> read = ParseRun(bytes);
  CheckSame(read, FullRun());
  CHECK(read->reports[0]->rule == read->reports[2]->rule);
  CHECK(SerializeRun(*read) == bytes);
  CheckSame(ParseRun(SerializeRun({})), {});
}

TEST_CASE("the report of format version 1 opens whole") {
  CheckSame(ParseRun(FileBytes::Open("testdata/formats/v1.report").value().view()), FullRun());
}

TEST_CASE("frames that say little or nothing survive") {
  const SourceFrame odd{.begin = {~0U, 9}, .end = {2, ~0U}, .modules = {{}, {}}, .library = true};
  const Run run =
      RunOf({.snapshot = {.frames = {{}, {}, {odd}, {}},
                          .graphs = {{.lines = {{.library_source = odd}}, .decorators = odd}},
                          .node = NodeSnapshot()},
             .inferred_module = InferredModule(),
             .steps = {{.stack = Stack("", {})}}});
  CheckSame(ParseRun(SerializeRun(run)), run);
}

TEST_CASE("a host's wrong indexes do not make a file unreadable") {
  const Run wrong = RunOf({.snapshot = {{{.graph = 1}}, {{.lines = {{.frame = 1}}}}},
                           .diagrams = {{.edges = {{0, 0, "ab", 5, 9}}}}});
  const Run right = RunOf({.snapshot = {{StackFrame()}, {{.lines = {ListedLine()}}}},
                           .diagrams = {{.edges = {{0, 0, "ab", 2, 2}}}}});
  CheckSame(ParseRun(SerializeRun(wrong)), right);
}

TEST_CASE("damaged and foreign files are named as such") {
  const std::string bytes = SerializeRun(FullRun());
  for (size_t i = 0; i < bytes.size(); ++i) {
    REQUIRE_THAT(ErrorOf(bytes.substr(0, i)), ContainsSubstring("the report is truncated"));
    std::string flipped = bytes;
    flipped[i] = static_cast<char>(flipped[i] ^ 1 << i % 8);
    REQUIRE(!ParseRun(flipped).ok());
    if (i >= encoding::kFileHeaderSize) {
      REQUIRE(ErrorOf(flipped) == "the report is corrupted: its checksum does not match");
    }
  }
  const std::string body = bytes.substr(encoding::kFileHeaderSize);
  CHECK_THAT(ErrorOf(bytes + "x"), ContainsSubstring("corrupted"));
  CHECK(ErrorOf("{}") == "not a report: it does not start with an irtrace header");
  CHECK(ErrorOf(encoding::WithHeader(FileKind::kTable, 1, body)) ==
        "not a report: it is an irtrace debug table");
  CHECK(ErrorOf(encoding::WithHeader(FileKind::kReport, 2, body)) ==
        "the report has format version 2, but this release reads only up to version 1");
}

TEST_CASE("indexes and enums are checked") {
  const auto refused = [](const char* what, const std::function<void(proto::Report&)>& edit) {
    CHECK(ErrorAfter(edit) == std::string("the report is corrupted: ") + what + " is out of range");
  };
  refused("rule 2", [](auto& r) { r.set_rule(2); });
  refused("level 4", [](auto& r) { r.set_level(4); });
  refused("stack 99", [](auto& r) { r.mutable_at()->set_frame(99); });
  refused("string 99", [](auto& r) { r.mutable_at()->mutable_excerpt()->set_text(99); });
  refused("source of text 4", [](auto& r) { r.mutable_at()->mutable_excerpt()->set_source(4); });
  refused("graph 2", [](auto& r) { r.mutable_frames()->mutable_details(0)->set_graph(2); });
  refused("frame 2", [](auto& r) { r.mutable_graphs(0)->mutable_lines(0)->set_frame(2); });
  refused("verbosity 4", [](auto& r) { r.mutable_log(0)->set_verbosity(4); });
  refused("end of mark 7",
          [](auto& r) { r.mutable_diagrams(0)->mutable_edges(0)->set_mark_end(7); });
  CHECK_THAT(ErrorAfter([](auto& r) { r.mutable_frames()->mutable_details()->RemoveLast(); }),
             ContainsSubstring("deeper than it says"));
  CHECK_THAT(ErrorAfter([](auto& r) { r.mutable_log(0)->set_depth(uint64_t{1} << 60); }),
             ContainsSubstring("expands"));
}

TEST_CASE("a small file cannot fill memory") {
  proto::Run stored;
  REQUIRE(stored.ParseFromString(SerializeRun(RunOf({.at = {.file = std::string(50'000, 'x')}}))));
  stored.clear_header();
  proto::Report& report = *stored.mutable_reports(0);
  for (int i = 0; i < 10'000; ++i) *report.mutable_node()->add_origins() = report.at();
  CHECK(ErrorOf(encoding::WithHeader(FileKind::kReport, 1, stored.SerializeAsString())) ==
        "the report expands to more than 512 times its size");
}

}  // namespace
}  // namespace irtrace
