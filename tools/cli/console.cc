#include "irtrace/tools/cli/console.h"

#include <ostream>

#include "irtrace/diag/builtin_rules.h"
#include "irtrace/trace/text.h"

namespace irtrace::cli {

int Console::Refuse(std::string_view why) const {
  err << "irtrace: " + Printable(why) + "\n";
  return kExitUnusable;
}

ConsoleSink::ConsoleSink(const Console& console, bool all_frames)
    : console_(console),
      text_({.color = console.color_err, .all_frames = all_frames, .fold_hint = kFoldHint},
            [&console](std::string_view text) { console.err << text; }) {}

void ConsoleSink::Write(const Run& run, const std::string& dump_note) {
  if (run.reports.size() == 1 && run.reports[0]->rule->id == kUnreadableInput.id) {
    console_.Refuse(run.reports[0]->message);
  } else {
    text_.Write(run, dump_note);
  }
}

}  // namespace irtrace::cli
