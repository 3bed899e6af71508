#include "irtrace/trace/internal/folding.h"

#include <algorithm>

namespace irtrace::internal {
namespace {

constexpr size_t kMaxCycle = 32;
constexpr size_t kMinRounds = 4;

}  // namespace

std::vector<Kept> Fold(size_t count, size_t limit, absl::FunctionRef<bool(size_t, size_t)> same) {
  std::vector<Kept> kept;
  for (size_t at = 0; at < count;) {
    size_t cycle = 1;
    size_t rounds = 0;
    for (; cycle <= kMaxCycle; ++cycle) {
      size_t end = at + cycle;
      while (end < count && same(end - cycle, end)) ++end;
      rounds = (end - at) / cycle;
      if (rounds >= kMinRounds) break;
    }
    if (rounds < kMinRounds) {
      kept.push_back({at++});
      continue;
    }
    for (size_t i = 0; i < cycle; ++i) kept.push_back({at + i});
    kept.back().cycle = cycle;
    kept.back().repeats = rounds - 2;
    at += (rounds - 1) * cycle;
  }
  limit = std::max<size_t>(limit, 1);
  if (kept.size() > limit) {
    const auto outer = kept.begin() + static_cast<ptrdiff_t>(limit / 4);
    const auto inner = kept.end() - static_cast<ptrdiff_t>(limit - limit / 4);
    inner->omitted_before = inner->index - outer->index;
    kept.erase(outer, inner);
  }
  return kept;
}

}  // namespace irtrace::internal
