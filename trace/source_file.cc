#include "irtrace/trace/source_file.h"

#include <algorithm>
#include <utility>

#include "irtrace/trace/internal/saved_text.h"
#include "irtrace/trace/strings.h"

namespace irtrace {

SourceFile::SourceFile(std::string path, std::optional<std::string> text,
                       const SourceLoader* loader)
    : path_(std::move(path)), given_text_(std::move(text)), loader_(loader) {}

void SourceFile::Load() const {
  std::call_once(load_once_, [this] {
    if (!given_text_ && *loader_) loaded_ = (*loader_)(*this);
    if (!given_text_ && !loaded_) return;
    std::string_view text = given_text_ ? *given_text_ : loaded_->text;
    if (internal::LineEndOf(text) == '\r') {
      if (!loaded_) loaded_ = {path_, std::string(text)};
      std::ranges::replace(loaded_->text, '\r', '\n');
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

void SourceFile::RecordLine(uint32_t line, std::string_view text) {
  const std::lock_guard lock(recorded_mutex_);
  recorded_.try_emplace(line, text);
}

std::optional<std::string> SourceFile::RecordedLine(uint32_t line) const {
  const std::lock_guard lock(recorded_mutex_);
  const auto found = recorded_.find(line);
  if (found == recorded_.end()) return std::nullopt;
  return found->second;
}

std::map<uint32_t, std::string> SourceFile::recorded_lines() const {
  const std::lock_guard lock(recorded_mutex_);
  return recorded_;
}

}  // namespace irtrace
