#include "irtrace/trace/render_location.h"

#include <algorithm>
#include <vector>

#include "irtrace/trace/strings.h"
#include "irtrace/trace/text.h"

namespace irtrace {
namespace {

// A line of the excerpt, and the bytes of it that the location covers.
struct CoveredLine {
  std::string_view text;
  size_t begin;
  size_t end;
};

std::vector<CoveredLine> CoveredLines(const SourceFrame& frame) {
  const Excerpt& excerpt = frame.excerpt;
  if (excerpt.text.empty() && excerpt.source != TextSource::kFile) return {};
  const bool has_columns = excerpt.source == TextSource::kFile && frame.begin.column != 0;
  std::vector<CoveredLine> lines;
  for (const std::string_view text : SplitLines(excerpt.text)) {
    const size_t number = frame.begin.line + lines.size();
    const auto offset = [&](uint32_t column) {
      return CharacterStart(text, column - 1 - std::min(column - 1, excerpt.skipped_bytes));
    };
    CoveredLine line{text, text.size() - TrimStart(text).size(), TrimEnd(text).size()};
    if (has_columns && lines.empty()) line.begin = offset(frame.begin.column);
    if (has_columns && number == frame.end.line && frame.end.column != 0) {
      line.end = offset(frame.end.column);
    }
    line.end = std::max(line.begin, line.end);
    lines.push_back(line);
  }
  return lines;
}

size_t LinesLeftOut(const SourceFrame& frame, size_t shown) {
  if (frame.excerpt.source != TextSource::kFile || frame.end.line < frame.begin.line) return 0;
  const size_t spanned = size_t{frame.end.line} - frame.begin.line + 1;
  return spanned - std::min(spanned, shown);
}

}  // namespace

std::string RenderPlace(const SourceFrame& frame) {
  if (!frame.known()) return "<unknown>";
  std::string place = Printable(frame.file);
  if (frame.begin.line != 0) Append(place, ":", frame.begin.line);
  if (frame.begin.column != 0) Append(place, ":", frame.begin.column);
  return place;
}

std::string RenderPlaceAndFunction(const SourceFrame& frame) {
  return Cat(RenderPlace(frame), frame.function.empty() ? "" : " in ", Printable(frame.function));
}

std::string RenderCode(const SourceFrame& frame) {
  const std::vector<CoveredLine> lines = CoveredLines(frame);
  if (lines.empty()) return "";
  return std::string(Trim(ShowLine(lines[0].text, lines[0].begin, lines[0].end).text));
}

std::string RenderOneLine(const SourceFrame& frame) {
  const std::string code = RenderCode(frame);
  return Cat(RenderPlaceAndFunction(frame), code.empty() ? "" : ": ", code, RenderMadeBy(frame));
}

std::string RenderMadeBy(const SourceFrame& frame) {
  return frame.made_by.empty() ? "" : Cat(" (", Printable(frame.made_by), ")");
}

std::string RenderMarked(const SourceFrame& frame, std::string_view open, std::string_view close) {
  const std::vector<CoveredLine> lines = CoveredLines(frame);
  std::string out = frame.excerpt.skipped_bytes > 0 ? "..." : "";
  for (size_t i = 0; i < lines.size(); ++i) {
    const auto [text, begin, end] = lines[i];
    const std::string_view before = text.substr(0, begin);
    Append(out, i == 0 ? "" : "\n", Printable(i == 0 ? TrimStart(before) : before),
           i == 0 ? open : "", Printable(text.substr(begin, end - begin)),
           i + 1 == lines.size() ? close : "", Printable(text.substr(end)));
  }
  return frame.excerpt.cut || LinesLeftOut(frame, lines.size()) > 0 ? out + "..." : out;
}

size_t GutterWidth(const SourceFrame& frame) { return Cat(frame.end.line).size(); }

std::string RenderCarets(const SourceFrame& frame, const CaretStyle& style) {
  const std::vector<CoveredLine> lines = CoveredLines(frame);
  std::string out;
  const auto gutter = [&](std::string_view number) {
    const size_t width = std::max(GutterWidth(frame), number.size());
    Append(out, style.gutter_on, std::string(width - number.size(), ' '), number, " |", style.off);
  };
  for (size_t i = 0; i < lines.size(); ++i) {
    const ShownLine shown = ShowLine(lines[i].text, lines[i].begin, lines[i].end);
    gutter(Cat(frame.begin.line + i));
    Append(out, shown.text.empty() ? "" : " ", shown.text, "\n");
    if (shown.cells == 0 && i > 0 && (i + 1 < lines.size() || style.label.empty())) continue;
    gutter("");
    CaretStyle own = style;
    if (i + 1 < lines.size()) own.label = {};
    Append(out, " ", RenderUnderline(shown, own), "\n");
  }
  if (const size_t left_out = LinesLeftOut(frame, lines.size()); left_out > 0) {
    gutter("");
    Append(out, " ... and ", Counted(left_out, "more line"), "\n");
  }
  return out;
}

}  // namespace irtrace
