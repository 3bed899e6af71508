// Where this thread's diagnostics go.

#ifndef IRTRACE_DIAG_INTERNAL_ROUTING_H_
#define IRTRACE_DIAG_INTERNAL_ROUTING_H_

#include <atomic>
#include <memory>

#include "absl/status/status.h"

namespace irtrace::internal {

struct ContextState;

// What the innermost scope has attached to the thread. Workers share their parent's.
struct Routing {
  std::shared_ptr<ContextState> context{};
  // Set within a trial, and counts its errors.
  std::shared_ptr<std::atomic<size_t>> trial_errors{};
};

// The innermost scope's context if that is alive, else the oldest Engine's background, else null.
std::shared_ptr<ContextState> CurrentContext();
std::shared_ptr<ContextState> BackgroundContext();

// Whether a diagnostic is dropped because a trial is open, which then counts a failure.
bool DiscardInTrial(bool is_failure);

// Tells the innermost in-flight diagnostic that a failure under it has been reported.
void NoteReportedFailure(const absl::Status& status);

}  // namespace irtrace::internal

#endif  // IRTRACE_DIAG_INTERNAL_ROUTING_H_
