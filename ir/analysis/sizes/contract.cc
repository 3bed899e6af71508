#include "irtrace/ir/analysis/sizes/contract.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <string>
#include <utility>

#include "absl/container/flat_hash_set.h"

namespace irtrace::ir {
namespace {

using Status = Solution::Status;

// How many sizes of the other symbols are tried against a range.
constexpr size_t kMaxAttempts = 16;
constexpr size_t kMaxNearMisses = 256;

Conditions Substituted(const Conditions& conditions, Substitution& substitution) {
  Conditions substituted;
  for (const Expr condition : conditions) substituted.push_back(substitution(condition));
  return substituted;
}

Substitution Binding(const Assignment& sizes) {
  Substitution substitution;
  for (const auto& [symbol, size] : sizes) substitution.Bind(symbol, size);
  return substitution;
}

}  // namespace

Contract::Contract(const Analysis& analysis, std::vector<Expr> symbols)
    : symbols_(std::move(symbols)), all_(RequirementsOf(analysis, symbols_)) {
  absl::flat_hash_set<Expr> mentioned;
  for (const Requirement& each : all_.binding) {
    std::vector<Expr> own;
    AddSymbolsOf(each.holds, own);
    AddSymbolsOf(each.broadcasts, own);
    mentioned.insert(own.begin(), own.end());
  }
  std::ranges::copy_if(symbols_, std::back_inserter(bound_),
                       [&](Expr each) { return mentioned.contains(each); });
  std::vector<Requirement> simple = Simplified(solver_, bound_, all_.binding);
  // Shorter conditions matter less than the questions that follow.
  solver_.Allow(kMaxCases / 2);
  conditions_ = ConditionsOf(simple);
  example_ = Typical(conditions_, ConditionsOf(simple, false));
  if (example_.impossible()) return;
  all_.binding = std::move(simple);
  std::map<std::string, std::vector<Requirement>> by_branch;
  for (const Requirement& each : std::exchange(all_.avoidable, {}))
    by_branch[each.branch].push_back(each);
  for (auto& [branch, requirements] : by_branch) {
    for (const Requirement& each :
         Simplified(solver_, symbols_, std::move(requirements), conditions_))
      all_.avoidable.push_back(each);
  }
}

Solution Contract::Typical(const Conditions& conditions, const Conditions& better) {
  Solution solution = solver_.Solve(conditions);
  if (!solution.found()) return solution;
  Conditions wanted = conditions;
  const auto prefer = [&](const Conditions& more) {
    Conditions all = wanted;
    all.insert(all.end(), more.begin(), more.end());
    Solution nicer = solver_.Solve(all);
    if (!nicer.found()) return false;
    std::tie(solution, wanted) = std::pair(std::move(nicer), std::move(all));
    return true;
  };
  if (better != conditions && !better.empty()) prefer(better);
  Conditions above_one;
  for (const Expr symbol : bound_) above_one.push_back(AtLeast(symbol, 2));
  if (!prefer(above_one)) {
    for (const Expr each : above_one) prefer({each});
  }
  Assignment sizes;
  for (const Expr symbol : bound_) sizes.emplace_back(symbol, SizeOf(solution.sizes, symbol));
  return {Status::kFound, std::move(sizes)};
}

Assignment Contract::Completed(const Assignment& sizes) const {
  const absl::flat_hash_map<Expr, int64_t> given(sizes.begin(), sizes.end());
  Assignment all;
  for (const Expr symbol : symbols_)
    all.emplace_back(symbol, given.contains(symbol) ? given.at(symbol) : 2);
  return all;
}

Assignment Contract::NearMiss() {
  Conditions met;
  for (const Requirement& each :
       requirements().first(std::min(all_.binding.size(), kMaxNearMisses))) {
    for (const Expr condition : {each.holds, each.either()}) {
      if (!solver_.Solve(With(met, {condition})).found()) continue;
      met.push_back(condition);
      break;
    }
  }
  return Typical(met).sizes;
}

std::vector<FrozenSymbol> Contract::FrozenSymbols() {
  std::vector<FrozenSymbol> frozen;
  for (const auto& [symbol, size] : example_.sizes) {
    if (std::ranges::none_of(conditions_, [&](Expr each) { return Mentions(each, symbol); }))
      continue;
    const Expr same = Equal(symbol, size);
    if (!solver_.Implies(conditions_, Or(same, Equal(symbol, 1)))) continue;
    // An upper bound of 2 is no frozen size.
    if (size == 2 && !solver_.Implies(ConditionsOf(requirements(), false), same)) continue;
    Assignment failing = example_.sizes;
    ++std::ranges::find(failing, symbol, &Assignment::value_type::first)->second;
    frozen.push_back({symbol, size, std::move(failing)});
  }
  return frozen;
}

Solution Contract::Least(Conditions conditions, std::span<const Expr> order) {
  Solution best = solver_.Solve(conditions);
  for (size_t i = 0; i < order.size() && best.found(); ++i) {
    for (int64_t least = 0; least < SizeOf(best.sizes, order[i]);) {
      const int64_t middle = least + (SizeOf(best.sizes, order[i]) - 1 - least) / 2;
      Solution smaller = solver_.Solve(With(conditions, {AtLeast(middle, order[i])}));
      if (smaller.found()) {
        best = std::move(smaller);
      } else {
        least = middle + 1;
      }
    }
    conditions.push_back(Equal(order[i], SizeOf(best.sizes, order[i])));
  }
  return best;
}

Solution Contract::FirstFailure(std::span<const SymbolRange> ranges) {
  Substitution within;
  std::vector<Expr> counts;
  for (const SymbolRange& range : ranges) {
    const int64_t steps = (range.last - range.first) / range.step;
    counts.push_back(
        range.symbol->pool->NewSymbol({0, static_cast<double>(steps)}, range.symbol->name));
    within.Bind(range.symbol, range.first + range.step * counts.back());
  }
  const auto is_free = [&](Expr symbol) {
    return std::ranges::count(ranges, symbol, &SymbolRange::symbol) == 0;
  };
  // Another symbol that an equation gives follows the ranges.
  Conditions followed = conditions_;
  for (const Requirement& each : requirements()) {
    const auto solved = SolvedFor(each.holds, is_free);
    if (!solved) continue;
    Substitution substitution;
    substitution.Bind(solved->first, solved->second);
    followed = Substituted(With(followed, {AtLeast(solved->second, 1)}), substitution);
  }

  // Each attempt finds what fails for all the others' sizes so far, and tries to mend it by them.
  Conditions fails;
  Assignment others = example_.sizes;
  for (size_t attempt = 0; attempt < kMaxAttempts; ++attempt) {
    std::erase_if(others, [&](const auto& each) { return !is_free(each.first); });
    Substitution fixed = Binding(others);
    Conditions broken;
    for (const Expr condition : attempt == 0 ? followed : conditions_)
      broken.push_back(Not(within(fixed(condition))));
    fails.push_back(Any(broken));
    Solution least = Least(fails, counts);
    if (!least.found()) return least;
    Assignment point;
    for (size_t i = 0; i < ranges.size(); ++i) {
      point.emplace_back(ranges[i].symbol,
                         ranges[i].first + ranges[i].step * SizeOf(least.sizes, counts[i]));
    }
    Substitution there = Binding(point);
    // Its least sizes tend to suit the most.
    const Solution mended = solver_.Solve(Substituted(conditions_, there));
    if (!mended.found()) {
      point.insert(point.end(), others.begin(), others.end());
      return {mended.impossible() ? Status::kFound : Status::kUnknown, std::move(point)};
    }
    for (auto& [symbol, size] : others) size = SizeOf(mended.sizes, symbol);
  }
  return {};
}

const SizeSet& Contract::SizesOf(Expr symbol, Assignment others, bool broadcasting) {
  std::erase_if(others, [&](const auto& each) { return each.first == symbol; });
  Substitution fixed = Binding(others);
  return solver_.SizesOf(symbol, Substituted(ConditionsOf(requirements(), broadcasting), fixed));
}

Expr Contract::Simplify(Expr expr) {
  if (!expr.symbolic() || expr->fresh != 0 || example_.impossible()) return expr;
  if (const auto found = simplified_.find(expr); found != simplified_.end()) return found->second;
  if (!by_bounds_) by_bounds_.emplace(solver_, bound_, conditions_);
  const Expr plain = Substitution()(expr);
  // A symbol says more than the one size that it may have.
  const Expr bounded = plain.is(ExprKind::kSymbol) ? plain : (*by_bounds_)(plain);
  return simplified_[expr] = WithoutSettledChoices(solver_, conditions_, bounded);
}

}  // namespace irtrace::ir
