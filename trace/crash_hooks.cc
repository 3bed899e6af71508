#include "irtrace/trace/crash_hooks.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <mutex>
#include <string_view>

#include "irtrace/trace/eval_stack.h"
#include "irtrace/trace/internal/host_calls.h"
#include "irtrace/trace/provenance.h"
#include "irtrace/trace/render_stack.h"
#include "irtrace/trace/signal_line.h"
#include "irtrace/trace/snapshot.h"
#include "irtrace/trace/unfinished.h"

namespace irtrace {
namespace {

constexpr size_t kInnerFrames = 48;
constexpr size_t kOuterFrames = 16;
constexpr size_t kAlternateStackBytes = size_t{256} << 10;

std::array<struct sigaction, kFatalSignals.size()> g_earlier_actions;

// A fatal log ends in SIGABRT, which should not print the stacks a second time.
constinit std::atomic<bool> g_logged = false;

void WriteFrame(int file, const EvalFrame& frame, size_t number) {
  const internal::PinnedManager pinned = internal::ManagerOf(frame);
  const TraceManager* traces = pinned.get();
  SignalLine line;
  line << "  #" << number << (frame.kind() == FrameKind::kGraph ? " graph " : " node ")
       << frame.label();
  if (traces != nullptr) {
    if (const std::string_view name = Name(*traces, frame.info()); !name.empty()) {
      line << " " << name;
    }
    const Location at = NearestLocation(*traces, frame.info());
    if (const SourceFile* source = traces->source(at.file())) {
      line << " at " << source->path();
      if (at.begin().line != 0) line << ":" << at.begin().line;
      if (at.begin().column != 0) line << ":" << at.begin().column;
    }
  }
  line.WriteTo(file);
}

void OnFatalSignal(int signal, siginfo_t* info, void* /*context*/) {
  const int saved_errno = errno;
  for (size_t i = 0; i < kFatalSignals.size(); ++i) {
    if (kFatalSignals[i] == signal) sigaction(signal, &g_earlier_actions[i], nullptr);
  }
  WriteWaitingReports();
  if (signal != SIGABRT || !g_logged.load()) WriteEvalFrames(STDERR_FILENO);
  // A fault happens again on return, with its address intact. A signal that was sent does not.
  if (info->si_code <= 0) raise(signal);
  errno = saved_errno;
}

}  // namespace

void WriteEvalFrames(int file_descriptor) {
  const internal::ThreadState* state = internal::g_state;
  if (state == nullptr || state->top_frame == nullptr) return;
  size_t count = 0;
  for (const EvalFrame* frame = state->top_frame; frame != nullptr; frame = frame->outer()) ++count;

  WriteAll(file_descriptor, "irtrace: eval frames, innermost first:\n");
  size_t depth = 0;
  for (const EvalFrame* frame = state->top_frame; frame != nullptr;
       frame = frame->outer(), ++depth) {
    if (depth < kInnerFrames || count - depth <= kOuterFrames) {
      WriteFrame(file_descriptor, *frame, count - 1 - depth);
    } else if (depth == kInnerFrames) {
      (SignalLine() << "  ... " << count - kInnerFrames - kOuterFrames << " left out")
          .WriteTo(file_descriptor);
    }
  }
}

void WriteWaitingReports() { FinishAfterCrash(); }

void internal::OnFatalLog() {
  if (g_logged.exchange(true)) return;
  WriteWaitingReports();
  const std::string stacks = RenderStacks(TakeSnapshot());
  if (!stacks.empty()) WriteAll(STDERR_FILENO, "irtrace: the compiler was here:\n" + stacks);
}

void InstallFatalSignalHook() {
  static std::once_flag once;
  std::call_once(once, [] {
    struct sigaction action{};
    action.sa_sigaction = OnFatalSignal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    for (size_t i = 0; i < kFatalSignals.size(); ++i) {
      sigaction(kFatalSignals[i], &action, &g_earlier_actions[i]);
    }
  });
}

AlternateStack::AlternateStack() : memory_(kAlternateStackBytes) {
  stack_t stack{};
  stack.ss_sp = memory_.data();
  stack.ss_size = memory_.size();
  sigaltstack(&stack, &outer_);
}

AlternateStack::~AlternateStack() { sigaltstack(&outer_, nullptr); }

}  // namespace irtrace
