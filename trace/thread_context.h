// Hands a thread's whole tracing context to workers: the manager, the open guards, both eval stacks
// and the diagnostic context.
//
//   const ThreadContext context = ThreadContext::Borrow();
//   ParallelFor(graphs.size(), [&](size_t i) {
//     AdoptContext adopt(context, i);
//     Analyze(graphs[i]);  // a failure here shows the parent's frames too
//   });
//
// Results are ordered by the task index, so they do not depend on which thread ran what. Since any
// task may still come while the ThreadContext lives, let it end when its workers are done.

#ifndef IRTRACE_TRACE_THREAD_CONTEXT_H_
#define IRTRACE_TRACE_THREAD_CONTEXT_H_

#include <cstdint>
#include <memory>

#include "irtrace/trace/internal/thread_state.h"
#include "irtrace/trace/program_order.h"

namespace irtrace {

// Cheap to copy, and safe to adopt on many threads at once.
class ThreadContext {
 public:
  // O(1). The frames that are open now stay open until the workers are done, and their EvalHost may
  // be called from the workers.
  static ThreadContext Borrow();

  // Copies the frames' descriptions, so the context stays valid after they have closed.
  static ThreadContext Capture();

 private:
  friend class AdoptContext;
  friend class CoroutineContext;
  class CapturedFrames;

  ThreadContext() = default;

  void StartTask(uint64_t task_index, internal::ThreadState& state) const;

  internal::GuardState guards_;
  internal::Record last_entered_;
  uint32_t manager_id_ = 0;
  bool in_source_phase_ = false;
  EvalFrame* frames_ = nullptr;
  std::shared_ptr<const CapturedFrames> captured_;
  std::shared_ptr<void> attached_;
  std::shared_ptr<internal::OpenBranch> branch_;
};

// Puts a context in place of this thread's own, which is untouched when the guard ends.
class AdoptContext {
 public:
  [[nodiscard]] AdoptContext(const ThreadContext& context, uint64_t task_index);
  AdoptContext(const AdoptContext&) = delete;
  AdoptContext& operator=(const AdoptContext&) = delete;

 private:
  std::shared_ptr<const void> captured_;
  internal::ThreadState state_;
};

// The guards, stacks and scopes of one coroutine, which stay with it while it is suspended. It is a
// task like any other, and may move between threads.
//
//   CoroutineContext stacks(ThreadContext::Capture(), task_index);  // beside the coroutine's
//   handle
//   ...
//   const ResumeContext within(stacks);
//   handle.resume();
class CoroutineContext {
 public:
  CoroutineContext(const ThreadContext& context, uint64_t task_index);
  CoroutineContext(const CoroutineContext&) = delete;
  CoroutineContext& operator=(const CoroutineContext&) = delete;

 private:
  friend class ResumeContext;
  struct Kept;

  std::shared_ptr<Kept> kept_;
};

// Makes a coroutine's context this thread's. The coroutine may destroy its context meanwhile.
class ResumeContext {
 public:
  [[nodiscard]] explicit ResumeContext(CoroutineContext& coroutine);
  ~ResumeContext();
  ResumeContext(const ResumeContext&) = delete;
  ResumeContext& operator=(const ResumeContext&) = delete;

 private:
  std::shared_ptr<CoroutineContext::Kept> kept_;
};

// For a fiber scheduler: keep one FiberState for each fiber, and swap at every switch.
using FiberState = internal::ThreadState;

// Makes `state` this thread's, or its own again for null. Returns the one that was in use. It is
// not inline, so that the compiler does not keep a thread's address across a switch.
FiberState* SwapFiberState(FiberState* state);

}  // namespace irtrace

#endif  // IRTRACE_TRACE_THREAD_CONTEXT_H_
