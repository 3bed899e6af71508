#include "irtrace/trace/table/symbolizer.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/strings/str_join.h"
#include "irtrace/trace/carets.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/text.h"

namespace irtrace {
namespace {

constexpr size_t kMaxShownBytes = 512;
constexpr std::string_view kUnknown = "<unknown>";

std::string Shown(std::string_view text, std::string_view if_empty = {}) {
  return Printable(Abbreviated(text.empty() ? if_empty : text, kMaxShownBytes));
}

std::string NotFound(absl::Span<const DebugHandle> handles) {
  return Cat("Debug info for handle(s): ", absl::StrJoin(handles, ", "), ", was not found.");
}

struct Candidate {
  std::string_view op;
  TableNode node;
};

struct Candidates {
  std::vector<Candidate> shown;
  size_t omitted = 0;
};

// The first `limit` distinct stacks that one handle stands for.
Candidates CandidatesOf(absl::Span<const TableOperation> operations, size_t limit) {
  Candidates candidates;
  const auto add = [&](std::string_view op, const TableNode& node) {
    const auto same = [&](const Candidate& c) { return c.node.SameStack(node) && c.op == op; };
    if (std::ranges::any_of(candidates.shown, same)) return;
    if (candidates.shown.size() < limit) {
      candidates.shown.push_back({op, node});
    } else {
      ++candidates.omitted;
    }
  };
  for (const TableOperation& operation : operations) {
    add(operation.op, operation.node);
    for (const TableNode& origin : operation.origins) add(operation.op, origin);
    candidates.omitted += operation.omitted_origins;
  }
  return candidates;
}

// Adds one handle's frames. Its outermost frame is not a call, but may lie within modules.
void Extend(const TableStack& inner, SymbolizedStack& out) {
  std::string& hierarchy = out.module_hierarchy;
  for (const TableFrame& frame : inner.frames) {
    const bool is_call = &frame != inner.frames.data() || inner.truncated;
    const std::string function = Shown(frame.function, kUnknown);
    if (is_call && frame.modules.empty()) {
      Append(hierarchy, ".UNKNOWN_INSTANCE(UNKNOWN_TYPE)::", function);
    }
    for (const TableModule& module : frame.modules) {
      const bool last = &module == &frame.modules.back();
      if (module.instance.empty() && !(is_call && last)) continue;
      Append(hierarchy, ".", Shown(module.instance, "SELF"));
      if (!module.type.empty()) Append(hierarchy, "(", Shown(module.type), ")");
      Append(hierarchy, "::", last ? std::string_view(function) : kUnknown);
    }
    out.stack.frames.push_back(frame);
  }
  out.stack.truncated |= inner.truncated;
}

std::string_view RootType(const TableStack& stack) {
  for (const TableFrame& frame : stack.frames) {
    if (frame.modules.empty()) continue;
    return frame.modules[0].instance.empty() ? frame.modules[0].type : std::string_view();
  }
  return {};
}

// `line`, with tildes under its bytes from `begin` to `end`.
void AppendMarked(std::string_view line, size_t begin, size_t end, std::string& out) {
  const ShownLine shown = ShowLine(line, CharacterStart(line, begin), CharacterStart(line, end));
  Append(out, shown.text, "\n", RenderUnderline(shown, {.caret = '~', .label = " <--- HERE"}),
         "\n");
}

// The modules and functions that are known, from the root's type to the operator.
std::string PlainHierarchy(const TableStack& stack, std::string_view top, std::string_view op) {
  std::string hierarchy = Shown(top);
  for (const TableFrame& frame : stack.frames) {
    for (const TableModule& module : frame.modules) {
      if (module.instance.empty()) continue;
      Append(hierarchy, hierarchy.empty() ? "" : ".", Shown(module.instance));
      if (!module.type.empty()) Append(hierarchy, "(", Shown(module.type), ")");
      if (&module == &frame.modules.back() && !frame.function.empty()) {
        Append(hierarchy, "::", Shown(frame.function));
      }
    }
  }
  return Cat(hierarchy, hierarchy.empty() || op.empty() ? "" : ".", Shown(op));
}

void AppendSource(const TableFrame& frame, const TableSources& sources, uint32_t context,
                  std::string& out) {
  const std::optional<std::string_view> line = sources.Line(frame.file, frame.line);
  if (!line) {
    // Columns do not apply to a recorded line, which has lost its indentation.
    const std::string_view recorded = Trim(frame.recorded_line);
    if (recorded.empty()) return;
    AppendMarked(Cat("    ", Shown(recorded)), 4, std::string::npos, out);
    return;
  }
  for (uint32_t at = frame.line - std::min(context, frame.line - 1); at < frame.line; ++at) {
    Append(out, ShowLine(*sources.Line(frame.file, at), 0, 0).text, "\n");
  }
  const size_t indent = line->size() - TrimStart(*line).size();
  const bool ends_here = frame.end_line == frame.line && frame.end_column != 0;
  AppendMarked(*line, frame.column == 0 ? indent : frame.column - 1,
               ends_here ? frame.end_column - 1 : TrimEnd(*line).size(), out);
  for (uint32_t i = 0; i < context; ++i) {
    const std::optional<std::string_view> after = sources.Line(frame.file, frame.line + 1 + i);
    if (!after) break;
    Append(out, ShowLine(*after, 0, 0).text, "\n");
  }
}

}  // namespace

Symbolizer::Symbolizer(const DebugTable& table, SymbolizerOptions options)
    : table_(table), options_(std::move(options)), sources_(options_.read_source) {}

absl::StatusOr<Symbolized> Symbolizer::Symbolize(absl::Span<const DebugHandle> handles) const {
  if (handles.empty()) return absl::InvalidArgumentError("the list of debug handles is empty");
  Symbolized result;
  Candidates innermost;
  std::vector<TableNode> outer_nodes;
  for (const DebugHandle handle : handles) {
    const std::vector<TableOperation> operations = table_.Find(handle);
    if (operations.empty()) {
      result.missing.push_back(handle);
    } else if (innermost.shown.empty()) {
      innermost = CandidatesOf(operations, std::max<size_t>(options_.max_stacks, 1));
    } else {
      outer_nodes.push_back(operations[0].node);
      if (CandidatesOf(operations, 1).omitted > 0) result.ambiguous.push_back(handle);
    }
  }

  SymbolizedStack outer;
  std::ranges::reverse(outer_nodes);
  for (const TableNode& node : outer_nodes) Extend(node.Stack(), outer);
  for (const Candidate& candidate : innermost.shown) {
    SymbolizedStack& whole = result.stacks.emplace_back(outer);
    Extend(candidate.node.Stack(), whole);
    const std::string_view top =
        options_.top_type.empty() ? RootType(whole.stack) : std::string_view(options_.top_type);
    whole.module_hierarchy =
        options_.plain_hierarchy
            ? PlainHierarchy(whole.stack, top, candidate.op)
            : Cat("top(", Shown(top, "UNKNOWN_TYPE"), ")::", kUnknown, whole.module_hierarchy,
                  candidate.op.empty() ? "" : ".", Shown(candidate.op));
  }
  result.omitted_stacks = innermost.omitted;
  return result;
}

absl::StatusOr<std::string> Symbolizer::ModuleHierarchy(
    absl::Span<const DebugHandle> handles) const {
  const absl::StatusOr<Symbolized> found = Symbolize(handles);
  if (!found.ok()) return found.status();
  return found->stacks.empty() ? NotFound(found->missing) : found->stacks[0].module_hierarchy;
}

absl::StatusOr<std::string> Symbolizer::Describe(absl::Span<const DebugHandle> handles) const {
  const absl::StatusOr<Symbolized> found = Symbolize(handles);
  if (!found.ok()) return found.status();
  std::string text;
  for (const SymbolizedStack& each : found->stacks) {
    Append(text, text.empty() ? "" : "Fused with:\n",
           "Module hierarchy:", options_.plain_hierarchy ? " " : "", each.module_hierarchy, "\n",
           Traceback(each.stack));
  }
  if (found->omitted_stacks > 0) {
    Append(text, "Fused with ", found->omitted_stacks, " more.\n");
  }
  for (const DebugHandle handle : found->ambiguous) {
    Append(text, "Handle ", handle, " stands for several stacks, of which the first is shown.\n");
  }
  if (!found->missing.empty()) Append(text, NotFound(found->missing), "\n");
  return text;
}

std::string Symbolizer::Traceback(const TableStack& stack) const {
  std::string text = Cat("Traceback", options_.title.empty() ? "" : " of ",
                         Printable(options_.title), " (most recent call last):\n");
  if (stack.truncated) text += "  [outer frames left out]\n";
  for (const TableFrame& frame : stack.frames) {
    Append(text, "  File \"", Shown(frame.file.path, kUnknown), "\"");
    if (frame.line != 0) Append(text, ", line ", frame.line);
    Append(text, ", in ", Shown(frame.function, kUnknown));
    Append(text, frame.made_by.empty() ? "" : ", ", Shown(frame.made_by), "\n");
    AppendSource(frame, sources_, options_.context_lines, text);
  }
  return text;
}

}  // namespace irtrace
