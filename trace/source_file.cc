#include "irtrace/trace/source_file.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/hash/hash.h"
#include "absl/strings/ascii.h"
#include "irtrace/trace/internal/saved_text.h"
#include "irtrace/trace/path_role.h"
#include "irtrace/trace/process.h"
#include "irtrace/trace/strings.h"

namespace irtrace {

namespace {

// Changes whenever the file does. 0 if there is no such file, or it was changed so lately that a
// coarse clock might hide a further change.
uint64_t StampOf(const std::string& path) {
  struct stat info{};
  if (stat(path.c_str(), &info) != 0 || std::time(nullptr) - info.st_ctime < 3) return 0;
  return absl::Hash<std::array<uint64_t, 3>>()(
      {static_cast<uint64_t>(info.st_ctime), static_cast<uint64_t>(info.st_size), info.st_ino});
}

void EndLinesWithLf(std::string& text) {
  if (internal::LineEndOf(text) == '\r') std::ranges::replace(text, '\r', '\n');
}

}  // namespace

bool LineDiffers(std::string_view in_file, std::string_view recorded) {
  return absl::StripAsciiWhitespace(AbslView(in_file)) !=
         absl::StripAsciiWhitespace(AbslView(recorded));
}

// A model may quote a line for each of its nodes, so the texts share one buffer.
struct SourceFile::Recorded {
  struct Extent {
    size_t offset = 0;
    size_t size = 0;
  };

  std::string_view TextOf(Extent extent) const {
    return {texts.data() + extent.offset, extent.size};
  }

  absl::flat_hash_map<uint32_t, Extent> lines;
  std::string texts;
};

SourceFile::SourceFile(std::string path, std::optional<std::string> text,
                       const SourceLoader* loader)
    : path_(std::move(path)),
      given_text_(std::move(text)),
      loader_(loader),
      library_(RoleOfPath(path_) == PathRole::kMachinery) {}

SourceFile::~SourceFile() = default;

void SourceFile::Load() const {
  std::call_once(load_once_, [this] {
    if (!given_text_ && *loader_) {
      loaded_ = (*loader_)(*this);
      asked_loader_ = true;
    }
    if (!given_text_ && !loaded_) return;
    std::string_view text = given_text_ ? *given_text_ : loaded_->text;
    if (internal::LineEndOf(text) == '\r') {
      if (!loaded_) loaded_ = {path_, std::string(text)};
      EndLinesWithLf(loaded_->text);
      text = loaded_->text;
    }
    text = internal::WithoutByteOrderMark(text);
    line_starts_.push_back(0);
    for (size_t at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1)) {
      line_starts_.push_back(at + 1);
    }
    text_ = text;
  });
}

bool SourceFile::WasEdited() const {
  if (!asked_loader_ || !*loader_) return false;
  const uint64_t stamp = StampOf(display_path());
  if (stamp != 0 && stamp == unchanged_stamp_) return false;
  std::optional<LoadedSource> now = (*loader_)(*this);
  if (now) EndLinesWithLf(now->text);
  if (now.has_value() != loaded_.has_value() || (now && now->text != loaded_->text)) return true;
  unchanged_stamp_ = stamp;
  return false;
}

const std::string& SourceFile::display_path() const {
  Load();
  return loaded_ ? loaded_->path : path_;
}

std::optional<std::string_view> SourceFile::text() const {
  Load();
  return text_;
}

std::optional<std::string_view> SourceFile::Lines(uint32_t first, uint32_t last) const {
  Load();
  if (first == 0 || first > line_starts_.size()) return std::nullopt;
  last = std::max(first, last);
  const size_t begin = line_starts_[first - 1];
  const size_t end = last < line_starts_.size() ? line_starts_[last] - 1 : text_->size();
  return WithoutSuffix(text_->substr(begin, end - begin), "\r");
}

const std::vector<SourceFile::Milestone>& SourceFile::milestones(
    std::vector<Milestone> (*count)(std::string_view text)) const {
  std::call_once(count_once_, [&] { milestones_ = count(text().value_or("")); });
  return milestones_;
}

void SourceFile::RecordLine(uint32_t line, std::string_view text) {
  const ShortLock lock(this);
  if (recorded_ == nullptr) recorded_ = std::make_unique<Recorded>();
  Recorded::Extent& extent = recorded_->lines[line];
  if (text.size() <= extent.size) {
    text.copy(recorded_->texts.data() + extent.offset, text.size());
  } else {
    extent.offset = recorded_->texts.size();
    recorded_->texts.append(text);
  }
  extent.size = text.size();
}

std::optional<std::string> SourceFile::RecordedLine(uint32_t line) const {
  const ShortLock lock(this);
  if (recorded_ == nullptr || !recorded_->lines.contains(line)) return std::nullopt;
  return std::string(recorded_->TextOf(recorded_->lines.at(line)));
}

std::map<uint32_t, std::string> SourceFile::recorded_lines() const {
  const ShortLock lock(this);
  std::map<uint32_t, std::string> lines;
  if (recorded_ == nullptr) return lines;
  for (const auto& [line, extent] : recorded_->lines)
    lines.emplace(line, recorded_->TextOf(extent));
  return lines;
}

bool SourceFile::LineHasChanged(uint32_t line) const {
  const std::optional<std::string_view> now = Lines(line, line);
  const std::optional<std::string> recorded = RecordedLine(line);
  return !now || (recorded && LineDiffers(*now, *recorded));
}

}  // namespace irtrace
