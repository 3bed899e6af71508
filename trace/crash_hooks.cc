#include "irtrace/trace/crash_hooks.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <mutex>
#include <string_view>

#include "irtrace/trace/eval_stack.h"
#include "irtrace/trace/provenance.h"
#include "irtrace/trace/render_stack.h"
#include "irtrace/trace/snapshot.h"

namespace irtrace {
namespace {

constexpr std::array kFatalSignals = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
constexpr size_t kInnerFrames = 48;
constexpr size_t kOuterFrames = 16;
constexpr size_t kAlternateStackBytes = size_t{256} << 10;

std::array<struct sigaction, kFatalSignals.size()> g_earlier_actions;

// A fatal log ends in SIGABRT, which should not print the stacks a second time.
constinit std::atomic<bool> g_logged = false;

void WriteAll(int file, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(file, text.data(), text.size());
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return;
    text.remove_prefix(written);
  }
}

// One line of output, built without allocating. What does not fit is dropped.
class Line {
 public:
  Line& operator<<(std::string_view text) {
    for (const char c : text) {
      const bool control = static_cast<unsigned char>(c) < ' ' || c == '\x7F';
      if (size_ + 1 < bytes_.size()) bytes_[size_++] = control ? '?' : c;
    }
    return *this;
  }

  Line& operator<<(size_t number) {
    std::array<char, 24> digits{};
    return *this << std::string_view(
               digits.data(),
               std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr);
  }

  void WriteTo(int file) {
    bytes_[size_] = '\n';
    WriteAll(file, {bytes_.data(), size_ + 1});
  }

 private:
  std::array<char, 512> bytes_{};
  size_t size_ = 0;
};

void WriteFrame(int file, const TraceManager* traces, const EvalFrame& frame, size_t number) {
  Line line;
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
      WriteFrame(file_descriptor, state->manager, *frame, count - 1 - depth);
    } else if (depth == kInnerFrames) {
      (Line() << "  ... " << count - kInnerFrames - kOuterFrames << " left out")
          .WriteTo(file_descriptor);
    }
  }
}

void internal::OnFatalLog() {
  if (g_logged.exchange(true)) return;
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
