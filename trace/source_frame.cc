#include "irtrace/trace/source_frame.h"

#include <algorithm>
#include <optional>
#include <string_view>

#include "irtrace/trace/provenance.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/text.h"

namespace irtrace {
namespace {

Excerpt Window(std::string_view lines, uint32_t column, TextSource source) {
  if (lines.size() <= Excerpt::kMaxBytes) return {std::string(lines), source};
  const std::string_view line = WithoutSuffix(lines.substr(0, lines.find('\n')), "\r");
  constexpr size_t kLead = Excerpt::kMaxBytes / 4;
  const size_t wanted = std::min<size_t>(column, line.size());
  const size_t begin = CharacterStart(line, wanted > kLead ? wanted - kLead : 0);
  const size_t end = CharacterStart(line, begin + Excerpt::kMaxBytes);
  return {std::string(line.substr(begin, end - begin)), source, static_cast<uint32_t>(begin),
          static_cast<uint32_t>(CountCodePoints(line.substr(0, begin))), end < line.size()};
}

Excerpt ExcerptOf(const SourceFile& file, const Location& at) {
  const uint32_t first = at.begin().line;
  if (first == 0) return {};
  const std::optional<std::string> recorded = file.RecordedLine(first);
  if (!file.text()) return recorded ? Window(*recorded, 0, TextSource::kRecorded) : Excerpt();

  const std::optional<std::string_view> line = file.Lines(first, first);
  if (!line || (recorded && Trim(*line) != Trim(*recorded))) {
    return Window(recorded.value_or(""), 0, TextSource::kChanged);
  }
  const uint32_t last = first + std::min(at.end().line - first, Excerpt::kMaxLines - 1);
  return Window(*file.Lines(first, last), at.begin().column, TextSource::kFile);
}

// An end that lies beyond the file would make a range that no reader of the file can follow.
LineColumn EndWithin(const SourceFile& file, const Location& at) {
  if (file.Lines(at.end().line, at.end().line)) return at.end();
  const std::optional<std::string_view> lines = file.Lines(at.begin().line, at.end().line);
  if (!lines) return at.end();
  const auto last = static_cast<uint32_t>(at.begin().line + std::ranges::count(*lines, '\n'));
  const auto column = static_cast<uint32_t>(file.Lines(last, last)->size() + 1);
  return {last, at.end().column == 0 && at.begin().column == 0 ? 0 : column};
}

void AppendModules(const CallFrame& frame, std::vector<ModuleName>& modules) {
  for (const ModuleScope& module : frame.modules) {
    modules.push_back({std::string(module.instance), std::string(module.type)});
  }
}

}  // namespace

bool ModuleName::operator==(const ModuleName&) const = default;
bool Excerpt::operator==(const Excerpt&) const = default;
bool SourceFrame::operator==(const SourceFrame&) const = default;

std::string ModulePath(absl::Span<const ModuleName> modules) {
  std::string path;
  for (const ModuleName& module : modules) AppendInstance(path, module.instance);
  return path;
}

SourceFrame Resolve(const TraceManager& traces, const Location& at) {
  const SourceFile* file = traces.source(at.file());
  if (file == nullptr) return {};
  return {.file = file->display_path(),
          .begin = at.begin(),
          .end = EndWithin(*file, at),
          .library = file->is_library(),
          .excerpt = ExcerptOf(*file, at)};
}

SourceFrame Resolve(const TraceManager& traces, const CallFrame& frame) {
  SourceFrame resolved = Resolve(traces, frame.location);
  resolved.function = frame.function;
  AppendModules(frame, resolved.modules);
  return resolved;
}

SourceFrame UserFrame(const TraceManager& traces, const CallStack& stack) {
  const auto rank = [&](const CallFrame& frame) {
    const SourceFile* file = traces.source(frame.location.file());
    return file == nullptr ? 2 : (file->is_library() ? 1 : 0);
  };
  if (stack.frames.empty()) return {};
  SourceFrame user = Resolve(traces, *std::ranges::min_element(stack.frames, {}, rank));
  user.modules.clear();
  for (size_t i = stack.frames.size(); i-- > 0;) AppendModules(stack.frames[i], user.modules);
  return user;
}

SourceFrame UserFrame(const TraceManager& traces, DebugInfo info) {
  return UserFrame(traces, InlinedStack(traces, info));
}

}  // namespace irtrace
