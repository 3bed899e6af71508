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

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace irtrace {

enum class Level : uint8_t { kNone, kNote, kWarning, kError };

// "none", "note", "warning" or "error".
std::string_view LevelName(Level level);

struct Rule {
  std::string_view id;
  std::string_view name;
  Level level = Level::kError;
  std::string_view message;
  // One sentence, a paragraph, and what to do about it.
  std::string_view summary;
  std::string_view description;
  std::string_view help;
  // An input that breaks the rule, and the same input put right.
  std::string_view example;
  std::string_view fixed_example;

  friend bool operator==(const Rule&, const Rule&) = default;
};

// Calls on_text(text) and on_argument(index) for the pieces of a message template, and returns the
// number of distinct placeholders, or -1 if a brace is unmatched.
template <typename OnText, typename OnArgument>
constexpr int ScanTemplate(std::string_view message, OnText on_text, OnArgument on_argument) {
  std::vector<std::string_view> names;
  for (size_t brace = 0; (brace = message.find_first_of("{}")) != std::string_view::npos;) {
    const bool doubled = brace + 1 < message.size() && message[brace + 1] == message[brace];
    on_text(message.substr(0, doubled ? brace + 1 : brace));
    const size_t end = doubled ? brace + 1 : message.find_first_of("{}", brace + 1);
    if (!doubled) {
      if (message[brace] != '{' || end == std::string_view::npos || message[end] != '}') return -1;
      const std::string_view name = message.substr(brace + 1, end - brace - 1);
      const auto index = static_cast<size_t>(
          name.empty() ? names.size() : std::ranges::find(names, name) - names.begin());
      if (index == names.size()) names.push_back(name);
      on_argument(index);
    }
    message.remove_prefix(end + 1);
  }
  on_text(message);
  return static_cast<int>(names.size());
}

constexpr int CountPlaceholders(std::string_view message) {
  return ScanTemplate(message, [](std::string_view) {}, [](size_t) {});
}

namespace internal {
// Not constexpr, so that its name is the compiler's error message.
void TheMessageHasAnotherNumberOfPlaceholders();
}  // namespace internal

// A rule whose message is checked, when it is compiled, to take `kArguments` arguments.
template <size_t kArguments>
struct StaticRule : Rule {
  consteval explicit StaticRule(const Rule& rule) : Rule(rule) {
    if (CountPlaceholders(message) != static_cast<int>(kArguments)) {
      internal::TheMessageHasAnotherNumberOfPlaceholders();
    }
  }
};

// Fails, naming the rule, if the number of arguments is not that of the placeholders.
absl::StatusOr<std::string> FormatMessage(const Rule& rule,
                                          std::span<const std::string_view> arguments);

// A copy of `rule` that owns its text.
std::shared_ptr<const Rule> CopyRule(const Rule& rule);

class RuleSet {
 public:
  // Rules that outlive the set.
  RuleSet(std::initializer_list<const Rule*> rules = {}) : rules_(rules) {}

  // Copies a list made at run time. Fails on a missing or repeated id, a repeated name, or a
  // malformed message.
  static absl::StatusOr<RuleSet> FromList(std::span<const Rule> rules);

  void Add(const RuleSet& other);

  // By id or name, in either case. Null if there is none.
  const Rule* Find(std::string_view id_or_name) const;

  std::span<const Rule* const> rules() const { return rules_; }

 private:
  std::vector<const Rule*> rules_;
  std::vector<std::shared_ptr<const Rule>> owned_;
};

}  // namespace irtrace

#endif  // IRTRACE_DIAG_RULE_H_
