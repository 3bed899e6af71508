#include "irtrace/trace/internal/thread_state.h"

#include <utility>

#include "irtrace/trace/attachment.h"
#include "irtrace/trace/eval_stack.h"
#include "irtrace/trace/trace_guard.h"

namespace irtrace::internal {
namespace {

// Takes the states from `first` to `last` out from between their neighbours.
void Remove(ThreadState& first, ThreadState& last) {
  ThreadState* below = std::exchange(first.below, nullptr);
  ThreadState* above = std::exchange(last.above, nullptr);
  if (below != nullptr) below->above = above;
  if (above != nullptr) above->below = below;
  if (g_state == &last) g_state = below;
}

ThreadState& LastOf(ThreadState& first) {
  ThreadState* last = &first;
  while (last->above != nullptr && !last->above->is_coroutine) last = last->above;
  return *last;
}

}  // namespace

constinit Writer g_null_writer;

IRTRACE_THREAD_LOCAL ThreadState* g_state = nullptr;

ThreadState& UseOwnState() {
  thread_local ThreadState own;
  g_state = &own;
  return own;
}

ThreadState& EndedState() {
  static auto* const ended = new ThreadState;
  return *ended;
}

ThreadState::~ThreadState() {
  Remove(*this, *this);
  while (TraceGuard* guard = top_guard) {
    guard->End();
    guard->state_ = &EndedState();
  }
  for (; top_frame != inherited_frames; top_frame = top_frame->outer_) {
    top_frame->state_ = &EndedState();
  }
  for (Attachment*& top : attachments) {
    for (; top != nullptr; top = top->outer_) top->state_ = &EndedState();
  }
  if (writer != &g_null_writer) writer->Release();
  Use(&g_null_writer);
  inherited_value.reset();
  last_stack_at_throw.reset();
  task.reset();
  branch.reset();
}

void ThreadState::Enter() {
  below = &State();
  below->above = this;
  g_state = &LastOf(*this);
}

void ThreadState::Leave() { Remove(*this, LastOf(*this)); }

}  // namespace irtrace::internal
