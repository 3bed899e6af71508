#include "irtrace/trace/text.h"

#include <algorithm>
#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "irtrace/trace/strings.h"
#include "utf8proc.h"

namespace irtrace {
namespace {

constexpr int32_t kReplacement = 0xFFFD;
constexpr std::string_view kReplacementText = "\xEF\xBF\xBD";

bool IsContinuation(char byte) { return (static_cast<uint8_t>(byte) & 0xC0) == 0x80; }

// The length of the character at the front, or a negative number if there is none.
utf8proc_ssize_t Decode(std::string_view bytes, int32_t& code) {
  return utf8proc_iterate(reinterpret_cast<const uint8_t*>(bytes.data()),
                          static_cast<utf8proc_ssize_t>(bytes.size()), &code);
}

// Unicode has one U+FFFD stand for the longest start of a valid sequence. Other readers of a file
// count columns that way, so we must too.
size_t InvalidLength(std::string_view bytes) {
  for (size_t length = std::min<size_t>(bytes.size(), 3); length > 1; --length) {
    std::string completed = Cat(bytes.substr(0, length), "\x80\x80");
    int32_t code = 0;
    if (Decode(completed, code) > static_cast<utf8proc_ssize_t>(length)) return length;
  }
  return 1;
}

// Calls visit(code point, its valid text) for each character.
template <typename Visit>
void ForEachCharacter(std::string_view bytes, Visit visit) {
  while (!bytes.empty()) {
    int32_t code = static_cast<uint8_t>(bytes[0]);
    const utf8proc_ssize_t length = code < 0x80 ? 1 : Decode(bytes, code);
    if (length > 0) {
      visit(code, bytes.substr(0, length));
      bytes.remove_prefix(length);
    } else {
      visit(kReplacement, kReplacementText);
      bytes.remove_prefix(InvalidLength(bytes));
    }
  }
}

bool IsPlainAscii(std::string_view bytes) {
  const auto other = [](char c) { return static_cast<uint8_t>(c - ' ') > '~' - ' '; };
  // A block of fixed size is vectorised. Each error on a minified file's one line comes through
  // here.
  constexpr size_t kBlock = 16;
  for (; bytes.size() >= kBlock; bytes.remove_prefix(kBlock)) {
    uint8_t any = 0;
    for (size_t i = 0; i < kBlock; ++i) any |= static_cast<uint8_t>(other(bytes[i]));
    if (any != 0) return false;
  }
  return std::ranges::none_of(bytes, other);
}

// How a character that must not reach a terminal is spelled, or nothing for any other.
std::string Spelling(int32_t code) {
  if (code == '\t') return " ";
  if (code == '\n') return "\\n";
  if (code < 0x20 || (code >= 0x7F && code <= 0x9F)) {
    return Cat("\\x", absl::Hex(code, absl::kZeroPad2));
  }
  const bool breaks_or_reorders =
      (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return breaks_or_reorders ? Cat("\\u", absl::Hex(code)) : "";
}

}  // namespace

std::string ValidUtf8(std::string_view bytes) {
  std::string valid;
  valid.reserve(bytes.size());
  ForEachCharacter(bytes, [&](int32_t, std::string_view text) { valid += text; });
  return valid;
}

size_t CountCodePoints(std::string_view bytes) {
  if (IsPlainAscii(bytes)) return bytes.size();
  size_t count = 0;
  ForEachCharacter(bytes, [&](int32_t, std::string_view) { ++count; });
  return count;
}

std::string Printable(std::string_view bytes) {
  if (IsPlainAscii(bytes)) return std::string(bytes);
  std::string printable;
  ForEachCharacter(bytes, [&](int32_t code, std::string_view text) {
    const std::string spelling = Spelling(code);
    printable += spelling.empty() ? text : spelling;
  });
  return printable;
}

std::string WithoutRunnerCommands(std::string_view lines) {
  std::string text = absl::StrReplaceAll(
      AbslView(lines),
      {{"##[", R"(#\x23[)"}, {"##vso[", R"(#\x23vso[)"}, {"##teamcity[", R"(#\x23teamcity[)"}});
  for (size_t at = 0; (at = text.find("::", at)) != std::string::npos; at = text.find('\n', at)) {
    const size_t start = text.rfind('\n', at) + 1;
    // GitHub's runner trims all that Unicode counts as white space.
    bool leads = true;
    ForEachCharacter(std::string_view(text).substr(start, at - start), [&](int32_t code, auto) {
      const utf8proc_category_t category = utf8proc_category(code);
      leads &=
          code == '\t' || (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP);
    });
    if (leads) text.replace(at, 1, R"(\x3a)");
  }
  return text;
}

size_t DisplayWidth(std::string_view bytes) {
  if (IsPlainAscii(bytes)) return bytes.size();
  size_t width = 0;
  ForEachCharacter(Printable(bytes),
                   [&](int32_t code, std::string_view) { width += utf8proc_charwidth(code); });
  return width;
}

size_t CharacterStart(std::string_view bytes, size_t offset) {
  if (offset >= bytes.size()) return bytes.size();
  for (size_t back = 0; back <= std::min<size_t>(offset, 3); ++back) {
    if (IsContinuation(bytes[offset - back])) continue;
    int32_t code = 0;
    const bool inside =
        Decode(bytes.substr(offset - back), code) > static_cast<utf8proc_ssize_t>(back);
    return inside ? offset - back : offset;
  }
  return offset;
}

std::string Abbreviated(std::string_view bytes, size_t limit) {
  if (bytes.size() <= limit) return std::string(bytes);
  return Cat(bytes.substr(0, CharacterStart(bytes, limit)), "...");
}

std::string_view TrimStart(std::string_view text) {
  return StdView(absl::StripLeadingAsciiWhitespace(AbslView(text)));
}

std::string_view TrimEnd(std::string_view text) {
  return StdView(absl::StripTrailingAsciiWhitespace(AbslView(text)));
}

std::string_view Trim(std::string_view text) { return TrimStart(TrimEnd(text)); }

std::vector<std::string_view> Split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (const absl::string_view piece :
       absl::StrSplit(AbslView(text.empty() ? "" : text), separator)) {
    pieces.push_back(StdView(piece));
  }
  return pieces;
}

std::vector<std::string_view> SplitLines(std::string_view text) {
  std::vector<std::string_view> lines = Split(text, '\n');
  for (std::string_view& line : lines) line = WithoutSuffix(line, "\r");
  return lines;
}

std::string Counted(size_t count, std::string_view noun) {
  return Cat(count, " ", noun, count == 1 ? "" : "s");
}

}  // namespace irtrace
