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

#include "irtrace/trace/carets.h"
#include "irtrace/trace/source_frame.h"

namespace irtrace {

// "model.py:14:12", with only the parts that are known, or "<unknown>".
std::string RenderPlace(const SourceFrame& frame);

// The place, and " in forward" if the function is known.
std::string RenderPlaceAndFunction(const SourceFrame& frame);

// The location's first line without its indentation, cut if it is long. Empty if there is no text.
std::string RenderCode(const SourceFrame& frame);

std::string RenderOneLine(const SourceFrame& frame);

// " (in the backward gradient of this line)", or nothing.
std::string RenderMadeBy(const SourceFrame& frame);

// The location's lines with the range between two marks. Empty if there is no text.
std::string RenderMarked(const SourceFrame& frame, std::string_view open = ">>>",
                         std::string_view close = "<<<");

// Numbered lines with carets beneath, each ending in a newline. Empty if there is no text. A
// location without columns covers its lines from the first to the last visible character.
std::string RenderCarets(const SourceFrame& frame, const CaretStyle& style = {});

// The width of the line numbers that RenderCarets prints.
size_t GutterWidth(const SourceFrame& frame);

}  // namespace irtrace

#endif  // IRTRACE_TRACE_RENDER_LOCATION_H_
