#include "irtrace/trace/carets.h"

#include <algorithm>

#include "irtrace/trace/strings.h"
#include "irtrace/trace/text.h"

namespace irtrace {
namespace {

constexpr size_t kTabStop = 4;
constexpr size_t kMaxShownBytes = 160;
constexpr size_t kLeadBytes = 40;

// Appends `bytes` with tabs expanded, and returns the cell after them.
size_t AppendCells(std::string_view bytes, size_t cell, std::string& out) {
  bool after_tab = false;
  for (const std::string_view piece : Split(bytes, '\t')) {
    if (after_tab) {
      out.append(kTabStop - cell % kTabStop, ' ');
      cell += kTabStop - cell % kTabStop;
    }
    out += Printable(piece);
    cell += DisplayWidth(piece);
    after_tab = true;
  }
  return cell;
}

}  // namespace

ShownLine ShowLine(std::string_view line, size_t begin, size_t end) {
  begin = std::min(begin, line.size());
  const bool cut_front = line.size() > kMaxShownBytes && begin > 2 * kLeadBytes;
  const size_t from = cut_front ? CharacterStart(line, begin - kLeadBytes) : 0;
  const size_t to = CharacterStart(line, from + kMaxShownBytes);
  end = std::clamp(end, begin, to);

  ShownLine shown{cut_front ? "..." : ""};
  shown.first_cell = AppendCells(line.substr(from, begin - from), shown.text.size(), shown.text);
  const size_t after = AppendCells(line.substr(begin, end - begin), shown.first_cell, shown.text);
  shown.cells = after - shown.first_cell;
  AppendCells(line.substr(end, to - end), after, shown.text);
  if (to < line.size()) shown.text += "...";
  return shown;
}

std::string RenderUnderline(const ShownLine& line, const CaretStyle& style) {
  return Cat(std::string(line.first_cell, ' '), style.caret_on,
             std::string(std::max<size_t>(line.cells, 1), style.caret), style.label, style.off);
}

}  // namespace irtrace
