#include "irtrace/diag/rule.h"

#include <algorithm>
#include <array>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/text.h"

namespace irtrace {
namespace {

constexpr std::array kTextFields = {&Rule::id,      &Rule::name,         &Rule::message,
                                    &Rule::summary, &Rule::description,  &Rule::help,
                                    &Rule::example, &Rule::fixed_example};

absl::Status BadRule(const Rule& rule, std::string_view what) {
  return absl::InvalidArgumentError(Cat("rule ", rule.id, " (", rule.name, ") ", what));
}

}  // namespace

bool Rule::operator==(const Rule&) const = default;

std::string_view LevelName(Level level) {
  constexpr std::array<std::string_view, 4> kNames = {"none", "note", "warning", "error"};
  return kNames[static_cast<size_t>(level)];
}

absl::StatusOr<std::string> FormatMessage(const Rule& rule,
                                          absl::Span<const std::string_view> arguments) {
  std::string message;
  std::vector<std::string_view> names;
  for (std::string_view rest = rule.message; !rest.empty();) {
    const internal::TemplatePiece piece = internal::TakePiece(rest);
    if (piece.malformed) return BadRule(rule, "has an unmatched brace in its message");
    message += piece.text;
    if (!piece.is_placeholder) continue;
    const size_t index =
        piece.name.empty() ? names.size() : std::ranges::find(names, piece.name) - names.begin();
    if (index == names.size()) names.push_back(piece.name);
    if (index < arguments.size()) message += arguments[index];
  }
  const size_t wanted = names.size();
  if (wanted != arguments.size()) {
    return BadRule(
        rule, Cat("takes ", Counted(wanted, "argument"), ", but was given ", arguments.size()));
  }
  return message;
}

std::shared_ptr<const Rule> CopyRule(const Rule& rule) {
  struct Owned {
    Rule rule;
    std::array<std::string, kTextFields.size()> texts;
  };
  auto owned = std::make_shared<Owned>(Owned{rule});
  for (size_t i = 0; i < kTextFields.size(); ++i) {
    owned->rule.*kTextFields[i] = owned->texts[i] = rule.*kTextFields[i];
  }
  return {owned, &owned->rule};
}

absl::StatusOr<RuleSet> RuleSet::FromList(absl::Span<const Rule> rules) {
  RuleSet set;
  for (const Rule& rule : rules) {
    if (rule.id.empty()) {
      return absl::InvalidArgumentError(Cat("rule ", rule.name, " has no id"));
    }
    if (set.Find(rule.id) != nullptr || set.Find(rule.name) != nullptr) {
      return BadRule(rule, "has the id or name of an earlier rule");
    }
    if (CountPlaceholders(rule.message) < 0) return FormatMessage(rule, {}).status();
    set.rules_.push_back(set.owned_.emplace_back(CopyRule(rule)).get());
  }
  return set;
}

void RuleSet::Add(const RuleSet& other) {
  rules_.insert(rules_.end(), other.rules_.begin(), other.rules_.end());
  owned_.insert(owned_.end(), other.owned_.begin(), other.owned_.end());
}

const Rule* RuleSet::Find(std::string_view id_or_name) const {
  const auto found = std::ranges::find_if(rules_, [&](const Rule* rule) {
    return absl::EqualsIgnoreCase(AbslView(rule->id), AbslView(id_or_name)) ||
           absl::EqualsIgnoreCase(AbslView(rule->name), AbslView(id_or_name));
  });
  return found == rules_.end() || id_or_name.empty() ? nullptr : *found;
}

}  // namespace irtrace
