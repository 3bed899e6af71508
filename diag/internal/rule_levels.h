// The levels that a context gives to rules.

#ifndef IRTRACE_DIAG_INTERNAL_RULE_LEVELS_H_
#define IRTRACE_DIAG_INTERNAL_RULE_LEVELS_H_

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "irtrace/diag/rule.h"

namespace irtrace::internal {

// Thread-safe.
class RuleLevels {
 public:
  // No level means that the rules are suppressed.
  absl::Status Add(std::string_view pattern, std::optional<Level> level);

  std::optional<Level> Of(const Rule& rule, Level given) const;

 private:
  struct Override;

  // The latest first. The pointer is under a ShortLock, and the list never changes.
  std::shared_ptr<const std::vector<Override>> overrides_;
};

}  // namespace irtrace::internal

#endif  // IRTRACE_DIAG_INTERNAL_RULE_LEVELS_H_
