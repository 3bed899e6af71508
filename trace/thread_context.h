// Hands a thread's whole tracing context to workers: the manager, the open guards, both eval stacks
// and the diagnostic context.
//
//   const ThreadContext context = ThreadContext::Borrow();
//   ParallelFor(graphs.size(), [&](size_t i) {
//     AdoptContext adopt(context, i);
//     Analyze(graphs[i]);  // a failure here shows the parent's frames too
//   });
//
// Results are ordered by the task index, so they do not depend on which thread ran what.

#ifndef IRTRACE_TRACE_THREAD_CONTEXT_H_
#define IRTRACE_TRACE_THREAD_CONTEXT_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "irtrace/trace/internal/thread_state.h"

namespace irtrace {

// Cheap to copy, and safe to adopt on many threads at once. The manager outlives every adoption.
class ThreadContext {
 public:
  // O(1). The frames that are open now stay open until the workers are done, and their EvalHost may
  // be called from the workers.
  static ThreadContext Borrow();

  // Copies the frames' descriptions, so the context stays valid after they have closed.
  static ThreadContext Capture();

 private:
  friend class AdoptContext;
  class CapturedFrames;

  ThreadContext() = default;

  internal::ThreadState state_;
  uint64_t tick_ = 0;
  std::shared_ptr<const CapturedFrames> captured_;
};

// Puts a context in place of this thread's own, which is untouched when the guard ends.
class AdoptContext {
 public:
  [[nodiscard]] AdoptContext(const ThreadContext& context, uint64_t task_index);
  ~AdoptContext();
  AdoptContext(const AdoptContext&) = delete;
  AdoptContext& operator=(const AdoptContext&) = delete;

 private:
  internal::ThreadState state_;
  std::shared_ptr<const void> captured_;
  internal::ThreadState* outer_;
};

// Sorts events into program order: an event in a task sorts where the context was borrowed, and
// then by task index. The numbers themselves differ from run to run.
using OrderKey = std::vector<uint64_t>;
OrderKey NextOrderKey();

// Whether this thread is working under an adopted context.
bool InTask();

// Two places for the layer above to hang its state. Workers inherit the first and not the second.
inline std::shared_ptr<void>& InheritedSlot() { return internal::State().shared_slot; }
inline void*& LocalSlot() { return internal::State().local_slot; }

// For a fiber scheduler: keep one FiberState for each fiber, and swap at every switch.
using FiberState = internal::ThreadState;

// Makes `state` this thread's, or its own again for null. Returns the one that was in use. It is
// not inline, so that the compiler does not keep a thread's address across a switch.
FiberState* SwapFiberState(FiberState* state);

}  // namespace irtrace

#endif  // IRTRACE_TRACE_THREAD_CONTEXT_H_
