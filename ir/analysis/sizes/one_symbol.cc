#include "irtrace/ir/analysis/sizes/one_symbol.h"

#include <algorithm>

namespace irtrace::ir {
namespace {

constexpr size_t kMaxStretches = 8;
constexpr size_t kMaxRangesOfRemainders = 8;

// Unknown if they are too scattered.
Expr HasRemainder(Expr symbol, const std::vector<bool>& marked) {
  const int64_t period = std::ssize(marked);
  if (period == 1) return 1;
  Conditions ranges;
  for (int64_t first = 0; first < period; ++first) {
    if (!marked[first] || marked[(first + period - 1) % period]) continue;
    int64_t count = 1;
    while (marked[(first + count) % period]) ++count;
    const Expr remainder = Mod(symbol, period);
    ranges.push_back(count == 1            ? Equal(remainder, first)
                     : count == period - 1 ? Not(Equal(remainder, (first + count) % period))
                     : first + count == period
                         ? AtLeast(remainder, first)
                         : AtLeast(count - 1, Mod(symbol + (period - first) % period, period)));
  }
  return ranges.size() <= kMaxRangesOfRemainders ? Any(ranges) : Expr();
}

// Leaves out a bound that the remainders imply.
Conditions PartsOf(Expr symbol, const Stretch& stretch) {
  if (stretch.first == stretch.last) return {Equal(symbol, stretch.first)};
  const int64_t period = std::ssize(stretch.remainders);
  auto earliest = static_cast<int64_t>(symbol->range.least);
  while (!stretch.remainders[earliest % period]) ++earliest;
  Conditions parts = {earliest < stretch.first ? AtLeast(symbol, stretch.first) : 1,
                      HasRemainder(symbol, stretch.remainders),
                      stretch.last != kEndless ? AtLeast(stretch.last, symbol) : 1};
  std::erase(parts, 1);
  return parts;
}

double CountOf(const Stretch& stretch) {
  return static_cast<double>(stretch.last - stretch.first) *
         static_cast<double>(std::ranges::count(stretch.remainders, true)) /
         static_cast<double>(stretch.remainders.size());
}

// `part`, or one of the stretches that it leaves out.
Expr OrStretches(Solver& solver, Expr symbol, Expr part, std::span<const Stretch> stretches) {
  Conditions others;
  for (const Stretch& stretch : stretches) {
    const Conditions parts = PartsOf(symbol, stretch);
    if (!solver.Implies(parts, part)) others.push_back(All(parts));
  }
  return Any(others);
}

}  // namespace

std::optional<std::vector<Requirement>> AsBoundsAndRemainders(Solver& solver, Expr symbol,
                                                              std::span<const Requirement> given) {
  const Conditions either = ConditionsOf(given);
  Conditions strict = ConditionsOf(given, false);
  if (solver.SizesOf(symbol, strict).empty()) strict = either;
  const SizeSet& plain = solver.SizesOf(symbol, strict);
  std::optional<std::vector<Stretch>> stretches = plain.Stretches(kMaxStretches);
  if (!plain.complete() || !stretches || stretches->empty()) return std::nullopt;
  std::ranges::iter_swap(stretches->begin(), std::ranges::max_element(*stretches, {}, CountOf));
  const Conditions parts = PartsOf(symbol, stretches->front());

  Conditions outside = either;
  for (const Stretch& stretch : *stretches) outside.push_back(Not(All(PartsOf(symbol, stretch))));
  if (std::ranges::any_of(outside, &Expr::unknown)) return std::nullopt;
  const SizeSet& by_broadcasting = solver.SizesOf(symbol, outside);
  const std::optional<std::vector<Stretch>> extra = by_broadcasting.Stretches(kMaxStretches);
  if (!by_broadcasting.complete() || !extra) return std::nullopt;

  std::vector<Requirement> simple;
  for (const Expr part : parts) {
    // The size that comes nearest to running.
    Conditions nearly = With(parts, {Not(part)});
    std::erase(nearly, part);
    const SizeSet& misses = solver.SizesOf(symbol, nearly);
    const int64_t first = stretches->front().first;
    const Assignment miss = {
        {symbol, misses.From(first).value_or(misses.UpTo(first).value_or(first))}};
    const auto blamed = std::ranges::find_if(
        given, [&](const Requirement& each) { return ValueAt(each.holds, miss) == 0; });
    Requirement& requirement = simple.emplace_back(blamed != given.end() ? *blamed : given.front());
    requirement.holds =
        Or(part, OrStretches(solver, symbol, part, std::span(*stretches).subspan(1)));
    requirement.broadcasts = OrStretches(solver, symbol, part, *extra);
    const Expr whole = requirement.either();
    if (whole.unknown() || (whole.symbolic() && whole->fresh != 0)) return std::nullopt;
  }
  std::erase_if(simple, [&](const Requirement& each) { return solver.Implies({}, each.either()); });
  return simple;
}

}  // namespace irtrace::ir
