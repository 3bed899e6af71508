// Output that must not be lost when the process ends before its owner does.

#ifndef IRTRACE_TRACE_UNFINISHED_H_
#define IRTRACE_TRACE_UNFINISHED_H_

#include <signal.h>

#include <array>
#include <memory>

namespace irtrace {

inline constexpr std::array<int, 5> kFatalSignals = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};

class Unfinished {
 public:
  // All objects go through one stage before any goes on to the next.
  enum class Stage { kMessages, kFiles, kClose };

  // Has `work` finished at exit() or by FinishAfterCrash, if it is still alive then.
  static void Register(std::weak_ptr<Unfinished> work);

  virtual void Finish(Stage stage) = 0;

  // The last resort, for when the messages cannot be finished. It may not allocate or lock.
  virtual void WriteHeadlines(int /*file_descriptor*/) const {}

 protected:
  ~Unfinished() = default;
};

// Finishes all registered work, the first time that it is called. It is safe in a signal handler:
// the work is done in a copy of the process, which is given a few seconds.
void FinishAfterCrash();

// Calls FinishAfterCrash on those fatal signals that nothing handles, and that would therefore end
// the process in any case.
void FinishOnUnhandledSignals();

}  // namespace irtrace

#endif  // IRTRACE_TRACE_UNFINISHED_H_
