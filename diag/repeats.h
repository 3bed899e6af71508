// Finds the reports that would read the same as an earlier one.

#ifndef IRTRACE_DIAG_REPEATS_H_
#define IRTRACE_DIAG_REPEATS_H_

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "irtrace/diag/report.h"

namespace irtrace {

struct RepeatedReport {
  std::shared_ptr<const Report> report{};
  // The first time included.
  size_t times = 1;
};

// Meant for the few dozen reports that one output shows.
class DistinctReports {
 public:
  // Counts the report if it repeats one that was added, and says whether it does.
  bool CountRepeat(const Report& report);

  void Add(std::shared_ptr<const Report> report);

  const std::vector<RepeatedReport>& all() const { return all_; }

 private:
  std::vector<RepeatedReport> all_;
  // Rendered when first needed.
  std::vector<std::string> texts_;
};

// The first `limit` distinct reports, and the number of those that are neither these nor repeats.
struct ShownReports {
  std::vector<RepeatedReport> shown{};
  size_t left_out = 0;
};
ShownReports FirstDistinct(const std::vector<std::shared_ptr<const Report>>& reports, size_t limit);

// "this was reported 8 times", or nothing for once.
std::string RenderTimes(size_t times);

}  // namespace irtrace

#endif  // IRTRACE_DIAG_REPEATS_H_
