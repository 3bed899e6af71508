// Scopes that decide where this thread's diagnostics go. Workers that adopt the thread's context
// inherit a DiagnosticScope and a TrialScope. In-flight diagnostics stay with their thread. Scopes
// and contexts may end in any order.

#ifndef IRTRACE_DIAG_SCOPES_H_
#define IRTRACE_DIAG_SCOPES_H_

#include <atomic>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "irtrace/diag/diagnostic.h"
#include "irtrace/trace/attachment.h"

namespace irtrace {

// Makes a context current.
class DiagnosticScope {
 public:
  [[nodiscard]] explicit DiagnosticScope(DiagnosticContext& context);
  ~DiagnosticScope();
  DiagnosticScope(const DiagnosticScope&) = delete;
  DiagnosticScope& operator=(const DiagnosticScope&) = delete;

 private:
  const bool is_outermost_;
  const Attachment attachment_;
};

// For speculative work, such as trying one overload of several. Diagnostics within it are dropped
// without a snapshot, and Fail gives a status of one line.
class TrialScope {
 public:
  [[nodiscard]] TrialScope();
  ~TrialScope();
  TrialScope(const TrialScope&) = delete;
  TrialScope& operator=(const TrialScope&) = delete;

  bool failed() const { return errors_->load() > 0; }

  // Whether a trial is open, so that a host can skip explaining a failure that will be dropped.
  static bool Open();

 private:
  std::shared_ptr<std::atomic<size_t>> errors_;
  const Attachment attachment_;
};

// Lets code further down add to a diagnostic that is still being put together. A host with separate
// enter and leave callbacks keeps the scope on the heap.
class InFlight {
 public:
  [[nodiscard]] explicit InFlight(Diagnostic& diagnostic);
  ~InFlight();
  InFlight(const InFlight&) = delete;
  InFlight& operator=(const InFlight&) = delete;

  // Fails with NOT_FOUND, saying what is in flight instead.
  static absl::StatusOr<Diagnostic*> Innermost();
  static absl::StatusOr<Diagnostic*> Innermost(const Rule& rule);

  // Ends a call that ran under the diagnostic, and returns `outcome`. A failure becomes an error
  // with that cause, unless it has been reported already. After a success the diagnostic is emitted
  // at level none if something was logged to it, and is otherwise dropped.
  absl::Status Finish(absl::Status outcome);

  // Whether a failure has been reported already, under this diagnostic or in the context.
  bool WasReported(const absl::Status& status) const;
  void NoteReported(const absl::Status& status) { reported_status_ = status; }

 private:
  Diagnostic& diagnostic_;
  absl::Status reported_status_;
  const Attachment attachment_;
};

namespace internal {

inline absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

}  // namespace internal

// Runs `call`, which returns a Status or StatusOr, with `diagnostic` in flight, and returns what it
// returned. See InFlight::Finish. For a call that throws, see throwing.h.
template <typename Call>
auto RunUnder(Diagnostic diagnostic, Call&& call) {
  InFlight in_flight(diagnostic);
  auto result = std::forward<Call>(call)();
  in_flight.Finish(internal::StatusOf(result)).IgnoreError();
  return result;
}

}  // namespace irtrace

#endif  // IRTRACE_DIAG_SCOPES_H_
