// The rows for how the cost of the library's queries, failures and renderers grows.

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "irtrace/diag/diag.h"
#include "irtrace/diag/html/render_html.h"
#include "irtrace/diag/markdown.h"
#include "irtrace/diag/render_listing.h"
#include "irtrace/diag/store/store.h"
#include "irtrace/tools/bench/comparisons.h"
#include "irtrace/tools/bench/growth.h"
#include "irtrace/trace/importer.h"
#include "irtrace/trace/table/table_builder.h"
#include "irtrace/trace/trace.h"

namespace irtrace::bench {
namespace {

constexpr StaticRule<2> kMismatch({.id = "BEN001",
                                   .name = "mismatch",
                                   .message = "sizes {a} and {b} differ"});

template <typename Work>
Cost Timed(Work work) {
  return {CostOf(work).ns};
}

// A manager with a file, and nodes on its lines.
class Traced {
 public:
  Traced() {
    std::string text;
    for (uint32_t i = 0; i < kLines; ++i) absl::StrAppend(&text, "    x = self.layer_", i, "(x)\n");
    file_ = traces.AddSource("model.py", text);
  }

  Location Line(size_t i) const {
    const auto line = static_cast<uint32_t>(i % kLines + 1);
    return Location(file_, {line, 9}, {line, 20});
  }
  DebugInfo Node(size_t i) const {
    const TraceGuard at("forward", Line(i));
    return Stamp();
  }

  // A node that passes have fused, moved and rewritten, `steps` times in all.
  DebugInfo History(size_t steps) const {
    DebugInfo info = Node(0);
    for (size_t i = 0; i < steps; i += 3)
      info = Derive(kOptimize, Relocate(Fuse(info, Node(i)), Line(i)));
    return info;
  }

  TraceManager traces;

 private:
  static constexpr uint32_t kLines = 1000;

  const TraceGuard active_{traces};
  SourceId file_;
};

Run Failures(size_t count) {
  const Traced traced;
  DiagnosticContext context({.dump = {.enabled = false}});
  const DiagnosticScope current(context);
  const GraphFrame graph("infer", traced.Node(0));
  const NodeFrame call("infer", CalledFrom(traced.Node(1), traced.Node(2)));
  for (size_t i = 0; i < count; ++i) {
    const NodeFrame node("infer", traced.Node(i));
    Diagnostic(kMismatch, i, i + 1).Emit();
  }
  return context.run();
}

template <typename Query>
void OnHistory(std::string_view work, Query query, Scoreboard& board) {
  const auto trial = [=](size_t size) {
    const Traced traced;
    const DebugInfo info = traced.History(size);
    return Timed([&] { query(traced.traces, info); });
  };
  AddGrowth(
      absl::StrCat("growth: 100,000 rewrites of a node, ", work), 100'000,
      [&](size_t size) { return [=] { return trial(size); }; }, board);
}

template <typename Render>
void OnFailures(std::string_view work, Render render, Scoreboard& board) {
  AddGrowth(
      absl::StrCat("growth: 10,000 reports, ", work), 10'000,
      [&](size_t size) {
        return [=, run = Failures(size)] { return Timed([&] { render(run); }); };
      },
      board);
}

Cost SnapshotAtDepth(size_t depth) {
  const Traced traced;
  std::deque<NodeFrame> frames;
  for (size_t i = 0; i < depth; ++i) frames.emplace_back("infer", traced.Node(i));
  const Cost cost = Timed([] { Escape(TakeSnapshot().frames.data()); });
  while (!frames.empty()) frames.pop_back();
  return cost;
}

Cost ResolveAlongOneLine(size_t places) {
  constexpr std::string_view kStatement = "größe = self.layer(größe); ";
  std::string line;
  for (size_t i = 0; i < places; ++i) line += kStatement;
  TraceManager traces;
  const SourceId file = traces.AddSource("model.py", line);
  return Timed([&] {
    for (uint32_t column = 1; column < line.size(); column += kStatement.size()) {
      Escape(Resolve(traces, Location(file, {1, column})).excerpt.text.data());
    }
  });
}

// A table with a handle for each link of a chain. `extend` makes a link from the last and a node.
// Each handle lists few origins, so that the table itself grows linearly at both sizes.
template <typename Extend>
void OnChain(std::string_view work, size_t links, Extend extend, Scoreboard& board) {
  const auto trial = [=](size_t size) {
    const Traced traced;
    TableBuilder table(traced.traces, {.max_origins = 16});
    DebugInfo link = traced.Node(0);
    for (size_t i = 1; i <= size; ++i) table.Add({link = extend(link, traced.Node(i)), "op"});
    return Timed([&] { Escape(table.Serialize().data()); });
  };
  AddGrowth(
      absl::StrCat("growth: table of every link of ", work), links,
      [&](size_t size) { return [=] { return trial(size); }; }, board);
}

}  // namespace

void GrowLibrary(Scoreboard& board) {
  OnHistory(
      "origins",
      [](const TraceManager& traces, DebugInfo info) {
        Escape(FusedOrigins(traces, info).shown.data());
      },
      board);
  OnHistory(
      "import",
      [](const TraceManager& traces, DebugInfo info) {
        TraceManager other;
        ProvenanceImporter(traces, other).Import(info);
      },
      board);
  OnHistory(
      "table",
      [](const TraceManager& traces, DebugInfo info) {
        TableBuilder table(traces);
        table.Add({info, "op"});
        Escape(table.Serialize().data());
      },
      board);
  OnChain(
      "4,000 nested calls", 4000,
      [](DebugInfo last, DebugInfo node) { return CalledFrom(node, last); }, board);
  OnChain(
      "10,000 fusions", 10'000, [](DebugInfo last, DebugInfo node) { return Fuse(last, node); },
      board);
  OnChain(
      "10,000 fusions, the new node first", 10'000,
      [](DebugInfo last, DebugInfo node) { return Fuse(node, last); }, board);

  AddGrowth(
      "growth: snapshot of 100,000 frames", 100'000,
      [](size_t size) { return [=] { return SnapshotAtDepth(size); }; }, board);
  AddGrowth(
      "growth: 20,000 places on one line", 20'000,
      [](size_t size) { return [=] { return ResolveAlongOneLine(size); }; }, board);
  AddGrowth(
      "growth: 10,000 reports, raise", 10'000,
      [](size_t size) { return [=] { return Timed([=] { Failures(size); }); }; }, board);
  OnFailures(
      "text",
      [](const Run& run) {
        for (const auto& report : run.reports) Escape(RenderText(*report).data());
      },
      board);
  OnFailures(
      "Markdown",
      [](const Run& run) {
        for (const auto& report : run.reports) Escape(RenderMarkdown(*report).data());
      },
      board);
  OnFailures("listing", [](const Run& run) { Escape(RenderListing(run).data()); }, board);
  OnFailures("HTML", [](const Run& run) { Escape(RenderHtml(run).data()); }, board);
  OnFailures("store and read", [](const Run& run) { ParseRun(SerializeRun(run)).value(); }, board);
}

}  // namespace irtrace::bench
