#include "irtrace/diag/render_listing.h"

#include <algorithm>
#include <utility>

#include "irtrace/diag/render_text.h"
#include "irtrace/diag/repeats.h"
#include "irtrace/trace/render_location.h"
#include "irtrace/trace/render_stack.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/text.h"

namespace irtrace {
namespace {

constexpr size_t kMaxOtherReports = 50;

std::string CommentOf(const Snapshot& snapshot) {
  std::string comment = "//";
  for (const GraphActivation& graph : snapshot.graphs) {
    if (!graph.lines.empty()) comment = Printable(graph.comment);
  }
  return comment;
}

const std::shared_ptr<const Report>& GravestOf(const Run& run) {
  return *std::ranges::max_element(run.reports, {}, [](const auto& each) { return each->level; });
}

class ListingWriter {
 public:
  ListingWriter(const Snapshot& snapshot, std::string comment)
      : snapshot_(snapshot), comment_(std::move(comment)) {}

  void Message(const RepeatedReport& each) {
    Comment(RenderText(*each.report, {.all_frames = true}));
    if (each.times > 1) Comment("  note: " + RenderTimes(each.times));
  }

  std::string Text() && { return std::move(out_); }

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
    std::string origin = RenderOrigin(line);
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
  const std::string comment_;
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

std::string RenderOrigin(const ListedLine& line) {
  const auto with_code = [](const std::string& place, const SourceFrame& source) {
    const std::string code = RenderCode(source);
    return code.empty() ? place : Cat(place, ": ", code);
  };
  std::string origin = with_code(RenderOrigin(line.source), line.source);
  if (!origin.empty()) origin += RenderMadeBy(line.source);
  if (const SourceFrame& library = line.library_source; library.known()) {
    Append(origin, "\n  in ", with_code(RenderPlaceAndFunction(library), library));
  }
  return origin;
}

std::string CommentOf(const Run& run) {
  return run.reports.empty() ? CommentOf(Snapshot()) : CommentOf(GravestOf(run)->snapshot);
}

std::string RenderListing(const Run& run) {
  if (run.reports.empty()) return RenderListing(Snapshot());
  std::vector<std::shared_ptr<const Report>> reports = run.reports;
  const auto gravest = reports.begin() + (&GravestOf(run) - run.reports.data());
  std::rotate(reports.begin(), gravest, gravest + 1);
  const auto [shown, left_out] = FirstDistinct(reports, kMaxOtherReports + 1);

  const Snapshot& snapshot = reports[0]->snapshot;
  ListingWriter writer(snapshot, CommentOf(snapshot));
  writer.Message(shown[0]);
  // The message leaves out a stack of one frame, but the arrows need its number.
  if (snapshot.frames.size() == 1) {
    writer.Comment("  call stack:\n    " + RenderCallStack(snapshot.frames)[0]);
  }
  writer.Graphs("FAILED: " + RenderHeadline(*reports[0]));
  for (size_t i = 1; i < shown.size(); ++i) {
    writer.Blank();
    writer.Message(shown[i]);
  }
  if (left_out > 0) writer.Comment(Cat("... and ", left_out, " more in analyze_fail.sarif"));
  return std::move(writer).Finish();
}

std::string RenderAsComments(const Run& run, std::string comment) {
  const Snapshot none;
  ListingWriter writer(none, std::move(comment));
  for (const auto& report : run.reports) {
    writer.Blank();
    writer.Message({report});
  }
  return std::move(writer).Text();
}

std::string RenderListing(const Snapshot& snapshot) {
  ListingWriter writer(snapshot, CommentOf(snapshot));
  writer.Comment(RenderStacks(snapshot));
  writer.Graphs("being evaluated");
  return std::move(writer).Finish();
}

}  // namespace irtrace
