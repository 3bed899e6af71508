// Prints the eval stacks when the process dies, after any diagnostics that were still waiting.
//
//   int main() {
//     irtrace::InstallFatalLogHook();
//     irtrace::InstallFatalSignalHook();
//     irtrace::AlternateStack alternate;  // on each thread whose stack may overflow

#ifndef IRTRACE_TRACE_CRASH_HOOKS_H_
#define IRTRACE_TRACE_CRASH_HOOKS_H_

#include <signal.h>

#include <cstddef>
#include <vector>

namespace irtrace {

// After LOG(FATAL) or a failed CHECK, writes the failing thread's stacks to stderr, with the host's
// descriptions. Calling it again does nothing, and so does calling it with an Abseil that has no
// log.
void InstallFatalLogHook();

// On SIGSEGV, SIGBUS, SIGILL, SIGFPE and SIGABRT, calls WriteEvalFrames for stderr and then lets
// the handler that was installed before take over. Calling it again does nothing.
void InstallFatalSignalHook();

// Writes the label and location of each of this thread's frames, for a host's own signal handler.
// It does not allocate, lock or call the host.
void WriteEvalFrames(int file_descriptor);

// Passes on the diagnostics that still wait, and completes their dumps and SARIF logs. For a host's
// own signal handler, in a process that is about to end.
void WriteWaitingReports();

// Gives this thread a stack for signal handlers, so that an overflow of its own can be reported.
class AlternateStack {
 public:
  [[nodiscard]] AlternateStack();
  ~AlternateStack();
  AlternateStack(const AlternateStack&) = delete;
  AlternateStack& operator=(const AlternateStack&) = delete;

 private:
  std::vector<std::byte> memory_;
  stack_t outer_{};
};

namespace internal {
void OnFatalLog();
}  // namespace internal

}  // namespace irtrace

#endif  // IRTRACE_TRACE_CRASH_HOOKS_H_
