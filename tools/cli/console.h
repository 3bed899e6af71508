// Where a subcommand's words go: data to `out`, and diagnostics to `err`.

#ifndef IRTRACE_TOOLS_CLI_CONSOLE_H_
#define IRTRACE_TOOLS_CLI_CONSOLE_H_

#include <iosfwd>
#include <string>
#include <string_view>

#include "irtrace/diag/sink.h"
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

  // Prints one line, and returns kExitUnusable.
  int Refuse(std::string_view why) const;
};

// Prints reports to a console. An input that cannot be read takes one line.
class ConsoleSink final : public Sink {
 public:
  ConsoleSink(const Console& console, bool all_frames);

  void Write(const Run& run, const std::string& dump_note) override;
  bool precedes_dump() const override { return true; }

 private:
  const Console& console_;
  TextSink text_;
};

}  // namespace irtrace::cli

#endif  // IRTRACE_TOOLS_CLI_CONSOLE_H_
