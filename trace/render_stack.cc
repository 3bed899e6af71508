#include "irtrace/trace/render_stack.h"

#include <algorithm>

#include "irtrace/trace/render_location.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/text.h"

namespace irtrace {
namespace {

constexpr size_t kMaxArguments = 16;
constexpr size_t kMaxNameBytes = 200;
constexpr size_t kMaxAlignedCells = 56;

std::string Short(std::string_view text) { return Printable(Abbreviated(text, kMaxNameBytes)); }

// Adds line `index` with the notes on what was left out around it.
void AddNumbered(size_t index, const Elision& elision, std::string_view text,
                 std::vector<std::string>& lines) {
  if (elision.omitted_before > 0) {
    lines.push_back(Cat("... ", Counted(elision.omitted_before, "frame"), " left out"));
  }
  lines.push_back(Cat("#", index, " ", text));
  if (elision.repeats == 0) return;
  const size_t first = index + 1 - std::clamp<size_t>(elision.cycle, 1, index + 1);
  lines.push_back(Cat("... #", first, first < index ? Cat(" to #", index) : "", " repeated ",
                      Counted(elision.repeats, "time")));
}

std::string Where(const StackFrame& frame) {
  if (frame.source.begin.line != 0) return RenderPlaceAndFunction(frame.source);
  std::string what = Short(frame.node);
  if (!frame.op.empty()) Append(what, what.empty() ? "" : " = ", Short(frame.op));
  if (what.empty()) {
    what = Short(frame.source.function.empty() ? frame.label : frame.source.function);
  }
  if (!frame.source.known()) return what.empty() ? RenderPlace(frame.source) : what;
  return Cat(RenderPlace(frame.source), what.empty() ? "" : ": ", what);
}

std::string DetailsOf(const GraphActivation& graph) {
  std::string details;
  if (!graph.full_name.empty() && graph.full_name != graph.name) {
    Append(details, ", full name ", Short(graph.full_name));
  }
  if (!graph.python_function.empty() && graph.python_function != graph.full_name &&
      graph.python_function != graph.name) {
    Append(details, ", from ", Short(graph.python_function));
  }
  if (graph.decorators.known()) {
    const std::string code = RenderCode(graph.decorators);
    Append(details, ", decorated at ", RenderPlace(graph.decorators), code.empty() ? "" : " with ",
           code);
  }
  return details + RenderMadeBy(graph.source);
}

}  // namespace

std::string RenderArguments(absl::Span<const Argument> arguments) {
  std::string out;
  for (const Argument& argument : arguments.subspan(0, kMaxArguments)) {
    Append(out, out.empty() ? "" : ", ", Short(argument.name), argument.name.empty() ? "" : ": ",
           argument.type.empty() ? "?" : Short(argument.type));
  }
  if (arguments.size() > kMaxArguments) {
    Append(out, ", and ", arguments.size() - kMaxArguments, " more");
  }
  return out;
}

std::string RenderCall(const GraphActivation& graph) {
  const std::string name = Short(graph.name.empty() ? graph.label : graph.name);
  const std::string signature = graph.signature.empty() ? "" : ": " + Short(graph.signature);
  if (graph.arguments.empty() && !signature.empty()) return name + signature;
  return Cat(name, "(", RenderArguments(graph.arguments), ")", signature);
}

std::string RenderNode(const NodeSnapshot& node) {
  const std::string callee =
      node.signature.empty() ? "" : Cat(", whose callee is ", Short(node.signature));
  if (node.op.empty() && node.operands.empty()) return Short(node.name) + callee;
  return Cat(Short(node.name), node.name.empty() || node.op.empty() ? "" : " = ", Short(node.op),
             "(", RenderArguments(node.operands), ")", callee);
}

bool GraphStackSaysMore(absl::Span<const GraphActivation> graphs) {
  return graphs.size() > 1 ||
         (graphs.size() == 1 && !(graphs[0].signature.empty() && DetailsOf(graphs[0]).empty()));
}

std::vector<std::string> RenderGraphStack(absl::Span<const GraphActivation> graphs) {
  std::vector<std::string> lines;
  for (size_t i = 0; i < graphs.size(); ++i) {
    const GraphActivation& graph = graphs[i];
    const std::string at = graph.source.known() ? " at " + RenderPlace(graph.source) : "";
    AddNumbered(i, graph.elision, Cat(RenderCall(graph), at, DetailsOf(graph)), lines);
  }
  return lines;
}

std::vector<std::string> RenderCallStack(absl::Span<const StackFrame> frames, bool fold_libraries,
                                         std::string_view fold_hint) {
  // With no frame of the user's own, the library's frames are all that there is to show.
  fold_libraries &= std::ranges::any_of(frames, [](const StackFrame& frame) {
    return frame.source.known() && !frame.source.library;
  });
  const StackFrame* model_code = LibraryFrameOf(frames);
  const auto folded = [&](size_t i) {
    return fold_libraries && frames[i].source.library && &frames[i] != model_code;
  };
  const auto width = [&](size_t i) { return DisplayWidth(Cat(i, Where(frames[i]))); };
  size_t column = 0;
  for (size_t i = 0; i < frames.size(); ++i) {
    if (!folded(i) && width(i) <= kMaxAlignedCells) column = std::max(column, width(i));
  }

  std::vector<std::string> lines;
  for (size_t i = 0; i < frames.size(); ++i) {
    if (folded(i)) {
      const size_t first = i;
      while (i + 1 < frames.size() && folded(i + 1)) ++i;
      lines.push_back(Cat("... ", Counted(i + 1 - first, "library frame"),
                          fold_hint.empty() ? "" : " ", fold_hint));
      fold_hint = "";
      continue;
    }
    std::string text = Where(frames[i]);
    if (const std::string code = RenderCode(frames[i].source); !code.empty()) {
      Append(text, std::string(column - std::min(column, width(i)) + 3, ' '), code);
    }
    AddNumbered(i, frames[i].elision, text + RenderMadeBy(frames[i].source), lines);
  }
  return lines;
}

std::string RenderStacks(const Snapshot& snapshot) {
  std::string out;
  const auto section = [&](std::string_view title, const std::vector<std::string>& lines) {
    if (!lines.empty()) Append(out, title, "\n");
    for (const std::string& line : lines) Append(out, "  ", line, "\n");
  };
  section("graph stack, outermost first:", RenderGraphStack(snapshot.graphs));
  section("call stack, outermost first:", RenderCallStack(snapshot.frames));
  if (snapshot.manager_was_full) Append(out, kManagerWasFull, "\n");
  if (const std::string node = snapshot.node ? RenderNode(*snapshot.node) : ""; !node.empty()) {
    Append(out, "evaluating ", node, "\n");
  }
  return out;
}

std::string WithStacks(std::string_view message, const Snapshot& snapshot) {
  const std::string stacks = RenderStacks(snapshot);
  return stacks.empty() ? std::string(message)
                        : Cat(WithoutSuffix(message, "\n"), "\n", TrimEnd(stacks));
}

}  // namespace irtrace
