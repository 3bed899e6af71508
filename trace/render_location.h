// Three ways to show a location. All give text that is safe for a terminal.
//
//   RenderCarets        14 |     both = torch.cat([low, skip], dim=1)
//                          |            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
//   RenderMarked        both = >>>torch.cat([low, skip], dim=1)<<<
//   RenderOneLine       model.py:14:12 in forward: both = torch.cat([low, skip], dim=1)

#ifndef IRTRACE_TRACE_RENDER_LOCATION_H_
#define IRTRACE_TRACE_RENDER_LOCATION_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "irtrace/trace/source_frame.h"

namespace irtrace {

// "model.py:14:12", with only the parts that are known, or "<unknown>".
std::string RenderPlace(const SourceFrame& frame);

// The place, and " in forward" if the function is known.
std::string RenderPlaceAndFunction(const SourceFrame& frame);

// The location's first line without its indentation, cut if it is long. Empty if there is no text.
std::string RenderCode(const SourceFrame& frame);

std::string RenderOneLine(const SourceFrame& frame);

// The location's lines with the range between two marks. Empty if there is no text.
std::string RenderMarked(const SourceFrame& frame, std::string_view open = ">>>",
                         std::string_view close = "<<<");

struct CaretStyle {
  char caret = '^';
  // Escape sequences for colour, if any.
  std::string_view gutter_on{};
  std::string_view caret_on{};
  std::string_view off{};
};

// Numbered lines with carets beneath, each ending in a newline. Empty if there is no text. A
// location without columns covers its lines from the first to the last visible character.
std::string RenderCarets(const SourceFrame& frame, const CaretStyle& style = {});

// The width of the line numbers that RenderCarets prints.
size_t GutterWidth(const SourceFrame& frame);

// Renders `line` as a terminal should show it, and says which cells the bytes from `begin` to `end`
// take. Tabs stop every four cells, and a long line is cut around `begin`.
struct ShownLine {
  std::string text{};
  size_t first_cell = 0;
  size_t cells = 0;
};
ShownLine ShowLine(std::string_view line, size_t begin, size_t end);

}  // namespace irtrace

#endif  // IRTRACE_TRACE_RENDER_LOCATION_H_
