#include "irtrace/diag/html/render_html.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "irtrace/diag/html/assets.h"
#include "irtrace/diag/html/diagram_layout.h"
#include "irtrace/diag/html/page_template.h"
#include "irtrace/diag/render_listing.h"
#include "irtrace/diag/render_text.h"
#include "irtrace/diag/repeats.h"
#include "irtrace/trace/render_location.h"
#include "irtrace/trace/render_stack.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/text.h"

// These functions build the data of page.html, which escapes all of it.
namespace irtrace {
namespace {

using html::Value;

constexpr size_t kMaxOtherReports = 50;
constexpr size_t kMaxListed = 200;
constexpr size_t kFirstLines = 1000;
constexpr size_t kLinesAtAFrame = 100;
constexpr size_t kMaxDrawnNodes = 80;
constexpr size_t kMaxDrawnEdges = 200;
constexpr size_t kMaxLabelBytes = 48;

// In pixels, for the font sizes in page.css.
constexpr double kCellWidth = 7.3;
constexpr int kNodeHeight = 40;
constexpr int kLabelHeight = 18;

std::string Text(std::string_view text) {
  return absl::StrJoin(SplitLines(text), "\n",
                       [](std::string* out, std::string_view line) { *out += Printable(line); });
}

// Empty if there is no source text. The parts lie before, within and after the location.
Value Source(const SourceFrame& frame) {
  // The marked text has no control characters of its own.
  const std::string marked = RenderMarked(frame, "\1", "\1");
  const std::vector<std::string> parts = absl::StrSplit(marked, '\1');
  if (parts.size() != 3) return {};
  const Excerpt& excerpt = frame.excerpt;
  const auto above = static_cast<size_t>(std::ranges::count(excerpt.above, '\n'));
  std::vector<size_t> numbers(above + std::ranges::count(marked, '\n') + 1 +
                              std::ranges::count(excerpt.below, '\n'));
  std::iota(numbers.begin(), numbers.end(),
            frame.begin.line - std::min<size_t>(above, frame.begin.line));
  // Among other lines, the marked one keeps its indentation.
  const std::string_view indent =
      std::string_view(excerpt.text)
          .substr(0, excerpt.skipped_bytes > 0 ? 0 : excerpt.text.find_first_not_of(" \t"));
  const bool alone = excerpt.above.empty() && excerpt.below.empty();
  const size_t cut = frame.begin.column == 0 ? indent.size() : frame.begin.column - 1;
  return {
      {"numbers", absl::StrJoin(numbers, "\n")},
      {"before", Cat(Text(excerpt.above), alone ? "" : Printable(indent.substr(0, cut)), parts[0])},
      {"marked", parts[1]},
      {"after",
       Cat(parts[2], excerpt.below.empty() ? "" : "\n", Text(WithoutSuffix(excerpt.below, "\n")))},
      {"changed", frame.excerpt.source == TextSource::kChanged}};
}

Value Picture(const Diagram& diagram) {
  const auto width = [](std::string_view text, int padding) {
    return static_cast<int>(static_cast<double>(DisplayWidth(text)) * kCellWidth) + padding;
  };
  // The fault's path is the last thing to leave out.
  std::vector<size_t> chosen(diagram.nodes.size());
  std::iota(chosen.begin(), chosen.end(), 0);
  std::stable_partition(chosen.begin(), chosen.end(),
                        [&](size_t i) { return diagram.nodes[i].marked; });
  chosen.resize(std::min(chosen.size(), kMaxDrawnNodes));
  std::ranges::sort(chosen);

  std::vector<Value> nodes;
  std::vector<html::Size> sizes;
  for (const size_t index : chosen) {
    const Diagram::Node& node = diagram.nodes[index];
    const std::string label = Printable(Abbreviated(node.label, kMaxLabelBytes));
    const std::string_view file = node.source.file;
    const std::string place =
        node.source.begin.line == 0
            ? ""
            : Cat(Abbreviated(file.substr(file.find_last_of("/\\") + 1), kMaxLabelBytes), ":",
                  node.source.begin.line);
    sizes.push_back({std::max(width(label, 24), width(place, 16)), kNodeHeight});
    nodes.push_back(
        {{"label", label},
         {"place", Text(place)},
         {"tip",
          Text(node.source.known() ? node.label + "\n" + RenderOneLine(node.source) : node.label)},
         {"marked", node.marked}});
  }

  std::vector<Value> edges;
  std::vector<html::Link> links;
  for (const Diagram::Edge& edge : diagram.edges) {
    const size_t from = std::ranges::find(chosen, edge.from) - chosen.begin();
    const size_t to = std::ranges::find(chosen, edge.to) - chosen.begin();
    if (std::max(from, to) == chosen.size() || from == to || links.size() == kMaxDrawnEdges)
      continue;
    const std::string label = Abbreviated(edge.label, std::max(kMaxLabelBytes, edge.mark_end));
    const size_t end = CharacterStart(label, edge.mark_end);
    const size_t begin = CharacterStart(label, std::min(edge.mark_begin, end));
    links.push_back({from, to, {label.empty() ? 0 : width(label, 8), kLabelHeight}});
    edges.push_back({{"before", Printable(label.substr(0, begin))},
                     {"bad", Printable(label.substr(begin, end - begin))},
                     {"after", Printable(label.substr(end))},
                     {"marked", diagram.nodes[edge.from].marked && diagram.nodes[edge.to].marked}});
  }

  const html::Layout layout = html::LayOut(sizes, links);
  const auto set_box = [](Value& item, const html::Box& box) {
    item.Set("x", box.corner.x + box.size.width / 2);
    item.Set("y", box.corner.y + box.size.height / 2);
    item.Set("rect", {{"x", -box.size.width / 2},
                      {"y", -box.size.height / 2},
                      {"width", box.size.width},
                      {"height", box.size.height}});
  };
  for (size_t i = 0; i < sizes.size(); ++i) set_box(nodes[i], layout.nodes[i]);
  for (size_t i = 0; i < links.size(); ++i) {
    const std::vector<html::Point>& points = layout.links[i].points;
    std::string path = Cat("M", points[0].x, " ", points[0].y);
    for (size_t j = 1; j < points.size(); ++j) {
      const html::Point& a = points[j - 1];
      const html::Point& b = points[j];
      // The last stretch is straight, for the arrowhead to sit on.
      const int end = j + 1 < points.size() ? b.y : b.y + (b.y > a.y ? -6 : 6);
      const int middle = std::midpoint(a.y, end);
      Append(path, "C", a.x, " ", middle, " ", b.x, " ", middle, " ", b.x, " ", end);
    }
    edges[i].Set("path", Cat(path, "V", points.back().y));
    set_box(edges[i], layout.links[i].label);
  }
  const size_t left_out = diagram.nodes.size() - sizes.size();
  const size_t edges_left_out = diagram.edges.size() - links.size();
  return {{"description", Text(diagram.description.empty() ? "graph" : diagram.description)},
          {"width", layout.size.width},
          {"height", layout.size.height},
          {"nodes", std::move(nodes)},
          {"edges", std::move(edges)},
          {"left_out", Text(left_out + edges_left_out == 0
                                ? ""
                                : Cat(Counted(left_out, "node"), " and ",
                                      Counted(edges_left_out, "edge"), " left out"))}};
}

std::vector<Value> Pictures(const Report& report) {
  std::vector<Value> pictures;
  for (const Diagram& diagram : report.diagrams) {
    if (!diagram.nodes.empty()) pictures.push_back(Picture(diagram));
  }
  const std::optional<NodeSnapshot>& node = report.snapshot.node;
  if (!pictures.empty() || !node || node->operands.empty()) return pictures;
  Diagram inputs{"inputs", {{node->op.empty() ? node->name : node->op, {}, true}}};
  for (const Argument& operand : node->operands) {
    inputs.edges.push_back({inputs.nodes.size(), 0, operand.type});
    inputs.nodes.push_back({operand.name});
  }
  pictures.push_back(Picture(inputs));
  return pictures;
}

// Where a frame's node is listed. -1 stands for nowhere.
struct Spot {
  int64_t graph = -1;
  int64_t frame = -1;
};

std::vector<Spot> SpotsOf(const Snapshot& snapshot) {
  std::vector<Spot> spots(snapshot.frames.size());
  for (size_t graph = 0; graph < snapshot.graphs.size(); ++graph) {
    for (const ListedLine& line : snapshot.graphs[graph].lines) {
      if (!line.frame || *line.frame >= spots.size()) continue;
      spots[*line.frame] = {static_cast<int64_t>(graph), static_cast<int64_t>(*line.frame)};
    }
  }
  for (size_t i = spots.size(); i-- > 0;) {
    const StackFrame& frame = snapshot.frames[i];
    if (spots[i].graph >= 0) continue;
    // A frame with no label is a call that the next frame's node was inlined through.
    if (frame.label.empty() && i + 1 < spots.size()) {
      spots[i] = spots[i + 1];
    } else if (frame.graph && *frame.graph < snapshot.graphs.size() &&
               !snapshot.graphs[*frame.graph].lines.empty()) {
      spots[i].graph = static_cast<int64_t>(*frame.graph);
    }
  }
  return spots;
}

Value Frame(const StackFrame& frame, const Spot& spot, bool selected) {
  const Elision& elision = frame.elision;
  const std::string node = frame.op.empty() ? frame.node : Cat(frame.node, " = ", frame.op);
  const std::string code = RenderCode(frame.source);
  const bool placed = frame.source.known() || !frame.source.function.empty();
  return {
      {"place", Text(placed ? RenderPlaceAndFunction(frame.source) + RenderMadeBy(frame.source)
                            : frame.label)},
      {"code", Text(code.empty() ? node : code)},
      {"source", Source(frame.source)},
      {"library", frame.source.library},
      {"selected", selected},
      {"graph", spot.graph},
      {"line", spot.frame},
      {"before",
       Text(elision.omitted_before == 0 ? ""
                                        : Counted(elision.omitted_before, "frame") + " left out")},
      {"after", Text(elision.repeats == 0 ? ""
                                          : Cat("the last ", Counted(elision.cycle, "frame"),
                                                " repeated ", Counted(elision.repeats, "time")))}};
}

// The start of a listing, and what leads up to each frame's node. One line counts each gap.
std::vector<ListedLine> Abridged(const GraphActivation& graph) {
  std::vector<ListedLine> kept;
  auto gap = graph.lines.begin() + std::min<ptrdiff_t>(std::ssize(graph.lines), kFirstLines);
  kept.assign(graph.lines.begin(), gap);
  while (gap != graph.lines.end()) {
    auto end = std::find_if(gap, graph.lines.end(),
                            [](const ListedLine& line) { return line.frame.has_value(); });
    if (end != graph.lines.end()) ++end;
    const auto begin = end - std::min<ptrdiff_t>(end - gap, kLinesAtAFrame);
    if (begin != gap)
      kept.push_back({Cat(graph.comment, " ", Counted(begin - gap, "line"), " left out")});
    kept.insert(kept.end(), begin, end);
    gap = end;
  }
  return kept;
}

Value ListedGraph(const GraphActivation& graph, size_t index, const Spot& selected) {
  std::vector<Value> lines;
  std::string last_origin;
  for (const ListedLine& line : Abridged(graph)) {
    const std::string origin = RenderOrigin(line);
    const size_t indent = line.text.size() - TrimStart(line.text).size();
    const std::string lead = Cat(std::string(indent, ' '), graph.comment, " ");
    const bool is_new = origin != std::exchange(last_origin, origin) && !origin.empty();
    const int64_t frame = line.frame ? static_cast<int64_t>(*line.frame) : -1;
    lines.push_back(
        {{"text", Printable(line.text)},
         {"origin",
          Text(is_new ? Cat(lead, absl::StrReplaceAll(origin, {{"\n", Cat("\n", lead)}})) : "")},
         {"active", frame >= 0},
         {"frame", frame},
         {"selected", frame >= 0 && frame == selected.frame},
         {"failed", line.failed}});
  }
  return {
      {"index", index},
      {"name", Text(Abbreviated(graph.name.empty() ? graph.label : graph.name, kMaxLabelBytes))},
      {"call", Text(RenderCall(graph))},
      {"selected", std::cmp_equal(index, selected.graph)},
      {"lines", std::move(lines)},
      {"left_out", Text(graph.omitted_nodes == 0
                            ? ""
                            : Counted(graph.omitted_nodes, "node") + " of this graph left out")}};
}

// Adds the call stack and the listings, and says whether the primary place is among the frames.
bool AddStacks(const Snapshot& snapshot, const SourceFrame* primary, Value& out) {
  const std::vector<Spot> spots = SpotsOf(snapshot);
  const auto found = std::ranges::find_if(
      snapshot.frames, [&](const StackFrame& frame) { return &frame.source == primary; });
  const bool has_primary = found != snapshot.frames.end();
  const size_t selected = has_primary ? found - snapshot.frames.begin() : spots.size() - 1;
  std::vector<Value> frames;
  frames.reserve(spots.size());
  for (size_t i = 0; i < spots.size(); ++i) {
    frames.push_back(Frame(snapshot.frames[i], spots[i], i == selected));
  }
  std::vector<Value> graphs;
  for (size_t i = 0; i < snapshot.graphs.size(); ++i) {
    if (snapshot.graphs[i].lines.empty()) continue;
    graphs.push_back(ListedGraph(snapshot.graphs[i], i, spots.empty() ? Spot() : spots[selected]));
  }
  out.Set("frames", std::move(frames));
  out.Set("graphs", std::move(graphs));
  return has_primary;
}

// Everything else that explains the report, as titles with lines.
std::vector<Value> Notes(const Report& report, const Places& places) {
  std::vector<Value> notes;
  const auto add = [&](std::string_view title, std::vector<std::string> lines) {
    if (const size_t count = lines.size(); count > kMaxListed) {
      lines.resize(kMaxListed);
      lines.push_back(Cat("... and ", count - kMaxListed, " more"));
    }
    notes.push_back({{"title", Text(title)}, {"text", Text(absl::StrJoin(lines, "\n"))}});
  };
  const auto add_each = [&](std::string_view title, const auto& items, auto render) {
    std::vector<std::string> lines(items.size());
    std::ranges::transform(items, lines.begin(), render);
    if (!lines.empty()) add(title, std::move(lines));
  };
  if (report.snapshot.manager_was_full) add(kManagerWasFull, {});
  if (places.library != nullptr) add("in the library's code", {RenderOneLine(*places.library)});
  for (const Note& note : report.notes) add(note.title, note.lines);
  for (size_t i = 0; i < std::min(report.locations.size(), kMaxListed); ++i) {
    const auto& [source, label] = report.locations[i];
    add(label.empty() ? "see also" : label, {source.known() ? RenderOneLine(source) : ""});
  }
  if (report.locations.size() > kMaxListed) {
    add("and " + Counted(report.locations.size() - kMaxListed, "more location"), {});
  }
  if (const std::optional<NodeSnapshot>& node = report.snapshot.node) {
    add_each("fused from " + Counted(node->origin_count, "node"), node->origins, RenderOneLine);
  }
  add_each("caused by", report.causes,
           [](const Cause& cause) { return Cat(cause.type, ": ", cause.message); });
  if (GraphStackSaysMore(report.snapshot.graphs)) {
    add("graphs, outermost first", RenderGraphStack(report.snapshot.graphs));
  }
  for (const Stack& stack : report.stacks) {
    add(stack.title() + ", outermost first", RenderCallStack(stack.frames()));
  }
  add_each("steps", report.steps, [](const FlowStep& step) {
    return Cat(step.message, step.source.known() ? " at " + RenderPlace(step.source) : "",
               step.state.empty() ? "" : ", ",
               absl::StrJoin(step.state, ", ", absl::PairFormatter(" = ")));
  });
  add_each("log", report.log, [](const LogLine& line) {
    const size_t depth =
        std::min<size_t>(line.depth - (line.heading && line.depth > 0 ? 1 : 0), 16);
    return Cat(std::string(2 * depth, ' '), line.text, line.heading ? ":" : "");
  });
  return notes;
}

Value ReportData(const Report& report, size_t times) {
  const Places places = PlacesOf(report);
  const SourceFrame* primary = places.primary;
  std::string where = primary != nullptr ? RenderPlaceAndFunction(*primary) : report.artifact;
  if (const std::string module = RenderModule(report); !module.empty()) {
    Append(where, where.empty() ? "" : ", ", module);
  }
  if (!places.made_by.empty()) Append(where, ", ", places.made_by);
  if (times > 1) Append(where, where.empty() ? "" : "; ", RenderTimes(times));
  const std::pair<std::string, std::string> message =
      absl::StrSplit(report.message, absl::MaxSplits('\n', 1));
  const Rule& rule = *report.rule;
  std::vector<Value> help(report.help.size());
  std::ranges::transform(report.help, help.begin(), Text);
  Value data = {
      {"level", Text(LevelName(report.level))},
      {"rule", Text(Cat(rule.id, " ", rule.name))},
      {"headline", Text(message.first.empty() ? rule.name : std::string_view(message.first))},
      {"more", Text(message.second)},
      {"where", Text(where)},
      {"node", Text(report.snapshot.node ? RenderNode(*report.snapshot.node) : "")},
      {"help", std::move(help)},
      {"notes", Notes(report, places)},
      {"pictures", Pictures(report)},
      {"about", Text(Trim(Cat(rule.description.empty() ? rule.summary : rule.description, " ",
                              rule.help)))}};
  const bool primary_is_a_frame = AddStacks(report.snapshot, primary, data);
  if (primary != nullptr && !primary_is_a_frame) data.Set("source", Source(*primary));
  return data;
}

}  // namespace

std::string RenderHtml(const Run& run) {
  std::vector<std::shared_ptr<const Report>> reports = run.reports;
  std::ranges::stable_sort(reports, std::ranges::greater(), &Report::level);
  const auto [shown, left_out] = FirstDistinct(reports, kMaxOtherReports + 1);

  Value page = {
      {"title", Text(reports.empty() ? "nothing was reported" : RenderHeadline(*reports[0]))},
      {"tool", Text(Cat(run.tool, " ", run.version))},
      {"style", std::string(kPageCss)},
      {"script", std::string(kPageJs)},
      {"markers", std::vector<Value>{Text("arrow"), Text("marked-arrow")}},
      {"left_out", Text(left_out == 0 ? "" : Counted(left_out, "more report"))}};
  std::vector<Value> data;
  data.reserve(shown.size());
  for (const auto& [report, times] : shown) data.push_back(ReportData(*report, times));
  page.Set("reports", std::move(data));
  return html::FillIn(kPageHtml, page) + "\n";
}

}  // namespace irtrace
