#include "irtrace/ir/analysis/sizes/simplifier.h"

#include <algorithm>
#include <numeric>

#include "absl/container/flat_hash_set.h"
#include "irtrace/ir/analysis/sizes/one_symbol.h"
#include "irtrace/ir/graph/polynomial.h"

namespace irtrace::ir {
namespace {

constexpr size_t kMaxRounds = 4;
// Beyond this many requirements of several symbols, more are kept as they are.
constexpr size_t kMaxPruned = 48;
constexpr size_t kMaxCandidates = 16;

size_t WeightOf(Expr expr) {
  return expr.symbolic()  ? expr->weight + (expr->fresh != 0 ? kMaxExprWeight : 0)
         : expr.unknown() ? SIZE_MAX
                          : 0;
}

Expr Replaced(Expr expr, Expr from, Expr to) {
  Substitution substitution;
  substitution.Bind(from, to);
  return substitution(expr);
}

Conditions AlternativesOf(const Expr& condition) {
  if (condition == 0) return {};
  const auto operands =
      condition.is(ExprKind::kAny) ? condition->operands : std::span(&condition, 1);
  return {operands.begin(), operands.end()};
}

// What a relation comes to in each case of its choices, and what makes those cases.
Conditions CandidatesFor(Expr relation) {
  Conditions all = {relation};
  const auto add = [&](Expr candidate) {
    if (candidate.symbolic() && all.size() < kMaxCandidates &&
        std::ranges::count(all, candidate) == 0)
      all.push_back(candidate);
  };
  for (size_t i = 0; i < all.size(); ++i) {
    const Expr choice = FirstChoiceIn(all[i]);
    if (!choice.symbolic()) continue;
    for (const Expr each : choice->is_condition()
                               ? Conditions{0, 1}
                               : Conditions(choice->operands.begin(), choice->operands.end()))
      add(Replaced(all[i], choice, each));
    if (choice->is_condition()) continue;
    add(AtLeast(choice->operands[0], choice->operands[1]));
    add(AtLeast(choice->operands[1], choice->operands[0]));
  }
  std::erase_if(all, [&](Expr each) { return each->weight >= relation->weight; });
  std::ranges::stable_sort(all, {}, WeightOf);
  return all;
}

// Drops or shortens each alternative, as long as the whole stays the same where `known` holds.
Expr ShortenedAlternatives(Solver& solver, const Conditions& known, Expr condition, Expr besides) {
  Conditions alternatives = AlternativesOf(condition);
  std::ranges::stable_sort(alternatives, {}, WeightOf);
  for (size_t i = alternatives.size(); i-- > 0;) {
    const Expr own = std::exchange(alternatives[i], 0);
    const Conditions alone = With(known, {Not(besides), Not(Any(alternatives))});
    if (solver.Implies(alone, Not(own))) continue;
    alternatives[i] = own;
    for (const Expr candidate : own.symbolic() ? CandidatesFor(own) : Conditions()) {
      if (!solver.Implies(With(alone, {own}), candidate) ||
          !solver.Implies(With(alone, {candidate}), own))
        continue;
      alternatives[i] = candidate;
      break;
    }
  }
  return Any(alternatives);
}

// Replaces those of each symbol by bounds and remainders, and leaves the others in `given`.
std::vector<Requirement> TakeSingles(Solver& solver, std::span<const Expr> symbols,
                                     std::vector<Requirement>& given) {
  absl::flat_hash_map<const ExprNode*, std::vector<Requirement>> by_symbol;
  std::erase_if(given, [&](const Requirement& each) {
    const Expr either = each.either();
    if (!either.symbolic() || either->only_symbol == nullptr) return either == 1;
    by_symbol[either->only_symbol].push_back(each);
    return true;
  });
  std::vector<Requirement> singles;
  for (const Expr symbol : symbols) {
    const auto own = by_symbol.find(&*symbol);
    if (own == by_symbol.end()) continue;
    const std::optional<std::vector<Requirement>> simple =
        AsBoundsAndRemainders(solver, symbol, own->second);
    const std::vector<Requirement>& kept = simple ? *simple : own->second;
    singles.insert(singles.end(), kept.begin(), kept.end());
  }
  return singles;
}

Conditions Joined(Conditions known, std::span<const Requirement> requirements) {
  for (const Requirement& each : requirements) known.push_back(each.either());
  return known;
}

std::vector<Requirement> Pruned(Solver& solver, const Conditions& known,
                                std::vector<Requirement> given) {
  // The shorter come first, so that they stand for the longer.
  std::ranges::stable_sort(given, {},
                           [](const Requirement& each) { return WeightOf(each.either()); });
  std::vector<Requirement> kept;
  for (const Requirement& each : given) {
    if (kept.size() > kMaxPruned) {
      kept.push_back(each);
    } else if (const Conditions before = Joined(known, kept);
               !solver.Implies(before, each.either())) {
      kept.push_back(Shortened(solver, before, each));
    }
  }
  for (size_t i = kept.size(); i-- > 0 && kept.size() > 1 && kept.size() <= kMaxPruned;) {
    const Requirement own = kept[i];
    kept.erase(kept.begin() + static_cast<ptrdiff_t>(i));
    if (const Conditions others = Joined(known, kept); !solver.Implies(others, own.either()))
      kept.insert(kept.begin() + static_cast<ptrdiff_t>(i), Shortened(solver, others, own));
  }
  return kept;
}

}  // namespace

BoundsSimplifier::BoundsSimplifier(Solver& solver, std::span<const Expr> symbols,
                                   const Conditions& known) {
  for (const Expr symbol : symbols) {
    const Narrowing narrowing(symbol, solver.SizesOf(symbol, known));
    if (!narrowing.narrows) continue;
    narrowed_.Bind(symbol, narrowing.value);
    narrowings_.emplace(narrowing.count, narrowing);
  }
}

Expr BoundsSimplifier::operator()(Expr expr) {
  const Expr simpler = Restored(narrowed_(expr));
  return WeightOf(simpler) <= WeightOf(expr) ? simpler : expr;
}

// A multiple of a count is put as the symbol, or as a larger part of it.
Expr BoundsSimplifier::Restored(Expr expr) {
  if (!expr.symbolic()) return expr;
  if (const auto found = restored_.find(expr); found != restored_.end()) return found->second;
  const Polynomial polynomial(expr);
  Expr sum = polynomial.constant;
  for (auto [monomial, coefficient] : polynomial.terms) {
    Expr term = 1;
    for (const Expr factor : FactorsOf(monomial)) {
      if (const auto count = narrowings_.find(factor); count != narrowings_.end()) {
        const Narrowing& narrowing = count->second;
        const int64_t shared = std::gcd(coefficient, narrowing.step);
        const int64_t offset = narrowing.value.is(ExprKind::kSum) ? narrowing.value->constant : 0;
        coefficient /= shared;
        term =
            term * FloorDiv(narrowing.symbol - (shared > 1 ? offset : 0), narrowing.step / shared);
        continue;
      }
      Exprs parts;
      for (const Expr part : factor->operands) parts.push_back(Restored(part));
      term = term * Rebuild(*factor, parts);
    }
    sum = sum + term * coefficient;
  }
  return restored_[expr] = sum;
}

Expr WithoutSettledChoices(Solver& solver, const Conditions& known, Expr expr) {
  if (!expr.symbolic() || !FirstChoiceIn(expr).symbolic()) return expr;
  Exprs parts;
  for (const Expr part : expr->operands) {
    Expr& settled = parts.emplace_back(WithoutSettledChoices(solver, known, part));
    if (expr->is_condition() || !settled.symbolic() || !settled->is_condition()) continue;
    settled = solver.Implies(known, settled)        ? 1
              : solver.Implies(known, Not(settled)) ? 0
                                                    : settled;
  }
  const bool is_max = expr.is(ExprKind::kMax);
  for (size_t i = parts.size(); (is_max || expr.is(ExprKind::kMin)) && i-- > 0;) {
    const bool never_needed = std::ranges::any_of(parts, [&](const Expr& other) {
      return &other != &parts[i] &&
             solver.Implies(known, is_max ? AtLeast(other, parts[i]) : AtLeast(parts[i], other));
    });
    if (never_needed) parts.erase(parts.begin() + i);
  }
  return Rebuild(*expr, parts);
}

Requirement Shortened(Solver& solver, const Conditions& known, Requirement requirement) {
  requirement.holds = WithoutSettledChoices(solver, known, requirement.holds);
  requirement.broadcasts = ShortenedAlternatives(
      solver, known, WithoutSettledChoices(solver, known, requirement.broadcasts),
      requirement.holds);
  // What holds without broadcasting must stay apart from what holds by it.
  requirement.holds = ShortenedAlternatives(solver, known, requirement.holds, 0);
  if (requirement.holds == 0) std::swap(requirement.holds, requirement.broadcasts);
  return requirement;
}

std::vector<Requirement> Simplified(Solver& solver, std::span<const Expr> symbols,
                                    std::vector<Requirement> given, const Conditions& known) {
  std::vector<Requirement> singles;
  const auto is_single = [](const Requirement& each) {
    return each.either().symbolic() && each.either()->only_symbol != nullptr;
  };
  bool pruned = false;
  for (size_t round = 0;; ++round) {
    given.insert(given.begin(), singles.begin(), singles.end());
    singles = TakeSingles(solver, symbols, given);
    if (given.empty() || round == kMaxRounds) break;
    const Conditions all_known = Joined(known, singles);
    BoundsSimplifier by_bounds(solver, symbols, all_known);
    absl::flat_hash_set<std::pair<Expr, Expr>> seen;
    for (Requirement& each : given)
      std::tie(each.holds, each.broadcasts) =
          std::pair(by_bounds(each.holds), by_bounds(each.broadcasts));
    std::erase_if(given, [&](const Requirement& each) {
      return each.either() == 1 || !seen.emplace(each.holds, each.broadcasts).second;
    });
    if (std::ranges::any_of(given, is_single) && (pruned || round + 2 < kMaxRounds)) continue;
    given = Pruned(solver, all_known, std::move(given));
    pruned = true;
    if (std::ranges::none_of(given, is_single)) break;
  }
  if (!known.empty())
    std::erase_if(singles,
                  [&](const Requirement& each) { return solver.Implies(known, each.either()); });
  singles.insert(singles.end(), given.begin(), given.end());
  return singles;
}

}  // namespace irtrace::ir
