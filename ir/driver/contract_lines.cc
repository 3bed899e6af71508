#include "irtrace/ir/driver/contract_lines.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "irtrace/ir/graph/expr_text.h"
#include "irtrace/trace/provenance.h"
#include "irtrace/trace/text.h"
#include "irtrace/trace/trace_manager.h"

namespace irtrace::ir {
namespace {

// A longer condition does not move the others' places.
constexpr size_t kMaxColumn = 40;
constexpr size_t kMaxSourceShown = 100;

std::string Spelled(Expr condition) {
  return condition == 0 ? "False" : ToString(condition, PythonName);
}

}  // namespace

std::string ContractLine::Place() const {
  if (source.begin.line == 0) return Printable(node);
  return Printable(absl::StrCat(source.file.substr(source.file.find_last_of("/\\") + 1), ":",
                                source.begin.line));
}

ContractLine LineOf(const Node& node) {
  const TraceManager& traces = *TraceManager::Current();
  const CallStack stack = InlinedStack(traces, node.debug_info);
  ContractLine line{.node = std::string(NameOf(node)), .source = UserFrame(traces, stack)};
  line.in_library = std::ranges::any_of(stack.frames, [&](const CallFrame& frame) {
    return frame.location.known() && RoleOf(Resolve(traces, frame)) == PathRole::kLibrary;
  });
  line.module = ModulePath(line.source.modules);
  return line;
}

std::vector<ContractLine> LinesOf(std::span<const Requirement> requirements) {
  std::vector<ContractLine> lines;
  for (const Requirement& each : requirements) {
    ContractLine& line = lines.emplace_back(LineOf(*each.node));
    line.holds = Spelled(each.holds);
    line.broadcasts = each.broadcasts == 0 ? "" : Spelled(each.broadcasts);
    line.branch = each.branch;
  }
  return lines;
}

std::vector<std::string> AlignedLines(std::span<const ContractLine> lines, bool with_source) {
  size_t conditions = 0;
  size_t places = 0;
  for (const ContractLine& line : lines) {
    if (line.holds.size() <= kMaxColumn) conditions = std::max(conditions, line.holds.size());
    if (line.source.begin.line != 0) places = std::max(places, line.Place().size());
  }
  const auto padded = [](std::string text, size_t width) {
    return text.append(width - std::min(width, text.size()), ' ');
  };
  std::vector<std::string> aligned;
  for (const ContractLine& line : lines) {
    const std::string_view text = line.source.excerpt.text;
    const std::string source(
        with_source ? absl::StripAsciiWhitespace(text.substr(0, text.find('\n'))) : "");
    aligned.push_back(absl::StrCat(padded(line.holds, conditions), "    ",
                                   padded(line.Place(), places), "  ",
                                   Abbreviated(Printable(source), kMaxSourceShown)));
    absl::StripTrailingAsciiWhitespace(&aligned.back());
    if (line.in_library && !line.module.empty())
      aligned.push_back(absl::StrCat("  (in the module ", Printable(line.module), ")"));
    if (!line.branch.empty()) aligned.push_back(absl::StrCat("  (", Printable(line.branch), ")"));
    if (!line.broadcasts.empty())
      aligned.push_back(
          absl::StrCat("  (or, only because a size of 1 broadcasts: ", line.broadcasts, ")"));
  }
  return aligned;
}

}  // namespace irtrace::ir
