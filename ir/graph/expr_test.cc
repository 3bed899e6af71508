#include "irtrace/ir/graph/expr.h"

#include <array>
#include <random>
#include <string>

#include "catch2/catch_test_macros.hpp"
#include "irtrace/ir/graph/expr_text.h"
#include "irtrace/ir/graph/substitution.h"

namespace irtrace::ir {
namespace {

std::string Canonical(std::string_view text) {
  ExprPool pool;
  return ToString(ParseExpr(text, pool));
}

TEST_CASE("equal sizes are one expression") {
  CHECK(Canonical("seq + past") == "past + seq");
  CHECK(Canonical("(h - 2) // 2 + 1") == "h // 2");
  CHECK(Canonical("h // 2 // 4") == "h // 8");
  CHECK(Canonical("(6 * h + 3) // 4") == "(3 * h + 1) // 2");
  CHECK(Canonical("h + (7 - h % 7) % 7") == "7 * ((h + 6) // 7)");
  CHECK(Canonical("(h + h % 2) // 2") == "(h + 1) // 2");
  CHECK(Canonical("(h // 4 + 1 + (h // 4 + 1) % 2) // 2") == "h // 8 + 1");
  CHECK(Canonical("(a + 1) * (b + 1) * 6 // (2 * a + 2)") == "3 * b + 3");
  CHECK(Canonical("max(a + 1, b + 1, 1) - 1") == "max(a, b)");
  CHECK(Canonical("min(h % 8, 8)") == "h % 8");
  CHECK(Canonical("max(min(p + s, 30) - min(p, 30), 0) + min(p, 30)") == "min(p + s, 30)");
}

TEST_CASE("comparisons are as simple as the symbols' ranges allow") {
  CHECK(Canonical("(h - 3) // 2 >= 1") == "h >= 5");
  CHECK(Canonical("768 * n == 780 * n") == "0");
  CHECK(Canonical("4 * b * h == 64 * b") == "h == 16");
  CHECK(Canonical("2 * (h // 2) == h") == "h % 2 == 0");
  CHECK(Canonical("past + seq <= 30") == "past + seq <= 30");
  CHECK(Canonical("past + seq - total == 0") == "total == past + seq");
  CHECK(Canonical("a + b >= 2") == "1");
}

TEST_CASE("a divisor is tested before it is used") {
  ExprPool pool;
  const Expr half = FloorDiv(pool.Symbol("n"), 2);
  CHECK(ToString(And(Equal(Mod(pool.Symbol("m"), half), 0), Not(Equal(half, 0))))
            .ends_with("and m % (n // 2) == 0"));
}

TEST_CASE("what exporters write is parsed, and any other name is a symbol") {
  ExprPool pool;
  const auto dim = [&](std::string_view name) { return ToString(ExprOfDimName(name, pool)); };
  CHECK(dim("past_sequence_length + 1") == "past_sequence_length + 1");
  CHECK(dim("floor(height/2 - 1/2) + 1") == "(height + 1) // 2");
  CHECK(dim("Max(1, ceiling(s0/4))*s1**2") == "((s0 + 3) // 4) * s1 * s1");
  for (const std::string_view name :
       {"batch-size", "num boxes", "h/8", "a +", "f(x)", "p2o.Dim.0", "n * 0"})
    CHECK(ExprOfDimName(name, pool)->name == name);
  CHECK(ToString(pool.Symbol("batch size") + 1, PythonName) == "batch_size + 1");
  CHECK(ParseExpr(std::string(10'000, '(') + "a", pool).unknown());
}

TEST_CASE("an expression past the limit is a fresh symbol, and a number past it is unknown") {
  ExprPool pool;
  Expr size = pool.Symbol("n");
  for (int i = 0; i < 40; ++i) size = size * (pool.Symbol(std::to_string(i)) + 1);
  CHECK(size->weight <= kMaxExprWeight);
  CHECK(ToString(size) == "?");
  CHECK(pool.size() < 10'000);
  CHECK((Expr(INT64_MAX) + 1).unknown());
  CHECK(FloorDiv(pool.Symbol("n"), 0).unknown());
  // Its canonical form would add the divisor to the numerator.
  CHECK(FloorDiv(pool.Symbol("n") - 3, int64_t{1} << 58).unknown());
}

TEST_CASE("an assumption simplifies until it is dropped") {
  ExprPool pool;
  const Expr n = pool.Symbol("n");
  pool.Assume(AtLeast(512, n));
  CHECK(Min(n, 512) == n);
  pool.DropAssumptions();
  CHECK(Min(n, 512) != n);
}

// The same operations on symbols and on numbers.
struct Twin {
  Expr open;
  Expr given;
};

Twin RandomTwin(std::mt19937& random, std::span<const Twin> leaves, int depth) {
  const auto number = [&](int64_t least, int64_t count) {
    return least + static_cast<int64_t>(random() % count);
  };
  if (depth == 0 || number(0, 6) == 0) {
    const int64_t constant = number(-4, 14);
    return number(0, 3) == 0 ? Twin{constant, constant} : leaves[number(0, std::ssize(leaves))];
  }
  const Twin a = RandomTwin(random, leaves, depth - 1);
  const Twin b = RandomTwin(random, leaves, depth - 1);
  const int64_t small = number(2, 7);
  const int64_t which = number(0, 14);
  const auto apply = [&](Expr x, Expr y) {
    const std::array results = {x + y,
                                x - y,
                                x * small,
                                x * y,
                                FloorDiv(x, small),
                                Mod(x, small),
                                TruncDiv(x, small),
                                FloorDiv(x, Max(y, 1)),
                                Mod(x, Max(y, 1)),
                                Min(x, y),
                                Max(x, y),
                                Equal(x, y),
                                AtLeast(x, y),
                                Or(Not(Equal(x, small)), AtLeast(small, y))};
    return results[which];
  };
  return {apply(a.open, b.open), apply(a.given, b.given)};
}

TEST_CASE("simplifying, bounding and spelling keep the value") {
  std::mt19937 random(5);
  size_t compared = 0;
  for (int trial = 0; trial < 1500; ++trial) {
    ExprPool pool;
    Substitution sizes;
    std::array<Twin, 2> leaves = {Twin{pool.Symbol("a")}, Twin{pool.Symbol("b")}};
    for (Twin& leaf : leaves)
      sizes.Bind(leaf.open, leaf.given = 1 + static_cast<int64_t>(random() % 20));
    const auto [open, given] = RandomTwin(random, leaves, 3);
    const std::string text = ToString(open);
    if (text == "?") continue;
    CAPTURE(text, leaves[0].given.number(), leaves[1].given.number());
    CHECK(sizes(open).number() == given.number());
    CHECK(RangeOf(open).Holds(static_cast<double>(given.number())));
    CHECK(sizes(ParseExpr(text, pool)) == given);
    ++compared;
  }
  CHECK(compared > 1400);
}

}  // namespace
}  // namespace irtrace::ir
