// Lets a test crash, overflow its stack, change its environment or write files without harm to
// the tests beside it.

#ifndef IRTRACE_TRACE_TESTING_ISOLATION_H_
#define IRTRACE_TRACE_TESTING_ISOLATION_H_

#include <sys/types.h>

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

namespace irtrace::testing {

struct Outcome {
  // What the child wrote to stdout and stderr.
  std::string output;
  // The signal that ended it, or 0.
  int signal = 0;
  int exit_code = 0;
};

// Runs `body` in a forked process whose fatal signals have their default actions.
class ChildProcess {
 public:
  explicit ChildProcess(const std::function<void()>& body);

  // Call this once.
  Outcome Wait() const;

 private:
  pid_t id_;
  int output_;
};

inline Outcome RunInChild(const std::function<void()>& body) { return ChildProcess(body).Wait(); }

// Runs `body` on a thread with a stack of 256 KB, and waits for it.
void RunOnSmallStack(std::function<void()> body);

// Sets an environment variable for a scope, or unsets it for null.
class ScopedVariable {
 public:
  [[nodiscard]] ScopedVariable(const char* name, const char* value);
  ~ScopedVariable();
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;

 private:
  const char* name_;
  std::optional<std::string> outer_;
};

// A new, empty folder under $TEST_TMPDIR.
std::filesystem::path NewFolder();

// Empty if the file cannot be read.
std::string TextOfFile(const std::filesystem::path& path);

}  // namespace irtrace::testing

#endif  // IRTRACE_TRACE_TESTING_ISOLATION_H_
