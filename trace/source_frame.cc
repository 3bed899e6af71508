#include "irtrace/trace/source_frame.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <string_view>

#include "irtrace/trace/provenance.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/text.h"

namespace irtrace {
namespace {

constexpr uint32_t kLinesAround = 3;
constexpr size_t kMaxBytesAround = 160;

std::vector<SourceFile::Milestone> CountMilestones(std::string_view text) {
  constexpr size_t kStride = 4096;
  std::vector<SourceFile::Milestone> milestones = {{}};
  for (size_t near = kStride; near < text.size(); near += kStride) {
    const auto [from, count] = milestones.back();
    const size_t to = CharacterStart(text, near);
    milestones.push_back({to, count + CountCodePoints(text.substr(from, to - from))});
  }
  return milestones;
}

// `part` lies in the file's text. A line can be the whole file, and have an error at every word, so
// this does not read all of it.
size_t CodePointsIn(const SourceFile& file, std::string_view part) {
  const std::string_view text = *file.text();
  const std::vector<SourceFile::Milestone>& milestones = file.milestones(CountMilestones);
  const auto before = [&](size_t offset) {
    const auto [from, count] =
        *std::prev(std::ranges::upper_bound(milestones, offset, {}, &SourceFile::Milestone::bytes));
    return count + CountCodePoints(text.substr(from, offset - from));
  };
  const auto begin = static_cast<size_t>(part.data() - text.data());
  return before(begin + part.size()) - before(begin);
}

// The part of a line around `column`.
Excerpt Window(std::string_view line, uint32_t column, TextSource source) {
  constexpr size_t kLead = Excerpt::kMaxBytes / 4;
  const size_t wanted = std::min<size_t>(column, line.size());
  const size_t begin = CharacterStart(line, wanted > kLead ? wanted - kLead : 0);
  const size_t end = CharacterStart(line, begin + Excerpt::kMaxBytes);
  return {std::string(line.substr(begin, end - begin)), source, static_cast<uint32_t>(begin), 0,
          end < line.size()};
}

Excerpt StartOf(std::string_view lines, TextSource source) {
  if (lines.size() <= Excerpt::kMaxBytes) return {std::string(lines), source};
  return Window(WithoutSuffix(lines.substr(0, lines.find('\n')), "\r"), 0, source);
}

Excerpt ExcerptOf(const SourceFile& file, const Location& at) {
  const uint32_t first = at.begin().line;
  if (first == 0) return {};
  const std::optional<std::string> recorded = file.RecordedLine(first);
  if (!file.text()) return recorded ? StartOf(*recorded, TextSource::kRecorded) : Excerpt();

  if (file.LineHasChanged(first)) return StartOf(recorded.value_or(""), TextSource::kChanged);
  const uint32_t last = first + std::min(at.end().line - first, Excerpt::kMaxLines - 1);
  if (const std::string_view lines = *file.Lines(first, last); lines.size() <= Excerpt::kMaxBytes) {
    return {std::string(lines), TextSource::kFile};
  }
  const std::string_view line = *file.Lines(first, first);
  Excerpt window = Window(line, at.begin().column, TextSource::kFile);
  window.skipped_code_points =
      static_cast<uint32_t>(CodePointsIn(file, line.substr(0, window.skipped_bytes)));
  return window;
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

std::string LinesBetween(const SourceFile& file, uint32_t first, uint32_t end) {
  std::string text;
  for (uint32_t number = first; number < end; ++number) {
    const std::optional<std::string_view> line = file.Lines(number, number);
    // What follows the last line ending is no line.
    if (!line || (line->empty() && !file.Lines(number + 1, number + 1))) break;
    Append(text, Abbreviated(*line, kMaxBytesAround), "\n");
  }
  return text;
}

PathRole RoleOf(std::string_view path, bool library) {
  if (!library) return PathRole::kUser;
  // A library's relative path starts where packages are installed.
  const PathRole role = RoleOfPath(path);
  return role != PathRole::kUser ? role : RoleOfPath(Cat("site-packages/", path));
}

// The innermost of the frames that are nearest to being the user's. Never machinery.
const CallFrame* Nearest(const TraceManager& traces, const CallStack& stack, PathRole& role) {
  const CallFrame* nearest = nullptr;
  role = PathRole::kMachinery;
  for (const CallFrame& frame : stack.frames) {
    const SourceFile* file = traces.source(frame.location.file());
    if (file == nullptr) continue;
    if (const PathRole own = RoleOf(file->path(), file->is_library()); own < role) {
      role = own;
      nearest = &frame;
    }
    if (role == PathRole::kUser) break;
  }
  return nearest;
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
  const SourceFile* transformed = traces.source(frame.transformed.file());
  resolved.made_by =
      MadeBy(frame, transformed != nullptr ? std::string_view(transformed->display_path()) : "");
  AppendModules(frame, resolved.modules);
  return resolved;
}

SourceFrame WithLinesAround(const TraceManager& traces, const Location& at, SourceFrame frame) {
  Excerpt& excerpt = frame.excerpt;
  if (excerpt.source != TextSource::kFile) return frame;
  const SourceFile& file = *traces.source(at.file());
  const uint32_t first = frame.begin.line;
  excerpt.above = LinesBetween(file, first - std::min(kLinesAround, first - 1), first);
  if (const uint32_t last = frame.end.line;
      last - first == std::ranges::count(excerpt.text, '\n')) {
    excerpt.below = LinesBetween(file, last + 1, last + 1 + kLinesAround);
  }
  return frame;
}

PathRole RoleOf(const SourceFrame& frame) { return RoleOf(frame.file, frame.library); }

SourceFrame LibraryFrame(const TraceManager& traces, const CallStack& stack) {
  PathRole role{};
  const CallFrame* user = Nearest(traces, stack, role);
  if (role != PathRole::kUser) return {};
  for (const CallFrame* frame = stack.frames.data(); frame != user; ++frame) {
    const SourceFile* file = traces.source(frame->location.file());
    if (file == nullptr || RoleOf(file->path(), file->is_library()) != PathRole::kLibrary) continue;
    return Resolve(traces, *frame);
  }
  return {};
}

SourceFrame UserFrame(const TraceManager& traces, const CallStack& stack) {
  if (stack.frames.empty()) return {};
  PathRole role{};
  const CallFrame* nearest = Nearest(traces, stack, role);
  SourceFrame user = nearest != nullptr ? Resolve(traces, *nearest) : SourceFrame();
  if (nearest == nullptr && !stack.frames[0].location.known())
    user.function = stack.frames[0].function;
  // What was done to a library's line was done to the user's line that calls it.
  for (const CallFrame* inner = stack.frames.data();
       nearest != nullptr && inner != nearest && user.made_by.empty(); ++inner) {
    user.made_by = MadeBy({nearest->location, {}, {}, inner->meanings, nearest->location}, "");
  }
  user.modules.clear();
  for (size_t i = stack.frames.size(); i-- > 0;) AppendModules(stack.frames[i], user.modules);
  return user;
}

SourceFrame UserFrame(const TraceManager& traces, DebugInfo info) {
  return UserFrame(traces, InlinedStack(traces, info));
}

}  // namespace irtrace
