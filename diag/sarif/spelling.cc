#include "irtrace/diag/sarif/spelling.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "irtrace/diag/internal/stable_hash.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/text.h"

namespace irtrace::sarif {
namespace {

namespace fs = std::filesystem;

std::string PercentEncode(std::string_view path) {
  std::string encoded;
  for (const char c : path) {
    if (absl::ascii_isalnum(c) || std::string_view("/-._~").find(c) != std::string_view::npos) {
      encoded += c;
    } else {
      encoded += absl::AsciiStrToUpper(
          Cat("%", absl::Hex(static_cast<unsigned char>(c), absl::kZeroPad2)));
    }
  }
  return encoded;
}

bool HasDrive(std::string_view path) {
  return path.size() > 2 && absl::ascii_isalpha(path[0]) && path[1] == ':' &&
         (path[2] == '\\' || path[2] == '/');
}

std::string Absolute(std::string_view path) {
  std::error_code ignored;
  return fs::absolute(path.empty() ? "." : path, ignored).lexically_normal();
}

}  // namespace

Uri UriOf(std::string_view path, std::string_view root) {
  if (HasDrive(path)) {
    const fs::path rest = absl::StrReplaceAll(AbslView(path.substr(2)), {{"\\", "/"}});
    return {Cat("file:///", path.substr(0, 2), PercentEncode(rest.lexically_normal().string()))};
  }
  const std::string file = Absolute((fs::path(root) / path).string());
  const std::string folder = Cat(absl::StripSuffix(Absolute(root), "/"), "/");
  if (file.size() > folder.size() && file.starts_with(folder)) {
    return {PercentEncode(file.substr(folder.size())), true};
  }
  return {"file://" + PercentEncode(file)};
}

std::string FolderUri(std::string_view folder) {
  return Cat("file://", PercentEncode(StdView(absl::StripSuffix(Absolute(folder), "/"))), "/");
}

Region RegionOf(const SourceFrame& source) {
  if (source.begin.line == 0) return {};
  Region region{source.begin.line, 0, std::max(source.begin.line, source.end.line)};
  const Excerpt& excerpt = source.excerpt;
  // Without the file's own text, columns cannot be turned into code points. Bytes are the best
  // guess, and are right for ASCII.
  if (excerpt.source != TextSource::kFile) {
    if (excerpt.source == TextSource::kChanged) return region;
    region.start_column = source.begin.column;
    region.end_column =
        source.begin.column != 0 && source.end > source.begin ? source.end.column : 0;
    return region;
  }

  const std::string_view text = excerpt.text;
  const size_t first_break = text.find('\n');
  const bool one_line = first_break == std::string_view::npos;
  const size_t last_start = one_line ? 0 : text.rfind('\n') + 1;
  const size_t last_line = region.start_line + (one_line ? 0 : std::ranges::count(text, '\n'));
  const bool windowed = excerpt.skipped_bytes != 0 || excerpt.cut;
  bool exact = last_line == region.end_line;
  size_t begin = 0;
  size_t end = text.size();
  if (source.begin.column == 0) {
    exact &= !windowed;
  } else {
    const auto offset = [&](std::string_view line, uint32_t column) {
      const size_t bytes = column - 1 - std::min(column - 1, excerpt.skipped_bytes);
      return CharacterStart(line, bytes);
    };
    const auto column_after = [&](std::string_view before) {
      return excerpt.skipped_code_points + CountCodePoints(before) + 1;
    };
    const std::string_view first =
        StdView(absl::StripSuffix(AbslView(text.substr(0, first_break)), "\r"));
    begin = offset(first, source.begin.column);
    region.start_column = column_after(first.substr(0, begin));
    const std::string_view last = text.substr(last_start);
    const bool has_end = source.end.column != 0;
    exact &= !excerpt.cut || (has_end && source.end.column <= excerpt.skipped_bytes + last.size());
    if (exact && has_end) {
      end = std::max(begin, last_start + offset(last, source.end.column));
      region.end_column = column_after(last.substr(0, end - last_start));
    }
  }
  if (!exact) return region;
  region.snippet = text.substr(begin, end - begin);
  if (!windowed && region.snippet.size() < text.size()) region.context = text;
  return region;
}

bool NeedsEscaping(std::string_view text) {
  enum Kind : uint8_t { kPlain, kUnusual, kParenthesis };
  static constexpr auto kKinds = [] {
    std::array<Kind, 256> kinds{};
    for (size_t c = 0; c < kinds.size(); ++c) {
      if ((c < ' ' && c != '\n') || c > '~' || c == '{' || c == '}') kinds[c] = kUnusual;
    }
    kinds['('] = kParenthesis;
    return kinds;
  }();
  // Most text has none of these bytes, so the loop has no branch.
  unsigned found = kPlain;
  for (const char c : text) found |= kKinds[static_cast<unsigned char>(c)];
  return (found & kUnusual) != 0 || (found != kPlain && text.find("](") != std::string_view::npos);
}

std::string DoubleBraces(std::string_view text) {
  return absl::StrReplaceAll(AbslView(text), {{"{", "{{"}, {"}", "}}"}});
}

std::string MessageText(std::string_view text) {
  // Some consumers print messages on a terminal.
  const std::string safe = absl::StrJoin(
      absl::StrSplit(AbslView(text), '\n'), "\n", [](std::string* out, absl::string_view line) {
        *out += Printable(StdView(line.size() > 1 ? absl::StripSuffix(line, "\r") : line));
      });
  if (safe.find("](") == std::string::npos) return DoubleBraces(safe);
  return DoubleBraces(absl::StrReplaceAll(safe, {{"\\", "\\\\"}, {"[", "\\["}, {"]", "\\]"}}));
}

std::string Fingerprint(const Report& report, const SourceFrame* primary, std::string_view module) {
  const std::string_view file = primary != nullptr ? primary->file : report.artifact;
  const std::string_view code =
      primary != nullptr ? StdView(absl::StripAsciiWhitespace(primary->excerpt.text)) : "";
  const auto& node = report.snapshot.node;
  return internal::StableHash(
      Cat(report.rule->id, "\n", file.substr(file.find_last_of("/\\") + 1), "\n",
          primary != nullptr ? std::string_view(primary->function) : "", "\n", code, "\n", module,
          "\n", node ? std::string_view(node->op) : ""));
}

}  // namespace irtrace::sarif
