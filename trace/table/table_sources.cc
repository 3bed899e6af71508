#include "irtrace/trace/table/table_sources.h"

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "irtrace/trace/internal/saved_text.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/table/stored_provenance.h"

namespace irtrace {

std::optional<std::string_view> TableSources::Line(const TableFile& file, uint32_t line) const {
  if (!file.hash || line == 0) return std::nullopt;
  const std::lock_guard lock(mutex_);
  const auto [found, added] = texts_.try_emplace({*file.hash, file.path});
  Text& text = found->second;
  if (added) Load(file, text);
  if (line > text.lines.size()) return std::nullopt;
  return text.lines[line - 1];
}

void TableSources::Load(const TableFile& file, Text& text) const {
  if (!file.text) {
    std::optional<std::string> offered = reader_ ? reader_(file.path) : std::nullopt;
    if (!offered || encoding::SourceHash(*offered) != file.hash) return;
    text.offered = *std::move(offered);
  }
  const std::string_view whole = internal::WithoutByteOrderMark(file.text.value_or(text.offered));
  const char line_end = internal::LineEndOf(whole);
  for (const absl::string_view line :
       absl::StrSplit(absl::StripSuffix(AbslView(whole), {&line_end, 1}), line_end)) {
    text.lines.push_back(StdView(absl::StripSuffix(line, "\r")));
  }
}

}  // namespace irtrace
