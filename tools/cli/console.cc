#include "irtrace/tools/cli/console.h"

#include <cstdint>
#include <functional>
#include <map>
#include <ostream>
#include <utility>

#include "absl/strings/str_cat.h"
#include "irtrace/diag/builtin_rules.h"
#include "irtrace/tools/cli/inert.h"
#include "irtrace/trace/text.h"

namespace irtrace::cli {

void Console::Say(std::string_view text) const { err << Inert(Printable(text)) + "\n"; }

int Console::Refuse(std::string_view why) const {
  Say(absl::StrCat("irtrace: ", why));
  return kExitUnusable;
}

ReportPrinter::ReportPrinter(const Console& console, bool all_frames, size_t max_shown)
    : console_(console),
      options_{.color = console.color_err, .all_frames = all_frames, .fold_hint = kFoldHint},
      max_shown_(max_shown == 0 ? SIZE_MAX : max_shown) {}

void ReportPrinter::Print(const Run& run) {
  if (run.reports.size() == 1 && run.reports[0]->rule->id == kUnreadableInput.id) {
    console_.Refuse(run.reports[0]->message);
    return;
  }
  std::map<Level, size_t, std::greater<>> counts;
  for (const auto& report : run.reports) {
    if (report->level == Level::kNone || ++counts[report->level] > max_shown_) continue;
    console_.err << (std::exchange(printed_, true) ? "\n" : "") +
                        Inert(RenderText(*report, options_));
  }
  for (const auto& [level, count] : counts) {
    if (count <= max_shown_) continue;
    console_.err << absl::StrCat(
        "\n... and ", Counted(count - max_shown_, absl::StrCat("more ", LevelName(level))), "\n");
  }
}

}  // namespace irtrace::cli
