#include "irtrace/diag/testing/matchers.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "irtrace/diag/render_text.h"
#include "irtrace/trace/strings.h"

namespace irtrace::testing {

bool ReportsMatcher::match(const DiagnosticContext& context) const {
  std::vector<bool> seen(expected_.size());
  for (const auto& report : context.run().reports) {
    bool wanted = false;
    for (size_t i = 0; i < expected_.size(); ++i) {
      if (expected_[i].id == report->rule->id && expected_[i].level == report->level) {
        seen[i] = wanted = true;
      }
    }
    if (!wanted && !allow_others_) return false;
  }
  return std::find(seen.begin(), seen.end(), false) == seen.end();
}

std::string ReportsMatcher::describe() const {
  if (expected_.empty()) return allow_others_ ? "reported anything" : "reported nothing";
  const std::string list =
      absl::StrJoin(expected_, ", ", [](std::string* out, const Expected& each) {
        Append(*out, LevelName(each.level), " ", each.id);
      });
  return Cat("reported ", list, allow_others_ ? "" : " and nothing else");
}

}  // namespace irtrace::testing

std::string Catch::StringMaker<irtrace::DiagnosticContext>::convert(
    const irtrace::DiagnosticContext& context) {
  const irtrace::Run run = context.run();
  std::string text = run.reports.empty() ? "a context with no reports" : "a context with\n";
  for (const auto& report : run.reports) {
    irtrace::Append(text, "  ", irtrace::RenderHeadline(*report), "\n");
  }
  return text;
}
