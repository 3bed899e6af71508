#include "irtrace/ir/analysis/sizes/solver.h"

#include <algorithm>
#include <array>
#include <random>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "catch2/catch_test_macros.hpp"
#include "irtrace/ir/analysis/sizes/simplifier.h"
#include "irtrace/ir/graph/expr_text.h"

namespace irtrace::ir {
namespace {

Conditions Parsed(ExprPool& pool, std::string_view text) {
  Conditions conditions;
  for (const std::string_view each : absl::StrSplit(text, ';'))
    conditions.push_back(ParseExpr(each, pool));
  return conditions;
}

std::vector<Requirement> SimplifiedFrom(Solver& solver, const Conditions& conditions) {
  std::vector<Expr> symbols;
  std::vector<Requirement> given;
  for (const Expr condition : conditions) {
    AddSymbolsOf(condition, symbols);
    given.push_back({condition});
  }
  return Simplified(solver, symbols, given);
}

std::string Simple(std::string_view text) {
  ExprPool pool;
  Solver solver;
  std::string all;
  for (const Requirement& each : SimplifiedFrom(solver, Parsed(pool, text)))
    absl::StrAppend(&all, all.empty() ? "" : "; ", ToString(each.either()));
  return all;
}

TEST_CASE("conditions on one symbol read as bounds and remainders") {
  CHECK(Simple("2 * (h // 8) == h // 4; 2 * (h // 4) == h // 2; 2 * (h // 2) == h; h >= 3") ==
        "h % 8 == 0");
  CHECK(Simple("h % 32 == 0; h >= 40; h <= 1000000000000") ==
        "h >= 64; h % 32 == 0; h <= 1000000000000");
  CHECK(Simple("h // 8 == 2") == "h >= 16; h <= 23");
  CHECK(Simple("(h // 4) * (h // 4) == 49; h % 4 == 0") == "h == 28");
  CHECK(Simple("h != 2; h <= 9") == "h == 1 or h >= 3; h <= 9");
  CHECK(Simple("h % 100000 == 0") == "h % 100000 == 0");
}

TEST_CASE("conditions on several symbols lose what the others imply") {
  CHECK(Simple("t == p + s; max(t, p + s) >= t + 1 - s; t >= s") == "t == p + s");
  CHECK(Simple("min(p + s, 30) - min(p, 30) == s") == "p + s <= 30");
  CHECK(Simple("p + s <= 131072; p + s <= 200000") == "p + s <= 131072");
}

TEST_CASE("a solution is found, or ruled out") {
  const auto status = [](std::string_view text) {
    ExprPool pool;
    return Solver().Solve(Parsed(pool, text)).status;
  };
  CHECK(status("(h // 16) * (w // 16) == 196") == Solution::Status::kFound);
  CHECK(status("a == b + 1; b >= c; c >= a") == Solution::Status::kNone);
  CHECK(status("h % 4 == 0; w % 6 == 2; h == w + 1") == Solution::Status::kNone);
  // It has none, but that is beyond the solver.
  CHECK(status("a * a == 2 * b * b") == Solution::Status::kUnknown);
}

Expr RandomCondition(std::mt19937& random, std::span<const Expr> symbols) {
  const auto number = [&](int64_t least, int64_t count) {
    return least + static_cast<int64_t>(random() % count);
  };
  const auto term = [&] {
    const Expr symbol = symbols[number(0, std::ssize(symbols))];
    const int64_t small = number(2, 5);
    const int64_t offset = number(0, 12);
    const std::array terms = {symbol,
                              Expr(offset),
                              FloorDiv(symbol + offset, small),
                              small * FloorDiv(symbol, small),
                              Mod(symbol, small),
                              Min(symbol, offset),
                              Max(symbol - offset, 1)};
    return terms[number(0, std::ssize(terms))];
  };
  const auto relation = [&] {
    const std::array terms = {term(), term(), term()};
    const Expr left = number(0, 8) == 0 ? terms[0] * terms[1] : terms[0] + terms[1];
    return number(0, 3) == 0 ? Equal(left, terms[2] + 2) : AtLeast(terms[2] + 6, left);
  };
  const Expr first = relation();
  return number(0, 3) == 0 ? Or(first, relation()) : first;
}

TEST_CASE("solving and simplifying agree with trying every size") {
  std::mt19937 random(3);
  size_t impossible = 0;
  for (int trial = 0; trial < 300; ++trial) {
    ExprPool pool;
    const std::array both = {pool.Symbol("a"), pool.Symbol("b")};
    const auto symbols = std::span(both).first(1 + trial % 2);
    const Conditions conditions = {RandomCondition(random, symbols),
                                   RandomCondition(random, symbols),
                                   RandomCondition(random, symbols)};
    CAPTURE(ToString(conditions[0]), ToString(conditions[1]), ToString(conditions[2]));
    const auto hold = [](const Conditions& all, const Assignment& sizes) {
      return std::ranges::all_of(all, [&](Expr each) { return ValueAt(each, sizes) == 1; });
    };
    Solver solver;
    const Solution solution = solver.Solve(conditions);
    const Conditions simple = ConditionsOf(SimplifiedFrom(solver, conditions));
    if (solution.found()) CHECK(hold(conditions, solution.sizes));
    impossible += solution.impossible() ? 1 : 0;
    size_t wrong = 0;
    for (int64_t i = 0; i < (symbols.size() == 1 ? 100 : 256); ++i) {
      const Assignment sizes = {{both[0], 1 + (symbols.size() == 1 ? i : i % 16)},
                                {both[1], 1 + i / 16}};
      const bool holds = hold(conditions, sizes);
      wrong += holds != hold(simple, sizes) || (holds && solution.impossible()) ? 1 : 0;
    }
    CHECK(wrong == 0);
  }
  CHECK(impossible > 20);
}

TEST_CASE("a solver that has used up its cases answers again once it is allowed more") {
  ExprPool pool;
  const Conditions conditions = {AtLeast(pool.Symbol("n"), 3)};
  Solver solver;
  for (size_t i = 0; i < kMaxCases; ++i) solver.Solve(conditions);
  CHECK_FALSE(solver.Solve(conditions).found());
  solver.Allow(1);
  CHECK(solver.Solve(conditions).found());
}

}  // namespace
}  // namespace irtrace::ir
