// The sizes of one symbol at which some conditions hold.
//
// Such conditions are periodic, between a few thresholds. So they are followed along each remainder
// of their period from one threshold to the next, and no range is too long for that.

#ifndef IRTRACE_IR_ANALYSIS_SIZES_SIZE_SET_H_
#define IRTRACE_IR_ANALYSIS_SIZES_SIZE_SET_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "irtrace/ir/graph/expr.h"

namespace irtrace::ir {

// The end of a stretch that has none.
inline constexpr int64_t kEndless = INT64_MAX;

// The sizes from `first` to `last` whose remainder by remainders.size() is marked.
struct Stretch {
  int64_t first = 0;
  int64_t last = 0;
  std::vector<bool> remainders = {true};
};

class SizeSet {
 public:
  // `conditions` have no other symbol and no kBroadcast. The symbol's range starts at 0 or above.
  SizeSet(Expr symbol, std::span<const Expr> conditions);

  // False if the search was cut short. The set then lacks some of its larger sizes.
  bool complete() const { return complete_; }
  bool empty() const { return runs_.empty(); }
  // The nodes that were evaluated to find it.
  size_t work() const { return work_; }

  // The least size that is `size` or more, and the greatest that is `size` or less.
  std::optional<int64_t> From(int64_t size) const;
  std::optional<int64_t> UpTo(int64_t size) const;
  bool Contains(int64_t size) const { return From(size) == size; }

  // These are for a set that is not empty.
  int64_t first() const { return *From(0); }
  int64_t last() const;
  // The greatest number that divides every distance between two sizes, or 0 if there is one size.
  int64_t step() const;

  // The set in as few stretches as it readily makes, the last first. Nothing if there are more than
  // `limit`.
  std::optional<std::vector<Stretch>> Stretches(size_t limit) const;

 private:
  // first, first + period and so on, up to last.
  struct Run {
    int64_t first;
    int64_t last;
  };

  Stretch TakeLastStretch();

  int64_t period_ = 1;
  std::vector<Run> runs_;
  size_t work_ = 0;
  bool complete_ = true;
};

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_ANALYSIS_SIZES_SIZE_SET_H_
