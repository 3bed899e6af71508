#include "irtrace/diag/internal/rule_levels.h"

#include <string>
#include <utility>

#include "irtrace/trace/process.h"
#include "irtrace/trace/strings.h"
#include "re2/re2.h"

namespace irtrace::internal {

struct RuleLevels::Override {
  std::shared_ptr<const RE2> pattern;
  std::optional<Level> level;
};

absl::Status RuleLevels::Add(std::string_view pattern, std::optional<Level> level) {
  auto compiled = std::make_shared<RE2>(std::string(pattern), RE2::Quiet);
  if (!compiled->ok()) {
    return absl::InvalidArgumentError(
        Cat("'", pattern, "' is not a valid pattern: ", compiled->error()));
  }
  std::vector<Override> all = {{std::move(compiled), level}};
  const ShortLock lock(this);
  if (overrides_ != nullptr) all.insert(all.end(), overrides_->begin(), overrides_->end());
  overrides_ = std::make_shared<std::vector<Override>>(std::move(all));
  return absl::OkStatus();
}

std::optional<Level> RuleLevels::Of(const Rule& rule, Level given) const {
  const auto overrides = [this] {
    const ShortLock lock(this);
    return overrides_;
  }();
  if (overrides == nullptr) return given;
  const std::string id(rule.id);
  const std::string name(rule.name);
  for (const auto& [pattern, level] : *overrides) {
    if (!RE2::FullMatch(id, *pattern) && !RE2::FullMatch(name, *pattern)) continue;
    // The record of a call that went well must not become a failure.
    const bool lowered = given == Level::kNone && rule.level != Level::kNone;
    return lowered && level ? given : level;
  }
  return given;
}

}  // namespace irtrace::internal
