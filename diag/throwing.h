// diag/ for hosts that throw.
//
//   try {
//     WithFrame(NodeFrame("infer", node.debug_info), [&] { ForeignInference(node); });
//   } catch (...) {
//     FailAndThrow(BlameCurrentException(Diagnostic(kInferenceFailed)));
//   }
//
// That reports the exception and rethrows it. It is reported once, however many such handlers it
// passes, on whatever threads.

#ifndef IRTRACE_DIAG_THROWING_H_
#define IRTRACE_DIAG_THROWING_H_

#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "irtrace/diag/diagnostic.h"
#include "irtrace/diag/scopes.h"
#include "irtrace/trace/with_frame.h"

#if __cpp_exceptions

namespace irtrace {

// Carries a failure that has been reported. what() is the whole message.
class DiagnosticError : public std::runtime_error {
 public:
  explicit DiagnosticError(absl::Status status)
      : std::runtime_error(std::string(status.message())), status_(std::move(status)) {}

  // DiagnosticContext::Find gives its report.
  const absl::Status& status() const { return status_; }

 private:
  absl::Status status_;
};

// Within a catch block: records the exception as the cause, with its type, message and nested
// causes, and with the eval stacks as at the throw if it passed a WithFrame.
Diagnostic& BlameCurrentException(Diagnostic& diagnostic);
inline Diagnostic BlameCurrentException(Diagnostic&& diagnostic) {
  return std::move(BlameCurrentException(diagnostic));
}

// Calls Fail. If that fails, rethrows the diagnostic's cause, or else throws a DiagnosticError.
void FailOrThrow(Diagnostic& diagnostic);
inline void FailOrThrow(Diagnostic&& diagnostic) { FailOrThrow(diagnostic); }

// The same as an error, so that it never returns.
[[noreturn]] void FailAndThrow(Diagnostic& diagnostic);
[[noreturn]] inline void FailAndThrow(Diagnostic&& diagnostic) { FailAndThrow(diagnostic); }

namespace internal {

void ReportCurrentException(InFlight& in_flight, Diagnostic& diagnostic);

template <typename T>
absl::Status StatusOf(const T& /*value*/) {
  return absl::OkStatus();
}

}  // namespace internal

// Runs `call` with `diagnostic` in flight. An exception that has not been reported yet becomes an
// error with that cause, and goes on its way. So does a failed Status or StatusOr.
template <typename Call>
auto CatchUnder(Diagnostic diagnostic, Call&& call) {
  InFlight in_flight(diagnostic);
  try {
    if constexpr (std::is_void_v<std::invoke_result_t<Call>>) {
      std::forward<Call>(call)();
      in_flight.Finish(absl::OkStatus()).IgnoreError();
    } else {
      auto result = std::forward<Call>(call)();
      in_flight.Finish(internal::StatusOf(result)).IgnoreError();
      return result;
    }
  } catch (...) {
    internal::ReportCurrentException(in_flight, diagnostic);
    throw;
  }
}

}  // namespace irtrace

#endif  // __cpp_exceptions
#endif  // IRTRACE_DIAG_THROWING_H_
