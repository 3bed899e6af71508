#include "irtrace/trace/thread_context.h"

#include <deque>
#include <utility>
#include <vector>

#include "irtrace/trace/attachment.h"
#include "irtrace/trace/eval_stack.h"
#include "irtrace/trace/internal/host_calls.h"
#include "irtrace/trace/trace_guard.h"
#include "irtrace/trace/trace_manager.h"

namespace irtrace {

// Frames whose `activation` is their description. They keep the subject only for its identity.
class ThreadContext::CapturedFrames final : public EvalHost {
 public:
  explicit CapturedFrames(const EvalFrame* innermost) {
    std::vector<const EvalFrame*> originals;
    for (; innermost != nullptr; innermost = innermost->outer()) originals.push_back(innermost);
    for (size_t i = originals.size(); i-- > 0;) {
      descriptions_.push_back(internal::DescribeSafely(*originals[i]));
      chain_.manager_id = originals[i]->manager_id();
      frames_.emplace_back(chain_, *originals[i], this, &descriptions_.back());
    }
  }

  ~CapturedFrames() {
    while (!frames_.empty()) frames_.pop_back();
  }

  void Describe(const EvalFrame& frame, FrameDescription& out) const override {
    out = *frame.activation<FrameDescription>();
  }

  EvalFrame* innermost() const { return chain_.top_frame; }

 private:
  class Copy : public EvalFrame {
   public:
    Copy(internal::ThreadState& chain, const EvalFrame& original, const EvalHost* host,
         const FrameDescription* description)
        : EvalFrame(chain, original.kind(), original.label(), original.info(), host,
                    original.subject(), description) {
      if (original.forwarded()) Forward(original.subject());
    }
  };

  internal::ThreadState chain_;
  std::deque<FrameDescription> descriptions_;
  std::deque<Copy> frames_;
};

ThreadContext ThreadContext::Borrow() {
  const internal::ThreadState& state = internal::State();
  ThreadContext context;
  context.guards_ = state.guards();
  context.last_entered_ = state.last_entered;
  context.manager_id_ = state.manager_id;
  context.in_source_phase_ = SourcePhase::Open();
  context.frames_ = state.top_frame;
  context.attached_ = Attachment::Inherited();
  context.branch_ = internal::Branch();
  return context;
}

ThreadContext ThreadContext::Capture() {
  ThreadContext context = Borrow();
  context.captured_ = std::make_shared<CapturedFrames>(context.frames_);
  context.frames_ = context.captured_->innermost();
  return context;
}

void ThreadContext::StartTask(uint64_t task_index, internal::ThreadState& state) const {
  if (const internal::PinnedManager traces(manager_id_); traces.get() != nullptr) {
    state.Use(traces.get()->records().AcquireWriter());
    state.inherited_guards.guards = guards_;
    state.last_entered = last_entered_;
  }
  state.inherited_source_phase = in_source_phase_;
  state.inherited_frames = state.top_frame = frames_;
  state.inherited_value = attached_;
  internal::StartTask(branch_, task_index, state);
}

AdoptContext::AdoptContext(const ThreadContext& context, uint64_t task_index)
    : captured_(context.captured_) {
  context.StartTask(task_index, state_);
  state_.Enter();
}

struct CoroutineContext::Kept {
  std::shared_ptr<const void> captured;
  internal::ThreadState state;
};

CoroutineContext::CoroutineContext(const ThreadContext& context, uint64_t task_index)
    : kept_(std::make_shared<Kept>()) {
  kept_->captured = context.captured_;
  kept_->state.is_coroutine = true;
  context.StartTask(task_index, kept_->state);
}

ResumeContext::ResumeContext(CoroutineContext& coroutine) {
  // A coroutine that is running already stays where it is.
  if (coroutine.kept_->state.below != nullptr) return;
  kept_ = coroutine.kept_;
  kept_->state.Enter();
}

ResumeContext::~ResumeContext() {
  if (kept_ != nullptr) kept_->state.Leave();
}

FiberState* SwapFiberState(FiberState* state) { return std::exchange(internal::g_state, state); }

}  // namespace irtrace
