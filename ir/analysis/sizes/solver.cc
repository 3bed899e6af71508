#include "irtrace/ir/analysis/sizes/solver.h"

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"

namespace irtrace::ir {
namespace {

using Status = Solution::Status;

constexpr size_t kMaxDepth = 200;
// Of more relations than this, not every pair is compared.
constexpr size_t kMaxCompared = 24;
// A search tries this many of a symbol's first sizes, and then doubles.
constexpr int kSizesInARow = 4;
constexpr int64_t kLargestTried = 4096;

bool IsRelation(Expr condition) {
  return !condition.is(ExprKind::kAll) && !condition.is(ExprKind::kAny);
}

bool IsOfOneSymbol(Expr condition) { return condition->only_symbol != nullptr; }

// Splits each conjunction, and leaves out what is true or repeated. Nothing if one is false.
std::optional<Conditions> Flattened(const Conditions& given) {
  Conditions flat;
  absl::flat_hash_set<Expr> seen;
  for (const Expr& each : given) {
    if (each == 0) return std::nullopt;
    for (const Expr part : each.is(ExprKind::kAll) ? each->operands : std::span(&each, 1)) {
      if (part != 1 && seen.insert(part).second) flat.push_back(part);
    }
  }
  return flat;
}

struct Group {
  Conditions conditions;
  std::vector<Expr> symbols;
};

// Conditions that share no symbol, even through others, are solved apart.
std::vector<Group> GroupsOf(const Conditions& conditions) {
  std::vector<Group> groups;
  absl::flat_hash_map<Expr, size_t> group_of;
  for (const Expr condition : conditions) {
    std::vector<Expr> symbols;
    AddSymbolsOf(condition, symbols);
    size_t into = groups.size();
    for (const Expr symbol : symbols) {
      if (const auto found = group_of.find(symbol); found != group_of.end())
        into = std::min(into, found->second);
    }
    if (into == groups.size()) groups.emplace_back();
    for (const Expr symbol : symbols) {
      const auto [entry, is_new] = group_of.try_emplace(symbol, into);
      if (is_new) groups[into].symbols.push_back(symbol);
      if (entry->second == into) continue;
      const Group merged = std::exchange(groups[entry->second], {});
      groups[into].conditions.insert(groups[into].conditions.end(), merged.conditions.begin(),
                                     merged.conditions.end());
      for (const Expr moved : merged.symbols)
        group_of[groups[into].symbols.emplace_back(moved)] = into;
    }
    groups[into].conditions.push_back(condition);
  }
  std::erase_if(groups, [](const Group& group) { return group.conditions.empty(); });
  return groups;
}

// What the relation `other` comes to, given that `known` holds, if their sides differ by little.
Expr Given(Expr known, Expr other) {
  const Expr a = known->operands[0];
  const Expr b = other->operands[0];
  if (known->kind == ExprKind::kIsZero) {
    for (const Expr side : {b - a, b + a}) {
      if (const Expr truth = Rebuild(*other, {&side, 1}); truth.is_number()) return truth;
    }
  } else if (known->kind == ExprKind::kIsNotNegative) {
    // Then b is at least b - a, and at most b + a.
    const Interval range{RangeOf(b - a).least, RangeOf(b + a).greatest};
    if (other->kind == ExprKind::kIsNotNegative) {
      if (range.least >= 0 || range.greatest < 0) return range.least >= 0 ? 1 : 0;
      if (range.greatest == 0) return Equal(b, 0);
    } else if (!range.Holds(0)) {
      return other->kind == ExprKind::kIsNotZero ? 1 : 0;
    } else if (other->kind == ExprKind::kIsNotZero && (range.least == 0 || range.greatest == 0)) {
      return range.least == 0 ? AtLeast(b, 1) : AtLeast(-1, b);
    }
  } else if (a == b && other->kind != ExprKind::kIsNotNegative) {
    return other->kind == ExprKind::kIsNotZero ? 1 : 0;
  }
  return other;
}

Expr GivenAll(Expr known, Expr other) {
  if (IsRelation(other))
    return IsOfOneSymbol(other) && !IsOfOneSymbol(known) ? other : Given(known, other);
  Conditions operands;
  for (const Expr operand : other->operands) operands.push_back(GivenAll(known, operand));
  return Rebuild(*other, operands);
}

// Simplifies one condition by one relation, and returns whether it could.
bool Propagate(Conditions& conditions) {
  size_t compared = 0;
  for (size_t i = conditions.size(); i-- > 0 && compared < kMaxCompared;) {
    const Expr known = conditions[i];
    if (!known.symbolic() || !IsRelation(known) || IsOfOneSymbol(known)) continue;
    ++compared;
    bool changed = false;
    for (size_t j = 0; j < conditions.size(); ++j) {
      if (j == i || !conditions[j].symbolic() || IsOfOneSymbol(conditions[j])) continue;
      const Expr simpler = GivenAll(known, conditions[j]);
      changed |= simpler != conditions[j];
      conditions[j] = simpler;
    }
    if (changed) return true;
  }
  return false;
}

Conditions Replaced(const Conditions& conditions, Expr from, Expr to) {
  Substitution substitution;
  substitution.Bind(from, to);
  Conditions replaced;
  for (const Expr condition : conditions) replaced.push_back(substitution(condition));
  return replaced;
}

// The cases of a condition that is a disjunction, or else of a choice within one.
std::vector<Conditions> CasesOf(const Conditions& conditions) {
  Expr split;
  for (const Expr condition : conditions) {
    if (IsOfOneSymbol(condition) || (split.symbolic() && split->weight <= condition->weight))
      continue;
    if (condition.is(ExprKind::kAny) || FirstChoiceIn(condition).symbolic()) split = condition;
  }
  std::vector<Conditions> cases;
  if (split.is(ExprKind::kAny)) {
    Conditions others = conditions;
    std::erase(others, split);
    for (const Expr operand : split->operands) cases.push_back(With(others, {operand}));
    return cases;
  }
  const Expr choice = FirstChoiceIn(split);
  if (!choice.symbolic()) return cases;
  if (choice->is_condition())
    return {With(Replaced(conditions, choice, 1), {choice}),
            With(Replaced(conditions, choice, 0), {Not(choice)})};
  for (const Expr chosen : choice->operands) {
    Conditions& each = cases.emplace_back(Replaced(conditions, choice, chosen));
    for (const Expr other : choice->operands)
      each.push_back(choice.is(ExprKind::kMax) ? AtLeast(chosen, other) : AtLeast(other, chosen));
  }
  return cases;
}

Expr ChoiceIn(Expr expr, bool within_arithmetic) {
  if (!expr.symbolic()) return {};
  const bool is_logic = expr->is_condition() && !IsRelation(expr);
  for (const Expr part : expr->operands) {
    if (const Expr inner = ChoiceIn(part, !is_logic); inner.symbolic()) return inner;
  }
  const bool chooses = expr.is(ExprKind::kMin) || expr.is(ExprKind::kMax) || expr->is_condition();
  return chooses && within_arithmetic ? expr : Expr();
}

}  // namespace

Expr FirstChoiceIn(Expr expr) { return ChoiceIn(expr, expr.symbolic() && !expr->is_condition()); }

int64_t SizeOf(const Assignment& sizes, Expr symbol) {
  const auto found = std::ranges::find(sizes, symbol, &Assignment::value_type::first);
  return found != sizes.end() ? found->second
                              : static_cast<int64_t>(std::max(symbol->range.least, 0.0));
}

Expr ValueAt(Expr expr, const Assignment& sizes) {
  std::vector<Expr> symbols;
  AddSymbolsOf(expr, symbols);
  Substitution substitution;
  for (const Expr symbol : symbols) substitution.Bind(symbol, SizeOf(sizes, symbol));
  return substitution(expr);
}

Conditions With(Conditions conditions, std::initializer_list<Expr> more) {
  conditions.insert(conditions.end(), more);
  return conditions;
}

Narrowing::Narrowing(Expr of, const SizeSet& sizes) : symbol(of), value(of) {
  if (sizes.empty() || !sizes.complete()) return;
  step = std::max<int64_t>(sizes.step(), 1);
  const int64_t first = sizes.first() / step;
  const int64_t last = sizes.last() / step;
  const Interval range{static_cast<double>(first),
                       sizes.last() == kEndless ? kInfinity : static_cast<double>(last)};
  narrows = step > 1 || first == last || range.least > symbol->range.least ||
            range.greatest < symbol->range.greatest;
  if (!narrows) return;
  count = first == last ? first : symbol->pool->NewSymbol(range, symbol->name);
  value = sizes.first() % step + step * count;
}

const SizeSet& Solver::SizesOf(Expr symbol, const Conditions& conditions) {
  Conditions own;
  for (const Expr condition : conditions) {
    if (condition == 0 || (condition.symbolic() && condition->only_symbol == &*symbol))
      own.push_back(condition);
  }
  const Conditions key = With(own, {symbol});
  const auto [entry, is_new] = sets_.try_emplace(key, symbol, own);
  if (is_new) cases_ += entry->second.work() / kWorkOfACase;
  return entry->second;
}

bool Solver::Implies(const Conditions& given, Expr condition) {
  if (!condition.symbolic()) return condition == 1;
  // Only those that are linked to it can bear on it.
  const std::optional<Conditions> flat = Flattened(With(given, {Not(condition)}));
  if (!flat) return true;
  if (std::ranges::any_of(*flat, &Expr::unknown)) return false;
  return std::ranges::any_of(GroupsOf(*flat), [&](const Group& group) {
    return std::ranges::any_of(group.symbols,
                               [&](Expr symbol) { return Mentions(condition, symbol); }) &&
           Solve(group.conditions).impossible();
  });
}

Solution Solver::Solve(const Conditions& given) {
  const std::optional<Conditions> conditions = Flattened(given);
  if (!conditions) return {Status::kNone};
  const auto is_obscure = [](Expr each) { return !each.symbolic() || each->fresh != 0; };
  if (depth_ >= kMaxDepth || std::ranges::any_of(*conditions, is_obscure)) return {};
  Solution all{Status::kFound};
  ++depth_;
  for (const Group& group : GroupsOf(*conditions)) {
    const Solution one = SolveLinked(group.conditions, group.symbols);
    all.status = std::min(all.status, one.status);
    if (all.impossible()) break;
    all.sizes.insert(all.sizes.end(), one.sizes.begin(), one.sizes.end());
  }
  --depth_;
  return all;
}

Solution Solver::SolveAfter(const Conditions& conditions,
                            std::span<const std::pair<Expr, Expr>> replaced) {
  Substitution substitution;
  Conditions rest;
  for (const auto& [symbol, value] : replaced) {
    substitution.Bind(symbol, value);
    rest.push_back(AtLeast(value, static_cast<int64_t>(symbol->range.least)));
    if (!std::isinf(symbol->range.greatest))
      rest.push_back(AtLeast(static_cast<int64_t>(symbol->range.greatest), value));
  }
  for (const Expr condition : conditions) rest.push_back(substitution(condition));
  Solution solution = Solve(rest);
  for (size_t i = 0; i < replaced.size() && solution.found(); ++i) {
    const Expr size = ValueAt(replaced[i].second, solution.sizes);
    if (!size.is_number()) return {};
    solution.sizes.emplace_back(replaced[i].first, size.number());
  }
  return solution;
}

Solution Solver::SolveEither(std::span<const Conditions> cases) {
  Solution best{Status::kNone};
  for (size_t i = 0; i < cases.size() && !best.found(); ++i) {
    if (Solution each = Solve(cases[i]); !each.impossible()) best = std::move(each);
  }
  return best;
}

Solution Solver::SolveLinked(const Conditions& conditions, const std::vector<Expr>& symbols) {
  if (++cases_ > kMaxCases) return {};
  std::vector<std::pair<Expr, Expr>> narrowed;
  for (const Expr symbol : symbols) {
    const SizeSet& sizes = SizesOf(symbol, conditions);
    if (sizes.empty()) return {sizes.complete() ? Status::kNone : Status::kUnknown};
    if (symbols.size() == 1) return {Status::kFound, {{symbol, sizes.first()}}};
    if (const Narrowing narrowing(symbol, sizes); narrowing.narrows)
      narrowed.emplace_back(symbol, narrowing.value);
  }
  if (!narrowed.empty()) return SolveAfter(conditions, narrowed);
  for (const Expr condition : conditions) {
    if (IsOfOneSymbol(condition)) continue;
    if (const auto solved = SolvedFor(condition, [](Expr /*symbol*/) { return true; }))
      return SolveAfter(conditions, {&*solved, 1});
  }
  if (Conditions simpler = conditions; Propagate(simpler)) return Solve(simpler);
  if (const std::vector<Conditions> cases = CasesOf(conditions); !cases.empty())
    return SolveEither(cases);
  return Search(conditions, symbols);
}

Solution Solver::Search(const Conditions& conditions, const std::vector<Expr>& symbols) {
  // Images are mostly square.
  std::vector<std::pair<Expr, Expr>> all_equal;
  for (const Expr symbol : std::span(symbols).subspan(1))
    all_equal.emplace_back(symbol, symbols[0]);
  if (Solution solution = SolveAfter(conditions, all_equal); solution.found()) return solution;

  const Expr symbol = std::ranges::min(symbols, {}, [](Expr each) { return each->range.greatest; });
  if (const Interval range = symbol->range; !std::isinf(range.greatest)) {
    // Bounds decide more of the conditions in each half.
    const Expr in_first_half =
        AtLeast(static_cast<int64_t>((range.least + range.greatest) / 2), symbol);
    return SolveEither(
        {{With(conditions, {in_first_half}), With(conditions, {Not(in_first_half)})}});
  }
  const SizeSet& sizes = SizesOf(symbol, conditions);
  bool ruled_out = true;
  std::optional<int64_t> size = sizes.first();
  for (int tried = 1; size && *size - sizes.first() <= kLargestTried; ++tried) {
    const std::pair<Expr, Expr> fixed(symbol, *size);
    Solution solution = SolveAfter(conditions, {&fixed, 1});
    if (solution.found()) return solution;
    ruled_out &= solution.impossible() && tried <= kSizesInARow;
    if (ruled_out) {
      const Expr later = symbol->pool->NewSymbol(
          {static_cast<double>(*size + 1), symbol->range.greatest}, symbol->name);
      if (!sizes.From(*size + 1) ? sizes.complete()
                                 : !Flattened(Replaced(conditions, symbol, later)))
        return {Status::kNone};
    }
    size = sizes.From(tried < kSizesInARow ? *size + 1 : 2 * *size - sizes.first() + 1);
  }
  return {};
}

}  // namespace irtrace::ir
