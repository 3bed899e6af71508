#include "irtrace/trace/unfinished.h"

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <utility>
#include <vector>

#include "irtrace/trace/internal/platform.h"
#include "irtrace/trace/process.h"

namespace irtrace {
namespace {

using Stage = Unfinished::Stage;
using List = std::vector<std::weak_ptr<Unfinished>>;

// After a crash the heap may be broken, or a lock held for ever.
constexpr unsigned kSecondsForMessages = 2;
constexpr unsigned kSecondsForFiles = 20;

// Oldest first, under a ShortLock.
constinit std::atomic<List*> g_work = nullptr;

void FinishAll(Stage stage) {
  const List work = [] {
    const ShortLock lock(&g_work);
    return *g_work.load();
  }();
  for (const std::weak_ptr<Unfinished>& each : work) {
    if (const std::shared_ptr<Unfinished> alive = each.lock()) alive->Finish(stage);
  }
}

void SetDefaultAction(int signal) {
  struct sigaction action{};
  action.sa_handler = SIG_DFL;
  sigaction(signal, &action, nullptr);
}

[[noreturn]] void FinishInCopy(int messages_done) {
  sigset_t unblocked;
  sigemptyset(&unblocked);
  sigaddset(&unblocked, SIGALRM);
  SetDefaultAction(SIGALRM);
  // A second fault must leave no core file in the place of the first one's.
  struct sigaction give_up{};
  give_up.sa_handler = [](int) { _exit(1); };
  for (const int signal : kFatalSignals) {
    sigaction(signal, &give_up, nullptr);
    sigaddset(&unblocked, signal);
  }
  sigprocmask(SIG_UNBLOCK, &unblocked, nullptr);

  alarm(kSecondsForMessages);
  FinishAll(Stage::kMessages);
  if (write(messages_done, "!", 1) != 1) _exit(1);
  alarm(kSecondsForFiles);
  FinishAll(Stage::kFiles);
  FinishAll(Stage::kClose);
  _exit(0);
}

// Says whether the messages were written.
bool FinishInChildProcess() {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) return false;
  const int child = internal::ForkAtOnce();
  if (child == 0) FinishInCopy(ends[1]);
  close(ends[1]);
  while (child > 0 && waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
  char done = 0;
  const bool written = read(ends[0], &done, 1) == 1;
  close(ends[0]);
  return written;
}

void OnUnhandledSignal(int signal) {
  FinishAfterCrash();
  SetDefaultAction(signal);
  raise(signal);
}

void ReplaceHandlers(void (*from)(int), void (*to)(int)) {
  for (const int signal : kFatalSignals) {
    struct sigaction action{};
    if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler != from) continue;
    action.sa_handler = to;
    action.sa_flags = SA_ONSTACK;
    sigaction(signal, &action, nullptr);
  }
}

}  // namespace

void Unfinished::Register(std::weak_ptr<Unfinished> work) {
  static constinit std::once_flag once;
  std::call_once(once, [] {
    g_work = new List;
    std::atexit([] {
      for (const Stage stage : {Stage::kMessages, Stage::kFiles, Stage::kClose}) FinishAll(stage);
    });
  });
  const ShortLock lock(&g_work);
  List& list = *g_work.load();
  if (list.size() == list.capacity()) {
    std::erase_if(list, [](const auto& each) { return each.expired(); });
    list.reserve(2 * list.size());
  }
  list.push_back(std::move(work));
}

void FinishAfterCrash() {
  enum Progress { kNotBegun, kBegun, kDone };
  static constinit std::atomic<Progress> progress = kNotBegun;
  if (g_work.load() == nullptr) return;
  if (Progress expected = kNotBegun; !progress.compare_exchange_strong(expected, kBegun)) {
    // A second thread that crashes would end the process too soon.
    for (unsigned i = 0; i <= kSecondsForMessages && progress.load() != kDone; ++i) sleep(1);
    return;
  }
  const int saved_errno = errno;
  if (!FinishInChildProcess()) {
    for (const std::weak_ptr<Unfinished>& each : *g_work.load()) {
      if (const auto alive = each.lock()) alive->WriteHeadlines(STDERR_FILENO);
    }
  }
  errno = saved_errno;
  progress = kDone;
}

void FinishOnUnhandledSignals() {
  static constinit std::once_flag once;
  ReplaceHandlers(SIG_DFL, OnUnhandledSignal);
  std::call_once(once, [] {
    // This code may lie in a plugin that is unloaded.
    std::atexit([] { ReplaceHandlers(OnUnhandledSignal, SIG_DFL); });
  });
}

}  // namespace irtrace
