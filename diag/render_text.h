// A report as a message for a terminal. Whatever bytes the report holds, the text is valid UTF-8
// and has no escape sequences but its own colours, and nothing that a CI runner would obey.

#ifndef IRTRACE_DIAG_RENDER_TEXT_H_
#define IRTRACE_DIAG_RENDER_TEXT_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "irtrace/diag/report.h"

namespace irtrace {

struct TextOptions {
  static constexpr size_t kDefaultMaxShown = 20;

  bool color = false;
  // Show library frames one by one.
  bool all_frames = false;
  // Follows the count of folded frames, such as "(--all-frames shows them)".
  std::string fold_hint{};
  // Of each level, a TextSink prints this many reports between two flushes, and counts the rest.
  size_t max_shown = kDefaultMaxShown;
};

// "error[ONX012 concat-mismatch]: the message's first line", without a newline.
std::string RenderHeadline(const Report& report);

// The whole message, ending in a newline.
std::string RenderText(const Report& report, const TextOptions& options = {});

// "module up2 (Up)", with the evidence if it is a guess. Empty for the root or an unknown module.
std::string RenderModule(const Report& report);

// The last line of a message, or nothing for an empty note.
std::string RenderDumpNote(std::string_view dump_note);

// Whether the file is a terminal that shows colour, and NO_COLOR is not set.
bool WantsColor(int file_descriptor);

}  // namespace irtrace

#endif  // IRTRACE_DIAG_RENDER_TEXT_H_
