#include "irtrace/tools/cli/console.h"

#include <cstdint>
#include <ostream>

#include "absl/strings/str_cat.h"
#include "irtrace/diag/builtin_rules.h"
#include "irtrace/trace/text.h"

namespace irtrace::cli {

void Console::Say(std::string_view text) const {
  err << WithoutRunnerCommands(Printable(text)) + "\n";
}

int Console::Refuse(std::string_view why) const {
  Say(absl::StrCat("irtrace: ", why));
  return kExitUnusable;
}

ReportPrinter::ReportPrinter(const Console& console, bool all_frames, size_t max_shown)
    : console_(console),
      text_({.color = console.color_err,
             .all_frames = all_frames,
             .fold_hint = kFoldHint,
             .max_shown = max_shown == 0 ? SIZE_MAX : max_shown},
            [&console](std::string_view text) { console.err << text; }) {}

void ReportPrinter::Print(const Run& run) {
  if (run.reports.size() == 1 && run.reports[0]->rule->id == kUnreadableInput.id) {
    console_.Refuse(run.reports[0]->message);
  } else {
    text_.Write(run, "");
  }
}

}  // namespace irtrace::cli
