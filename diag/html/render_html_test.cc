// Pages are left among the test's outputs, where browser_test.sh finds them.

#include "irtrace/diag/html/render_html.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "irtrace/diag/html/diagram_layout.h"
#include "irtrace/diag/testing/sample_failure.h"
#include "irtrace/trace/testing/isolation.h"

namespace irtrace {
namespace {

using Catch::Matchers::ContainsSubstring;

std::string Keep(const std::string& name, const Run& run) {
  std::string page = RenderHtml(run);
  if (const char* folder = std::getenv("TEST_UNDECLARED_OUTPUTS_DIR")) {
    std::ofstream(std::filesystem::path(folder) / name) << page;
  }
  return page;
}

template <typename Change>
Run ChangedSample(Change change) {
  Run run = testing::SampleRun();
  auto report = std::make_shared<Report>(*run.reports[0]);
  change(*report);
  run.reports[0] = report;
  return run;
}

// Residual blocks with weights. Node 0 is the last.
Diagram Blocks(size_t count) {
  Diagram diagram{"inputs of the last block"};
  const SourceFrame source = FrontendFrame("models/resnet.py", 92, "forward");
  for (size_t i = 0; i < count; ++i) {
    const size_t add = diagram.nodes.size();
    const std::string name = "layer" + std::to_string(count - i);
    diagram.nodes.insert(diagram.nodes.end(), {{"Add", source, true},
                                               {"Conv", source},
                                               {name + ".conv.weight"},
                                               {name + ".conv.bias"},
                                               {"Relu", source}});
    diagram.edges.insert(diagram.edges.end(), {{add + 1, add, "f32[1,64,56,56]"},
                                               {add + 5, add, "f32[1,64,57,56]", 9, 11},
                                               {add + 4, add + 1, "f32[1,64,57,56]"},
                                               {add + 2, add + 1, "f32[64,64,3,3]"},
                                               {add + 3, add + 1, "f32[64]"},
                                               {add + 5, add + 4, "f32[1,64,57,56]"}});
  }
  diagram.nodes.push_back({"x", {}, true});
  return diagram;
}

TEST_CASE("a page has the error, source, typed IR, notes and diagram, and loads nothing") {
  const std::string page = Keep("sample.html", testing::SampleRun());
  for (const char* part :
       {"<h1>sizes 14 and 15 differ</h1>", "model.py:4 in forward, module up2 (Up)",
        "b = <mark>self.up2(c, b)</mark>", "low: f32[1,4,14,14] = ConvTranspose(c)",
        "x 30 -&gt; MaxPool 15 -&gt; skip", "the model was exported for",
        R"(f32[1,4,<tspan class="bad">14</tspan>,14])", "<h1>input mask is never used</h1>"}) {
    CHECK_THAT(page, ContainsSubstring(part));
  }
  for (const char* fetch : {"://", "src=", "href=", "@import"}) {
    CHECK_THAT(page, !ContainsSubstring(fetch));
  }
}

TEST_CASE("users' text stays text") {
  const std::string page = Keep("awkward.html", testing::AwkwardRun(testing::NewFolder()));
  CHECK_THAT(page,
             ContainsSubstring("&lt;script&gt;alert(1)&lt;/script&gt; &lt;!-- &quot;q&quot;"));
  CHECK_THAT(page, ContainsSubstring("&amp;lt; {{ 7 }}"));
  CHECK_THAT(page, !ContainsSubstring("<script>alert") && !ContainsSubstring("\"q\""));
  CHECK(page.find_first_of("\x1b\a\r\xFF") == std::string::npos);
}

TEST_CASE("a report with little in it still gives a page") {
  CHECK_THAT(RenderHtml({}), ContainsSubstring("nothing was reported"));
  const std::string page = RenderHtml(ChangedSample([](Report& report) {
    report.diagrams = {{}};
    report.snapshot.graphs.clear();
    report.snapshot.frames = {{.graph = 7, .label = "infer", .elision = {1, 9, 4}}};
  }));
  CHECK_THAT(page, ContainsSubstring("no source text is known"));
  CHECK_THAT(page, ContainsSubstring("4 frames left out") && ContainsSubstring("repeated 9 times"));
  // The operands stand in for a diagram.
  CHECK_THAT(page, ContainsSubstring("f32[1,4,15,15]</text>"));
}

TEST_CASE("a page is bounded, and says what it left out") {
  const auto with_blocks = [](size_t count) {
    return ChangedSample([&](Report& report) { report.diagrams = {Blocks(count)}; });
  };
  CHECK_THAT(Keep("blocks.html", with_blocks(6)), !ContainsSubstring("edges left out"));

  Run run = with_blocks(1000);
  for (int i = 0; i < 60; ++i) {
    auto other = std::make_shared<Report>(*run.reports.back());
    other->message += std::to_string(i);
    run.reports.insert(run.reports.begin(), std::move(other));
  }
  const std::string page = RenderHtml(run);
  CHECK_THAT(page, ContainsSubstring("4921 nodes and 5921 edges left out"));
  CHECK_THAT(page, ContainsSubstring("11 more reports left out"));
  CHECK(page.find("<h1>sizes") < page.find("<h1>input"));
}

TEST_CASE("a long listing keeps its start, its end and what leads to a frame's node") {
  const std::string page = RenderHtml(ChangedSample([](Report& report) {
    std::vector<ListedLine>& lines = report.snapshot.graphs.back().lines;
    lines.clear();
    for (int i = 0; i < 5000; ++i) lines.push_back({"n" + std::to_string(i) + ";"});
    lines[2999].frame = 0;
  }));
  for (const char* kept :
       {"n999;", "1900 lines left out", "n2900;", "n2999;", "n4900;", "n4999;"}) {
    CHECK_THAT(page, ContainsSubstring(kept));
  }
  for (const char* gone : {"n1000;", "n2899;", "n3000;", "n4899;"})
    CHECK_THAT(page, !ContainsSubstring(gone));
}

bool Overlap(const html::Box& a, const html::Box& b) {
  return a.corner.x < b.corner.x + b.size.width && b.corner.x < a.corner.x + a.size.width &&
         a.corner.y < b.corner.y + b.size.height && b.corner.y < a.corner.y + a.size.height;
}

TEST_CASE("boxes never overlap, and edges run downwards unless there is a cycle") {
  for (unsigned seed = 1; seed <= 40; ++seed) {
    CAPTURE(seed);
    std::minstd_rand random(seed);
    const bool cycles = seed % 2 == 0;
    std::vector<html::Size> nodes(2 + random() % 30);
    for (html::Size& node : nodes) node = {static_cast<int>(20 + random() % 200), 40};
    std::vector<html::Link> links;
    while (links.size() < nodes.size() * 3 / 2) {
      const size_t from = random() % nodes.size();
      const size_t to = random() % nodes.size();
      if (cycles ? from != to : from > to) links.push_back({from, to, {90, 18}});
    }

    const html::Layout layout = html::LayOut(nodes, links);
    std::vector<html::Box> boxes = layout.nodes;
    size_t faults = 0;
    for (size_t i = 0; i < links.size(); ++i) {
      boxes.push_back(layout.links[i].label);
      const html::Box& to = layout.nodes[links[i].to];
      const html::Point end = layout.links[i].points.back();
      faults += !Overlap(to, {{end.x - 1, end.y - 1}, {2, 2}});
      faults += !cycles && layout.nodes[links[i].from].corner.y >= to.corner.y;
    }
    for (size_t i = 0; i < boxes.size(); ++i) {
      faults +=
          boxes[i].corner.x < 0 || boxes[i].corner.x + boxes[i].size.width > layout.size.width;
      for (size_t j = 0; j < i; ++j) faults += Overlap(boxes[i], boxes[j]);
    }
    CHECK(faults == 0);
  }
}

}  // namespace
}  // namespace irtrace
