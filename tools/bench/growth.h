// Rows that set some work beside the same at a tenth of the size.

#ifndef IRTRACE_TOOLS_BENCH_GROWTH_H_
#define IRTRACE_TOOLS_BENCH_GROWTH_H_

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "irtrace/tools/bench/measure.h"
#include "irtrace/tools/bench/scoreboard.h"

namespace irtrace::bench {

// `prepare` makes the input of a size, and gives the trial that works on it. A trial that measures
// no memory gets no row for it.
inline void AddGrowth(const std::string& work, size_t size,
                      const std::function<Trial(size_t size)>& prepare, Scoreboard& board) {
  // Linear work grows by more than 10 once its data leaves the caches. Quadratic work grows by 100.
  constexpr Target kAboutTenfold = Within(15);
  constexpr std::string_view kTenth = "a tenth of the size";
  constexpr int kRounds = 3;
  if (!board.Wants(work)) return;
  const std::vector<Cost> best = BestOf(kRounds, {prepare(size), prepare(size / 10)});
  board.Add({work, "ms", best[0].ns / 1e6, kTenth, best[1].ns / 1e6, kAboutTenfold});
  if (best[0].bytes <= 0) return;
  board.Add(
      {work + ", memory", "MB", best[0].bytes / 1e6, kTenth, best[1].bytes / 1e6, kAboutTenfold});
}

}  // namespace irtrace::bench

#endif  // IRTRACE_TOOLS_BENCH_GROWTH_H_
