#include "irtrace/trace/testing/isolation.h"

#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <sstream>

namespace irtrace::testing {
namespace {

constexpr size_t kSmallStackBytes = size_t{256} << 10;

void Require(bool succeeded, const char* call) {
  if (succeeded) return;
  std::perror(call);
  std::abort();
}

void SetVariable(const char* name, const char* value) {
  value != nullptr ? setenv(name, value, 1) : unsetenv(name);
}

}  // namespace

ChildProcess::ChildProcess(const std::function<void()>& body) {
  std::array<int, 2> ends{};
  Require(pipe(ends.data()) == 0, "pipe");
  std::fflush(nullptr);
  id_ = fork();
  Require(id_ >= 0, "fork");
  if (id_ == 0) {
    dup2(ends[1], STDOUT_FILENO);
    dup2(ends[1], STDERR_FILENO);
    // The test framework may have given these buffers that exit() destroys before it flushes them.
    for (std::ostream* stream : {&std::cout, &std::cerr, &std::clog}) stream->rdbuf(nullptr);
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    for (const int fatal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGXFSZ}) {
      std::signal(fatal, SIG_DFL);
    }
    body();
    std::fflush(nullptr);
    _exit(0);
  }
  close(ends[1]);
  output_ = ends[0];
}

Outcome ChildProcess::Wait() const {
  Outcome outcome;
  std::array<char, 4096> block{};
  for (ssize_t count = 0; (count = read(output_, block.data(), block.size())) > 0;) {
    outcome.output.append(block.data(), count);
  }
  close(output_);
  // The emulator's own last word on a fatal signal.
  if (const size_t at = outcome.output.rfind("qemu: uncaught target signal");
      at != std::string::npos) {
    outcome.output.resize(at);
  }
  int status = 0;
  Require(waitpid(id_, &status, 0) == id_, "waitpid");
  outcome.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  outcome.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
  return outcome;
}

void RunOnSmallStack(std::function<void()> body) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  Require(pthread_attr_setstacksize(&attributes, kSmallStackBytes) == 0, "setstacksize");
  const auto start = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  pthread_t thread{};
  Require(pthread_create(&thread, &attributes, start, &body) == 0, "pthread_create");
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

ScopedVariable::ScopedVariable(const char* name, const char* value) : name_(name) {
  if (const char* outer = std::getenv(name)) outer_ = outer;
  SetVariable(name, value);
}

ScopedVariable::~ScopedVariable() { SetVariable(name_, outer_ ? outer_->c_str() : nullptr); }

std::filesystem::path NewFolder() {
  const char* scratch = std::getenv("TEST_TMPDIR");
  std::string folder = (scratch != nullptr ? scratch : std::filesystem::temp_directory_path()) /
                       "irtrace-test-XXXXXX";
  Require(mkdtemp(folder.data()) != nullptr, "mkdtemp");
  return folder;
}

std::string TextOfFile(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

}  // namespace irtrace::testing
