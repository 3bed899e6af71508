#include "irtrace/trace/thread_context.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <utility>

#include "irtrace/trace/eval_stack.h"
#include "irtrace/trace/internal/host_calls.h"
#include "irtrace/trace/trace_manager.h"

namespace irtrace {
namespace internal {

struct Task {
  Task(std::shared_ptr<const Task> outer, uint64_t borrowed_at, uint64_t task_index)
      : parent(std::move(outer)), tick(borrowed_at), index(task_index) {}

  // Tasks that each start the next form a chain of any length, which must not unwind by recursion.
  ~Task() {
    while (parent.use_count() == 1) parent = std::shared_ptr(parent->parent);
  }

  std::shared_ptr<const Task> parent;
  uint64_t tick;
  uint64_t index;
};

}  // namespace internal

namespace {

// Only ticks of one task are ever compared, and those are in program order.
uint64_t Tick() {
  static constinit std::atomic<uint64_t> clock = 0;
  return clock.fetch_add(1, std::memory_order_relaxed);
}

}  // namespace

// Frames whose `activation` is their description. They keep the subject only for its identity.
class ThreadContext::CapturedFrames final : public EvalHost {
 public:
  explicit CapturedFrames(const EvalFrame* innermost) {
    std::vector<const EvalFrame*> originals;
    for (; innermost != nullptr; innermost = innermost->outer()) originals.push_back(innermost);
    for (size_t i = originals.size(); i-- > 0;) {
      descriptions_.push_back(internal::DescribeSafely(*originals[i]));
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
  context.state_.guards = state.guards;
  context.state_.last_entered = state.last_entered;
  context.state_.in_source_phase = state.in_source_phase;
  context.state_.top_frame = state.top_frame;
  context.state_.manager = state.manager;
  context.state_.shared_slot = state.shared_slot;
  context.state_.task = state.task;
  context.tick_ = Tick();
  return context;
}

ThreadContext ThreadContext::Capture() {
  ThreadContext context = Borrow();
  context.captured_ = std::make_shared<CapturedFrames>(context.state_.top_frame);
  context.state_.top_frame = context.captured_->innermost();
  return context;
}

AdoptContext::AdoptContext(const ThreadContext& context, uint64_t task_index)
    : state_(context.state_), captured_(context.captured_) {
  state_.task = std::make_shared<internal::Task>(state_.task, context.tick_, task_index);
  if (state_.manager != nullptr) state_.writer = state_.manager->records().AcquireWriter();
  outer_ = SwapFiberState(&state_);
}

AdoptContext::~AdoptContext() {
  SwapFiberState(outer_);
  if (state_.manager != nullptr) state_.manager->records().ReleaseWriter(state_.writer);
}

OrderKey NextOrderKey() {
  OrderKey key = {Tick()};
  for (const internal::Task* task = internal::State().task.get(); task != nullptr;
       task = task->parent.get()) {
    key.push_back(task->index);
    key.push_back(task->tick);
  }
  std::ranges::reverse(key);
  return key;
}

bool InTask() { return internal::State().task != nullptr; }

FiberState* SwapFiberState(FiberState* state) { return std::exchange(internal::g_state, state); }

}  // namespace irtrace
