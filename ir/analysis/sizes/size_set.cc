#include "irtrace/ir/analysis/sizes/size_set.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "irtrace/ir/analysis/sizes/lines.h"
#include "irtrace/ir/graph/substitution.h"

namespace irtrace::ir {
namespace {

// Nodes evaluated for one set.
constexpr size_t kMaxWork = 2'000'000;
// A threshold beyond this is taken for none.
constexpr int64_t kHorizon = int64_t{1} << 48;
// After this many steps along one remainder, and each time that their number doubles, the rest is
// bounded as a whole.
constexpr size_t kFirstLookAhead = 16;

// Whether the conditions hold, if bounds alone show that to be the same for all sizes from `size`
// on.
Expr FromHereOn(Expr symbol, std::span<const Expr> conditions, int64_t size) {
  Substitution later;
  later.Bind(symbol,
             symbol->pool->NewSymbol({static_cast<double>(size), symbol->range.greatest}, "later"));
  Expr all = 1;
  for (const Expr condition : conditions) {
    const Expr truth = later(condition);
    if (truth == 0) return 0;
    if (truth != 1) all = Expr();
  }
  return all;
}

}  // namespace

SizeSet::SizeSet(Expr symbol, std::span<const Expr> conditions) {
  const auto least = static_cast<int64_t>(std::max(symbol->range.least, 0.0));
  const int64_t greatest =
      symbol->range.greatest < kHorizon ? static_cast<int64_t>(symbol->range.greatest) : kEndless;
  LineEvaluator evaluator(conditions);
  // False if the period has grown, and everything is to be done again.
  const auto follow = [&](int64_t size) {
    for (size_t count = 1; size <= greatest; ++count) {
      Line line = evaluator.At(size, period_);
      work_ += evaluator.size();
      period_ *= evaluator.missing_factor();
      if (evaluator.missing_factor() > 1) return false;
      if (count >= kFirstLookAhead && std::has_single_bit(count)) {
        if (const Expr rest = FromHereOn(symbol, conditions, size); rest.is_number())
          line = {rest.number()};
      }
      if (evaluator.overflowed() || count * evaluator.size() > kMaxWork / period_) {
        complete_ = false;
        break;
      }
      const bool to_the_end = line.steps >= (std::min(greatest, kHorizon) - size) / period_;
      const int64_t last = !to_the_end            ? size + line.steps * period_
                           : greatest == kEndless ? kEndless
                                                  : greatest - (greatest - size) % period_;
      if (line.value != 0 && count > 1 && !runs_.empty() && runs_.back().last == size - period_) {
        runs_.back().last = last;
      } else if (line.value != 0) {
        runs_.push_back({size, last});
      }
      if (to_the_end) break;
      size = last + period_;
    }
    return true;
  };
  for (int64_t remainder = 0; remainder < period_; ++remainder) {
    if (follow(least + remainder)) continue;
    runs_.clear();
    remainder = -1;
  }
}

std::optional<int64_t> SizeSet::From(int64_t size) const {
  std::optional<int64_t> least;
  for (const Run& run : runs_) {
    const int64_t next =
        size <= run.first ? run.first : size + Mod(run.first - size, period_).number();
    if (next <= run.last) least = std::min(least.value_or(next), next);
  }
  return least;
}

std::optional<int64_t> SizeSet::UpTo(int64_t size) const {
  std::optional<int64_t> greatest;
  for (const Run& run : runs_) {
    if (size >= run.first)
      greatest =
          std::max(greatest.value_or(0), std::min(run.last, size - (size - run.first) % period_));
  }
  return greatest;
}

int64_t SizeSet::last() const { return std::ranges::max(runs_, {}, &Run::last).last; }

int64_t SizeSet::step() const {
  int64_t step = 0;
  for (const Run& run : runs_)
    step = std::gcd(std::gcd(step, run.first - runs_[0].first), run.last > run.first ? period_ : 0);
  return step;
}

Stretch SizeSet::TakeLastStretch() {
  Stretch stretch{.last = last(), .remainders = std::vector<bool>(period_)};
  // The greatest size at which the set does not follow the pattern of its last period.
  int64_t misfit = -1;
  for (const Run& run : runs_) {
    if (run.last > stretch.last - period_) stretch.remainders[run.first % period_] = true;
  }
  for (const Run& run : runs_) {
    if (run.last > stretch.last - period_) {
      misfit = std::max(misfit, run.first - period_);
    } else if (!stretch.remainders[run.first % period_]) {
      misfit = std::max(misfit, run.last);
    }
  }
  stretch.first = *From(misfit + 1);
  if (stretch.last - stretch.first < period_) {
    // Less than a period shows no pattern, so it ends at its first uneven gap.
    const int64_t gap = stretch.last - UpTo(stretch.last - 1).value_or(stretch.last);
    const int64_t earliest = stretch.first;
    stretch.first = stretch.last;
    while (gap > 0 && stretch.first - gap >= earliest &&
           UpTo(stretch.first - 1) == stretch.first - gap)
      stretch.first -= gap;
    stretch.remainders.assign(stretch.first == stretch.last ? 1 : gap, false);
    stretch.remainders[stretch.last % std::ssize(stretch.remainders)] = true;
  }
  std::vector<bool>& pattern = stretch.remainders;
  for (size_t period = 1; period < pattern.size(); ++period) {
    if (pattern.size() % period == 0 && std::equal(pattern.begin() + static_cast<ptrdiff_t>(period),
                                                   pattern.end(), pattern.begin()))
      pattern.resize(period);
  }
  std::erase_if(runs_, [&](const Run& run) { return run.first >= stretch.first; });
  for (Run& run : runs_)
    run.last = std::min(run.last, stretch.first - 1 - (stretch.first - 1 - run.first) % period_);
  return stretch;
}

std::optional<std::vector<Stretch>> SizeSet::Stretches(size_t limit) const {
  std::vector<Stretch> stretches;
  for (SizeSet rest = *this; !rest.empty(); stretches.push_back(rest.TakeLastStretch())) {
    if (stretches.size() == limit) return std::nullopt;
  }
  return stretches;
}

}  // namespace irtrace::ir
