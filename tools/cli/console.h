// Where a subcommand's words go: data to `out`, and diagnostics to `err`.

#ifndef IRTRACE_TOOLS_CLI_CONSOLE_H_
#define IRTRACE_TOOLS_CLI_CONSOLE_H_

#include <cstddef>
#include <iosfwd>
#include <string>
#include <string_view>

#include "irtrace/diag/render_text.h"
#include "irtrace/diag/report.h"
#include "irtrace/diag/text_sink.h"

namespace irtrace::cli {

// The process's exit codes, from the best outcome to the worst.
inline constexpr int kExitOk = 0;
inline constexpr int kExitErrors = 1;
inline constexpr int kExitUnusable = 2;

inline constexpr const char* kFoldHint = "(--all-frames shows them)";

struct Console {
  std::istream& in;
  std::ostream& out;
  std::ostream& err;
  bool color_out = false;
  bool color_err = false;
  // `err` is a terminal, so a line on it can be drawn over.
  bool interactive = false;

  // Prints one line to `err`, whatever bytes `text` holds.
  void Say(std::string_view text) const;

  // Says why, and returns kExitUnusable.
  int Refuse(std::string_view why) const;
};

// Prints reports to a console. An input that cannot be read takes one line.
class ReportPrinter {
 public:
  // Of each level, a run has `max_shown` reports printed and the rest counted. 0 is no limit.
  explicit ReportPrinter(const Console& console, bool all_frames = false,
                         size_t max_shown = TextOptions::kDefaultMaxShown);

  void Print(const Run& run);

 private:
  const Console& console_;
  TextSink text_;
};

}  // namespace irtrace::cli

#endif  // IRTRACE_TOOLS_CLI_CONSOLE_H_
