// What diag/ hangs on the two slots of a thread's trace state.

#ifndef IRTRACE_DIAG_INTERNAL_THREAD_SLOTS_H_
#define IRTRACE_DIAG_INTERNAL_THREAD_SLOTS_H_

#include <atomic>
#include <exception>
#include <memory>

#include "absl/status/status.h"
#include "irtrace/diag/report.h"

namespace irtrace {

class DiagnosticContext;

namespace internal {

// The inherited slot. Workers share their parent's.
struct Routing {
  DiagnosticContext* context = nullptr;
  // Set within a trial, and counts its errors.
  std::shared_ptr<std::atomic<size_t>> trial_errors;
};

// Never null.
const Routing& CurrentRouting();

// Whether a diagnostic of this level is dropped because a trial is open, which then counts it.
bool DiscardInTrial(Level level);

// What Fail returns for a diagnostic that a trial dropped.
absl::Status TrialStatus(const Report& report, const absl::Status& cause);

// Tells the innermost in-flight diagnostic that a failure under it has been reported.
void NoteReportedFailure(const absl::Status& status, const std::exception_ptr& exception);

// The background of the oldest Engine, which takes the diagnostics of threads that have no context.
DiagnosticContext* FallbackContext();

}  // namespace internal
}  // namespace irtrace

#endif  // IRTRACE_DIAG_INTERNAL_THREAD_SLOTS_H_
