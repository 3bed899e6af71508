#include "irtrace/diag/render_listing.h"

#include <algorithm>
#include <utility>

#include "irtrace/diag/render_text.h"
#include "irtrace/trace/render_location.h"
#include "irtrace/trace/render_stack.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/text.h"

namespace irtrace {
namespace {

constexpr size_t kMaxOtherReports = 50;

class ListingWriter {
 public:
  explicit ListingWriter(const Snapshot& snapshot) : snapshot_(snapshot) {
    for (const GraphActivation& graph : snapshot.graphs) {
      if (!graph.lines.empty()) comment_ = Printable(graph.comment);
    }
  }

  void Comment(std::string_view text, std::string_view indent = "") {
    for (const std::string_view line : Split(WithoutSuffix(text, "\n"), '\n')) {
      Append(out_, indent, comment_, line.empty() ? "" : " ", line, "\n");
    }
  }

  void Blank() { out_ += '\n'; }

  // `innermost` says what the innermost node is doing.
  void Graphs(std::string_view innermost) {
    for (size_t i = 0; i < snapshot_.graphs.size(); ++i) {
      const GraphActivation& graph = snapshot_.graphs[i];
      if (graph.lines.empty()) continue;
      ++shown_;
      Blank();
      Comment(Cat("graph ", i, " of the stack: ", RenderCall(graph)));
      origin_.clear();
      for (const ListedLine& line : graph.lines) Line(line, innermost);
      if (graph.omitted_nodes > 0) {
        Comment(Cat(Counted(graph.omitted_nodes, "node"), " of this graph left out"));
      }
    }
  }

  std::string Finish() && {
    Blank();
    Comment(Cat(Counted(shown_, "graph"), " shown, ", Counted(snapshot_.omitted_frames, "frame"),
                " left out"));
    return std::move(out_);
  }

 private:
  void Line(const ListedLine& line, std::string_view innermost) {
    const std::string text = Printable(line.text);
    const std::string indent(text.size() - TrimStart(text).size(), ' ');
    // One comment covers the nodes that follow it, up to the next.
    std::string origin = RenderOrigin(line.source);
    if (const std::string code = RenderCode(line.source); !code.empty()) {
      Append(origin, ": ", code);
    }
    if (origin != origin_ && !origin.empty()) Comment(origin, indent);
    if (origin.empty() && !origin_.empty() && !indent.empty()) Blank();
    origin_ = std::move(origin);
    if (line.frame) {
      Comment(Cat("------> #", *line.frame, line.failed ? " " : "", line.failed ? innermost : ""),
              indent);
    }
    Append(out_, text, "\n");
  }

  const Snapshot& snapshot_;
  std::string comment_ = "//";
  std::string origin_;
  size_t shown_ = 0;
  std::string out_;
};

}  // namespace

std::string RenderOrigin(const SourceFrame& source) {
  std::string origin = source.begin.line != 0 ? RenderPlaceAndFunction(source) : "";
  if (const std::string module = ModulePath(source.modules); !module.empty()) {
    Append(origin, origin.empty() ? "" : ", ", "module ", Printable(module));
  }
  return origin;
}

std::string RenderListing(const Run& run) {
  if (run.reports.empty()) return RenderListing(Snapshot());
  const Report& first =
      **std::ranges::max_element(run.reports, {}, [](const auto& report) { return report->level; });
  const TextOptions options{.all_frames = true};
  ListingWriter writer(first.snapshot);
  writer.Comment(RenderText(first, options));
  // The message leaves out a stack of one frame, but the arrows need its number.
  if (first.snapshot.frames.size() == 1) {
    writer.Comment("  call stack:\n    " + RenderCallStack(first.snapshot.frames)[0]);
  }
  writer.Graphs("FAILED: " + RenderHeadline(first));

  size_t others = 0;
  for (const auto& report : run.reports) {
    if (report.get() == &first || ++others > kMaxOtherReports) continue;
    writer.Blank();
    writer.Comment(RenderText(*report, options));
  }
  if (others > kMaxOtherReports) {
    writer.Comment(Cat("... and ", others - kMaxOtherReports, " more in analyze_fail.sarif"));
  }
  return std::move(writer).Finish();
}

std::string RenderListing(const Snapshot& snapshot) {
  ListingWriter writer(snapshot);
  writer.Comment(RenderStacks(snapshot));
  writer.Graphs("being evaluated");
  return std::move(writer).Finish();
}

}  // namespace irtrace
