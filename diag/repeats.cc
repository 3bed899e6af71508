#include "irtrace/diag/repeats.h"

#include <utility>

#include "irtrace/diag/render_text.h"
#include "irtrace/trace/strings.h"

namespace irtrace {
namespace {

std::string WholeText(const Report& report) { return RenderText(report, {.all_frames = true}); }

std::string_view NodeName(const Report& report) {
  return report.snapshot.node ? std::string_view(report.snapshot.node->name) : "";
}

}  // namespace

bool DistinctReports::CountRepeat(const Report& report) {
  std::string text;
  for (size_t i = 0; i < all_.size(); ++i) {
    const Report& earlier = *all_[i].report;
    if (earlier.message != report.message || NodeName(earlier) != NodeName(report)) continue;
    if (text.empty()) text = WholeText(report);
    if (texts_[i].empty()) texts_[i] = WholeText(earlier);
    if (texts_[i] != text) continue;
    ++all_[i].times;
    return true;
  }
  return false;
}

void DistinctReports::Add(std::shared_ptr<const Report> report) {
  all_.push_back({std::move(report)});
  texts_.emplace_back();
}

ShownReports FirstDistinct(const std::vector<std::shared_ptr<const Report>>& reports,
                           size_t limit) {
  DistinctReports distinct;
  size_t left_out = 0;
  for (const auto& report : reports) {
    if (distinct.CountRepeat(*report)) continue;
    if (distinct.all().size() < limit) {
      distinct.Add(report);
    } else {
      ++left_out;
    }
  }
  return {distinct.all(), left_out};
}

std::string RenderTimes(size_t times) {
  return times > 1 ? Cat("this was reported ", times, " times") : "";
}

}  // namespace irtrace
