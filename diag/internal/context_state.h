// The inside of a DiagnosticContext. Scopes and diagnostics share it, so that they may outlive the
// context.

#ifndef IRTRACE_DIAG_INTERNAL_CONTEXT_STATE_H_
#define IRTRACE_DIAG_INTERNAL_CONTEXT_STATE_H_

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "irtrace/diag/context.h"
#include "irtrace/diag/internal/delivery.h"
#include "irtrace/diag/internal/rule_levels.h"

namespace irtrace::internal {

struct ContextState {
  ContextState(DiagnosticContext& context, ContextOptions given);

  std::optional<Level> LevelOf(const Rule& rule, Level given) const;
  SnapshotOptions SnapshotOptionsForError() const;
  std::shared_ptr<const Report> Find(const absl::Status& status) const;

  // One copy of a rule serves all its reports.
  std::shared_ptr<const Rule> Own(const Rule& rule);

  // Null once the context has ended.
  std::atomic<DiagnosticContext*> owner;
  const ContextOptions options;
  const bool echoes_log;
  RuleLevels levels;
  const std::shared_ptr<Delivery> delivery;

 private:
  // Under a ShortLock.
  absl::flat_hash_map<std::string, std::shared_ptr<const Rule>> rules_;
};

// The payload of a status that holds its report's id.
inline constexpr const char* kReportPayload = "irtrace/report";

}  // namespace irtrace::internal

#endif  // IRTRACE_DIAG_INTERNAL_CONTEXT_STATE_H_
