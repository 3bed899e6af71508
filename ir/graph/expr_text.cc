#include "irtrace/ir/graph/expr_text.h"

#include <algorithm>
#include <array>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "irtrace/ir/graph/polynomial.h"
#include "irtrace/trace/text.h"

namespace irtrace::ir {
namespace {

bool DividesBySymbol(Expr expr) {
  if (!expr.symbolic()) return false;
  return (expr.is(ExprKind::kFloorDiv) && expr->operands[1].symbolic()) ||
         std::ranges::any_of(PartsOf(*expr), DividesBySymbol);
}

enum class Binding : uint8_t { kOr, kAnd, kComparison, kSum, kQuotient, kProduct, kAtom };

struct Text {
  std::string text;
  Binding binding = Binding::kAtom;

  std::string Within(Binding context) const {
    return binding < context ? absl::StrCat("(", text, ")") : text;
  }
};

struct Addend {
  Text text;
  int64_t coefficient = 0;
};

class Speller {
 public:
  explicit Speller(SpellSymbol spell) : spell_(spell) {}

  Text Spell(Expr expr) const {
    if (expr.is_number())
      return {absl::StrCat(expr.number()), expr.number() < 0 ? Binding::kSum : Binding::kAtom};
    switch (expr->kind) {
      case ExprKind::kSymbol:
        return {spell_(expr->name)};
      case ExprKind::kSum:
        return Sum(AddendsOf(expr), expr);
      case ExprKind::kProduct:
        return {Joined(expr, " * ", Binding::kProduct), Binding::kProduct};
      case ExprKind::kFloorDiv:
        return Division(expr->operands[0], " // ", expr->operands[1]);
      case ExprKind::kMin:
        return {absl::StrCat("min(", Joined(expr, ", ", Binding::kOr), ")")};
      case ExprKind::kMax:
        return {absl::StrCat("max(", Joined(expr, ", ", Binding::kOr), ")")};
      case ExprKind::kBroadcast:
        return Spell(expr->plain);
      case ExprKind::kAll:
        return {Joined(expr, " and ", Binding::kAnd), Binding::kAnd};
      case ExprKind::kAny:
        return {Joined(expr, " or ", Binding::kComparison), Binding::kOr};
      default:
        return Comparison(*expr);
    }
  }

 private:
  std::string Joined(Expr expr, std::string_view separator, Binding context) const {
    // What may divide by 0 comes after what guards against that.
    std::vector<std::pair<bool, std::string>> operands;
    for (const Expr operand : expr->operands) {
      const bool is_late =
          operand.is_number() || (expr->is_condition() && DividesBySymbol(operand));
      operands.emplace_back(is_late, Spell(operand).Within(context));
    }
    std::ranges::sort(operands);
    return absl::StrJoin(operands, separator,
                         [](std::string* out, const auto& operand) { *out += operand.second; });
  }

  Text Division(Expr a, std::string_view sign, Expr b) const {
    return {absl::StrCat(Spell(a).Within(Binding::kProduct), sign, Spell(b).Within(Binding::kAtom)),
            Binding::kQuotient};
  }

  // Finds k * (a - b * (a // b)) among the terms, takes it out and returns it as k * (a % b).
  std::optional<Addend> TakeRemainder(Expr& sum) const {
    const Polynomial all(sum);
    for (const auto& [monomial, coefficient] : all.terms) {
      for (const Expr quotient : FactorsOf(monomial)) {
        if (!quotient.is(ExprKind::kFloorDiv)) continue;
        const Expr a = quotient->operands[0];
        const Expr b = quotient->operands[1];
        const Polynomial taken(quotient * b);
        const auto* same = std::ranges::find(taken.terms, monomial, &Polynomial::Term::monomial);
        if (same == taken.terms.end() || coefficient % same->coefficient != 0) continue;
        const int64_t times = -coefficient / same->coefficient;
        const Expr rest = sum - (a - quotient * b) * times;
        if (rest.unknown() || (rest.symbolic() && rest->fresh != 0) ||
            Polynomial(rest).terms.size() + 1 >= all.terms.size())
          continue;
        sum = rest;
        return Addend{Division(a, " % ", b), times};
      }
    }
    return std::nullopt;
  }

  // Leaves the constant in `sum`.
  std::vector<Addend> AddendsOf(Expr& sum) const {
    std::vector<Addend> addends;
    while (const std::optional<Addend> remainder = TakeRemainder(sum))
      addends.push_back(*remainder);
    const Polynomial rest(sum);
    for (const auto& [monomial, coefficient] : rest.terms)
      addends.push_back({Spell(monomial), coefficient});
    sum = rest.constant;
    return addends;
  }

  static Text Sum(std::vector<Addend> addends, const Expr& constant) {
    if (constant != 0 || addends.empty())
      addends.push_back(
          {{absl::StrCat(std::abs(constant.number()))}, constant.number() < 0 ? -1 : 1});
    std::ranges::stable_sort(addends, {}, [](const Addend& addend) {
      const std::string_view text = addend.text.text;
      return std::tuple(addend.coefficient < 0, absl::ascii_isdigit(text[0]), text);
    });
    if (addends.size() == 1 && addends[0].coefficient == 1) return addends[0].text;
    std::string text;
    for (const auto& [part, coefficient] : addends) {
      const bool leads_with_minus = text.empty() && coefficient < 0;
      absl::StrAppend(&text, leads_with_minus  ? "-"
                             : text.empty()    ? ""
                             : coefficient < 0 ? " - "
                                               : " + ");
      const bool scaled = std::abs(coefficient) != 1;
      if (scaled) absl::StrAppend(&text, std::abs(coefficient), " * ");
      text += part.Within(scaled || leads_with_minus ? Binding::kProduct : Binding::kQuotient);
    }
    const bool one_product = addends.size() == 1 && addends[0].coefficient > 0;
    return {text, one_product ? Binding::kProduct : Binding::kSum};
  }

  // With the added terms on one side and the subtracted on the other, the fewer first.
  Text Comparison(const ExprNode& node) const {
    Expr constant = node.operands[0];
    std::array<std::vector<Addend>, 2> sides;
    for (const auto& [text, coefficient] : AddendsOf(constant))
      sides[coefficient > 0 ? 0 : 1].push_back({text, std::abs(coefficient)});
    const bool swapped =
        sides[0].empty() || (!sides[1].empty() && sides[1].size() < sides[0].size());
    const std::string_view sign = node.kind == ExprKind::kIsZero      ? " == "
                                  : node.kind == ExprKind::kIsNotZero ? " != "
                                  : swapped                           ? " <= "
                                                                      : " >= ";
    return {
        absl::StrCat(
            Sum(sides[swapped ? 1 : 0], 0).Within(Binding::kSum), sign,
            Sum(sides[swapped ? 0 : 1], swapped ? constant : 0 - constant).Within(Binding::kSum)),
        Binding::kComparison};
  }

  SpellSymbol spell_;
};

constexpr std::array kPythonWords = std::to_array<std::string_view>(
    {"False",   "None",  "True",     "and",      "as",   "assert", "async", "await",
     "break",   "class", "continue", "def",      "del",  "elif",   "else",  "except",
     "finally", "for",   "from",     "global",   "if",   "import", "in",    "is",
     "lambda",  "max",   "min",      "nonlocal", "not",  "or",     "pass",  "raise",
     "return",  "try",   "while",    "with",     "yield"});

}  // namespace

std::string ToString(Expr expr, SpellSymbol spell) {
  if (expr.unknown() || (expr.symbolic() && expr->fresh != 0)) return "?";
  return Speller(spell).Spell(expr).text;
}

std::string PythonName(std::string_view name) {
  std::string plain(name.empty() || absl::ascii_isdigit(name[0]) ? "_" : "");
  const bool is_text = Printable(name) == name;
  for (const char c : name)
    plain += absl::ascii_isalnum(c) || (!absl::ascii_isascii(c) && is_text) ? c : '_';
  return std::ranges::count(kPythonWords, plain) > 0 ? plain + "_" : plain;
}

}  // namespace irtrace::ir
