// A rule is one kind of thing that a tool can report.
//
//   inline constexpr StaticRule<2> kRankMismatch({
//       .id = "MYC001",
//       .name = "rank-mismatch",
//       .message = "expected rank {wanted}, but got rank {got}",
//       .summary = "An operand has the wrong rank.",
//   });
//
// Arguments fill the placeholders in the order in which they first appear, and "{{" is a brace.

#ifndef IRTRACE_DIAG_RULE_H_
#define IRTRACE_DIAG_RULE_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "irtrace/trace/equality.h"

namespace irtrace {

enum class Level : uint8_t { kNone, kNote, kWarning, kError };

// "none", "note", "warning" or "error".
std::string_view LevelName(Level level);

struct Rule {
  std::string_view id{};
  std::string_view name{};
  Level level = Level::kError;
  std::string_view message{};
  // One sentence, a paragraph, and what to do about it.
  std::string_view summary{};
  std::string_view description{};
  std::string_view help{};
  // An input that breaks the rule, and the same input put right.
  std::string_view example{};
  std::string_view fixed_example{};

  IRTRACE_EQUALITY(Rule);
};

namespace internal {

// The start of a message template: plain text, and then a placeholder if there is one.
struct TemplatePiece {
  std::string_view text{};
  std::string_view name{};
  bool is_placeholder = false;
  bool malformed = false;
};

constexpr TemplatePiece TakePiece(std::string_view& rest) {
  const std::string_view all = rest;
  const size_t brace = all.find_first_of("{}");
  rest = {};
  if (brace == std::string_view::npos) return {all};
  if (brace + 1 < all.size() && all[brace + 1] == all[brace]) {
    rest = all.substr(brace + 2);
    return {all.substr(0, brace + 1)};
  }
  const size_t end = all.find_first_of("{}", brace + 1);
  if (all[brace] != '{' || end == std::string_view::npos || all[end] != '}') {
    return {{}, {}, false, true};
  }
  rest = all.substr(end + 1);
  return {all.substr(0, brace), all.substr(brace + 1, end - brace - 1), true};
}

// Whether a placeholder of this name stands in `earlier`. Each "{}" is a new one.
constexpr bool Repeats(std::string_view name, std::string_view earlier) {
  while (!name.empty() && !earlier.empty()) {
    if (TakePiece(earlier).name == name) return true;
  }
  return false;
}

// Not constexpr, so that its name is the compiler's error message.
void TheMessageHasAnotherNumberOfPlaceholders();

}  // namespace internal

// The number of distinct placeholders, or -1 if a brace is unmatched.
constexpr int CountPlaceholders(std::string_view message) {
  int count = 0;
  for (std::string_view rest = message; !rest.empty();) {
    const std::string_view earlier = message.substr(0, message.size() - rest.size());
    const internal::TemplatePiece piece = internal::TakePiece(rest);
    if (piece.malformed) return -1;
    if (piece.is_placeholder && !internal::Repeats(piece.name, earlier)) ++count;
  }
  return count;
}

// A rule whose message is checked, when it is compiled, to take `kArguments` arguments. Declare it
// constexpr.
template <size_t kArguments>
struct StaticRule : Rule {
#if __cplusplus >= 202002L
  consteval
#else
  constexpr
#endif
      explicit StaticRule(const Rule& rule)
      : Rule(rule) {
    if (CountPlaceholders(message) != static_cast<int>(kArguments)) {
      internal::TheMessageHasAnotherNumberOfPlaceholders();
    }
  }
};

// Fails, naming the rule, if the number of arguments is not that of the placeholders.
absl::StatusOr<std::string> FormatMessage(const Rule& rule,
                                          absl::Span<const std::string_view> arguments);

// A copy of `rule` that owns its text.
std::shared_ptr<const Rule> CopyRule(const Rule& rule);

class RuleSet {
 public:
  // Rules that outlive the set.
  RuleSet(std::initializer_list<const Rule*> rules = {}) : rules_(rules) {}

  // Copies a list made at run time. Fails on a missing or repeated id, a repeated name, or a
  // malformed message.
  static absl::StatusOr<RuleSet> FromList(absl::Span<const Rule> rules);

  void Add(const RuleSet& other);

  // By id or name, in either case. Null if there is none.
  const Rule* Find(std::string_view id_or_name) const;

  absl::Span<const Rule* const> rules() const { return rules_; }

 private:
  std::vector<const Rule*> rules_;
  std::vector<std::shared_ptr<const Rule>> owned_;
};

}  // namespace irtrace

#endif  // IRTRACE_DIAG_RULE_H_
