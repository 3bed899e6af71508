#include "irtrace/trace/internal/thread_state.h"

#include <utility>

#include "irtrace/trace/attachment.h"
#include "irtrace/trace/eval_stack.h"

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

void GuardLink::End() {
  if (state == &EndedState()) return;
  // The guard just within this one, the nearest guard of a manager, and the writers of this guard
  // and of that one.
  GuardLink* heir = nullptr;
  GuardLink* inner_manager = nullptr;
  Writer* own_writer = state->writer;
  Writer* inner_writer = nullptr;
  for (GuardLink* guard = state->top_guard; guard != this; guard = guard->outer) {
    heir = guard;
    if (guard->outer_writer == nullptr) continue;
    inner_manager = guard;
    inner_writer = std::exchange(own_writer, guard->outer_writer);
  }

  if (outer_writer != nullptr && outer_writer != own_writer) {
    // What the guards in between have set means nothing in another manager.
    heir = inner_manager;
    for (GuardLink* guard = heir != nullptr ? heir->outer : state->top_guard; guard != this;
         guard = guard->outer) {
      guard->state = &EndedState();
    }
    if (heir != nullptr) {
      heir->outer_writer = outer_writer;
    } else {
      state->Use(outer_writer);
    }
    if (own_writer != inner_writer) own_writer->Release();
  }
  (heir != nullptr ? heir->outer : state->top_guard) = outer;
}

ThreadState::~ThreadState() {
  Remove(*this, *this);
  while (top_guard != &inherited_guards) {
    GuardLink& guard = *top_guard;
    guard.End();
    guard.state = &EndedState();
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
