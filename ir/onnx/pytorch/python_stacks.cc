#include "irtrace/ir/onnx/pytorch/python_stacks.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "irtrace/trace/path_role.h"
#include "re2/re2.h"

namespace irtrace::onnx {
namespace {

// Paths are bytes, and need not be UTF-8.
constexpr LazyRE2 kTracedLine = {R"(\((\d+)\): (\S+))", RE2::Latin1};
constexpr LazyRE2 kMarkLine = {R"(( *)(~+)(?:\.\.\.)? +<--- HERE\s*)", RE2::Latin1};
constexpr LazyRE2 kDefLine = {R"(^\s*def (\w+))", RE2::Latin1};

std::pair<std::string_view, std::string_view> Halves(std::string_view text,
                                                     std::string_view separator) {
  const size_t at = text.find(separator);
  if (at == std::string_view::npos) return {text, ""};
  return {text.substr(0, at), text.substr(at + separator.size())};
}

}  // namespace

void PythonStacks::Reserve(size_t nodes) {
  stacks_.reserve(nodes);
  traceback_lines_.reserve(nodes);
}

PythonStacks::Line PythonStacks::ClassifyFile(std::string_view path) {
  const std::string slashed = absl::StrReplaceAll(path, {{"\\", "/"}});
  if (slashed.ends_with("/torch/jit/_trace.py") || absl::StrContains(slashed, "/torch/onnx/")) {
    return {Role::kExporter};
  }
  const PathRole role = RoleOfPath(path);
  if (role == PathRole::kMachinery || path == "<string>") return {Role::kMachinery};
  const SourceId id = traces_.AddSource(path);
  if (id == SourceId::kUnknown) return {Role::kMachinery};
  if (role != PathRole::kUser) traces_.source(id)->MarkAsLibrary();
  return {Role::kFrame, {Location(id)}};
}

PythonStacks::Line PythonStacks::Classify(std::string_view path, uint32_t line,
                                          std::string_view function) {
  const auto [entry, is_new] = files_.try_emplace(path);
  if (is_new) entry->second = ClassifyFile(path);
  return {entry->second.role, {Location(entry->second.frame.location.file(), {line}), function}};
}

void PythonStacks::RecordUnquoted(Line& line) {
  if (line.role != Role::kFrame || line.frame.function.empty() ||
      std::exchange(line.recorded, true))
    return;
  const Location& at = line.frame.location;
  frames_[traces_.source(at.file())].push_back({at.begin().line, std::string(line.frame.function)});
}

PythonStacks::Line& PythonStacks::TracebackLine(std::string_view text) {
  const auto [entry, is_new] = traceback_lines_.try_emplace(text);
  if (!is_new || !absl::ConsumePrefix(&text, "File \"")) return entry->second;
  // Every node may bring a line of its own, and RE2 would take a tenth of the whole check.
  const auto [path, rest] = Halves(text, "\", line ");
  const auto [number, function] = Halves(rest, ", in ");
  if (uint32_t line = 0; !path.empty() && absl::SimpleAtoi(number, &line)) {
    entry->second = Classify(path, line, function);
  }
  return entry->second;
}

const PythonStacks::Line& PythonStacks::TracedLine(std::string_view text) {
  const auto [entry, is_new] = traced_lines_.try_emplace(text);
  std::string_view function;
  uint32_t line = 0;
  const size_t open = is_new ? text.rfind('(') : 0;
  if (open != 0 && open != std::string_view::npos &&
      RE2::FullMatch(text.substr(open), *kTracedLine, &line, &function)) {
    entry->second = Classify(text.substr(0, open), line, function);
    RecordUnquoted(entry->second);
  }
  return entry->second;
}

PythonStack PythonStacks::ParseTraceback(std::string_view text) {
  PythonStack stack;
  stack.reserve(4);
  Line* previous = nullptr;
  for (std::string_view line : absl::StrSplit(text, '\n')) {
    line = absl::StripAsciiWhitespace(line);
    if (line.starts_with("File \"")) {
      if (previous != nullptr) RecordUnquoted(*previous);
      previous = &TracebackLine(line);
      if (previous->role == Role::kExporter) stack.clear();
      if (previous->role == Role::kFrame) stack.push_back(previous->frame);
      continue;
    }
    if (previous != nullptr && previous->role == Role::kFrame && !line.empty() &&
        !line.starts_with("[Previous line") && !std::exchange(previous->recorded, true)) {
      const Location& at = previous->frame.location;
      traces_.source(at.file())->RecordLine(at.begin().line, line);
    }
    if (previous != nullptr) RecordUnquoted(*std::exchange(previous, nullptr));
  }
  if (previous != nullptr) RecordUnquoted(*previous);
  return stack;
}

PythonStack PythonStacks::ParseTraced(std::string_view text) {
  PythonStack stack;
  for (const std::string_view each : absl::StrSplit(text, '\n')) {
    const Line& line = TracedLine(absl::StripTrailingAsciiWhitespace(each));
    if (line.role == Role::kExporter) break;
    if (line.role == Role::kFrame) stack.push_back(line.frame);
  }
  std::ranges::reverse(stack);
  return stack;
}

PythonStack PythonStacks::ParseScripted(std::string_view text) {
  const std::vector<std::string_view> lines = absl::StrSplit(text, '\n');
  const Line& head = TracebackLine(absl::StripAsciiWhitespace(lines[0]));
  if (head.role != Role::kFrame) return {};
  PythonFrame frame = head.frame;
  for (size_t i = 1; i < lines.size(); ++i) {
    std::string_view indent;
    std::string_view mark;
    if (i < 2 || !RE2::FullMatch(lines[i], *kMarkLine, &indent, &mark)) {
      RE2::PartialMatch(lines[i], *kDefLine, &frame.function);
      continue;
    }
    const SourceId file = frame.location.file();
    const uint32_t line = frame.location.begin().line;
    traces_.source(file)->RecordLine(line, absl::StripAsciiWhitespace(lines[i - 1]));
    const auto begin = static_cast<uint32_t>(indent.size() + 1);
    frame.location =
        Location(file, {line, begin}, {line, begin + static_cast<uint32_t>(mark.size())});
    break;
  }
  return {frame};
}

const PythonStack& PythonStacks::Parse(const NodeMetadata& metadata) {
  const std::string_view text =
      metadata.stack_trace.empty() ? metadata.doc_string : metadata.stack_trace;
  const auto [entry, is_new] = stacks_.try_emplace(text);
  PythonStack& stack = entry->second;
  if (!is_new) return stack;
  if (absl::StrContains(text, "<--- HERE")) {
    stack = ParseScripted(text);
  } else if (absl::StrContains(text, "File \"")) {
    stack = ParseTraceback(text);
  } else {
    stack = ParseTraced(text);
  }
  if (stack.size() > kMaxFrames) stack.erase(stack.begin(), stack.end() - kMaxFrames);
  return stack;
}

}  // namespace irtrace::onnx
