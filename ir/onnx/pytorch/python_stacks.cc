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

constexpr std::string_view kFrameStart = "File \"";

std::pair<std::string_view, std::string_view> Halves(std::string_view text,
                                                     std::string_view separator) {
  const size_t at = text.find(separator);
  if (at == std::string_view::npos) return {text, ""};
  return {text.substr(0, at), text.substr(at + separator.size())};
}

}  // namespace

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

void PythonStacks::RecordUnquoted(const Line& line) {
  const auto& [at, function] = line.frame;
  if (line.role == Role::kFrame && !function.empty() &&
      unquoted_.emplace(at.file(), at.begin().line, function).second)
    frames_[traces_.source(at.file())].push_back({at.begin().line, std::string(function)});
}

PythonStacks::Line PythonStacks::TracebackLine(std::string_view text) {
  if (!absl::ConsumePrefix(&text, kFrameStart)) return {};
  // Every node may bring a line of its own, and RE2 would take a tenth of the whole check.
  const auto [path, rest] = Halves(text, "\", line ");
  const auto [number, function] = Halves(rest, ", in ");
  uint32_t line = 0;
  return !path.empty() && absl::SimpleAtoi(number, &line) ? Classify(path, line, function) : Line();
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

PythonStacks::Mark PythonStacks::Rewind(std::string_view text) {
  Mark resume;
  size_t shared = 0;
  for (size_t compared = 0; shared < marks_.size(); resume = marks_[shared++]) {
    const size_t size = marks_[shared].offset + kFrameStart.size() - compared;
    if (text.substr(compared, size) != traceback_.substr(compared, size)) break;
    compared += size;
  }
  marks_.resize(shared > 0 ? shared - 1 : 0);
  parsed_.resize(resume.end);
  traceback_ = text;
  return resume;
}

PythonStack PythonStacks::ParseTraceback(std::string_view text) {
  const Mark resume = Rewind(text);
  size_t first = resume.first;
  Line previous;
  for (std::string_view line : absl::StrSplit(text.substr(resume.offset), '\n')) {
    line = absl::StripAsciiWhitespace(line);
    const bool is_frame = line.starts_with(kFrameStart);
    if (previous.role == Role::kFrame && !is_frame && !line.empty() &&
        !line.starts_with("[Previous line")) {
      const Location& at = previous.frame.location;
      traces_.source(at.file())->RecordLine(at.begin().line, line);
    } else {
      RecordUnquoted(previous);
    }
    previous = TracebackLine(line);
    if (is_frame)
      marks_.push_back({static_cast<size_t>(line.data() - text.data()), first, parsed_.size()});
    if (previous.role == Role::kExporter) first = parsed_.size();
    if (previous.role == Role::kFrame) parsed_.push_back(previous.frame);
  }
  RecordUnquoted(previous);
  return PythonStack(parsed_).subspan(first);
}

std::vector<PythonFrame> PythonStacks::ParseTraced(std::string_view text) {
  std::vector<PythonFrame> stack;
  for (const std::string_view each : absl::StrSplit(text, '\n')) {
    const Line& line = TracedLine(absl::StripTrailingAsciiWhitespace(each));
    if (line.role == Role::kExporter) break;
    if (line.role == Role::kFrame) stack.push_back(line.frame);
  }
  std::ranges::reverse(stack);
  return stack;
}

std::vector<PythonFrame> PythonStacks::ParseScripted(std::string_view text) {
  const std::vector<std::string_view> lines = absl::StrSplit(text, '\n');
  const Line head = TracebackLine(absl::StripAsciiWhitespace(lines[0]));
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

PythonStack PythonStacks::Parse(const NodeMetadata& metadata) {
  const std::string_view text =
      metadata.stack_trace.empty() ? metadata.doc_string : metadata.stack_trace;
  if (text.empty()) return {};
  const bool is_scripted = absl::StrContains(text, "<--- HERE");
  PythonStack stack;
  if (!is_scripted && absl::StrContains(text, kFrameStart)) {
    stack = ParseTraceback(text);
  } else {
    const auto [entry, is_new] = stacks_.try_emplace(text);
    if (is_new) entry->second = is_scripted ? ParseScripted(text) : ParseTraced(text);
    stack = entry->second;
  }
  return stack.last(std::min(stack.size(), kMaxFrames));
}

}  // namespace irtrace::onnx
