// One line of source, and the carets beneath a part of it.

#ifndef IRTRACE_TRACE_CARETS_H_
#define IRTRACE_TRACE_CARETS_H_

#include <cstddef>
#include <string>
#include <string_view>

namespace irtrace {

struct CaretStyle {
  char caret = '^';
  // Escape sequences for colour, if any.
  std::string_view gutter_on{};
  std::string_view caret_on{};
  std::string_view off{};
  // Follows the last carets, such as " <--- HERE".
  std::string_view label{};
};

// Renders `line` as a terminal should show it, and says which cells the bytes from `begin` to `end`
// take. Tabs stop every four cells, and a long line is cut around `begin`.
struct ShownLine {
  std::string text{};
  size_t first_cell = 0;
  size_t cells = 0;
};
ShownLine ShowLine(std::string_view line, size_t begin, size_t end);

// The carets to put beneath a line, at least one, with the spaces before them.
std::string RenderUnderline(const ShownLine& line, const CaretStyle& style = {});

}  // namespace irtrace

#endif  // IRTRACE_TRACE_CARETS_H_
