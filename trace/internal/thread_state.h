// Everything that irtrace keeps for a thread, behind one pointer.

#ifndef IRTRACE_TRACE_INTERNAL_THREAD_STATE_H_
#define IRTRACE_TRACE_INTERNAL_THREAD_STATE_H_

#include <cstdint>
#include <memory>

#include "absl/base/optimization.h"
#include "irtrace/trace/internal/platform.h"
#include "irtrace/trace/internal/record.h"
#include "irtrace/trace/internal/record_store.h"

namespace irtrace {

class EvalFrame;
class TraceManager;

namespace internal {

struct Task;
struct UnwoundStack;

// What the open guards have set. A guard saves it, changes it and puts it back.
struct GuardState {
  // The record that Stamp() appends.
  Record next = {Head(Tag::kSource, 0)};
  // The head and flags of a record at a new location. Within a transform, the head is 0 until the
  // first location guard has stamped a base.
  uint32_t located_head = Head(Tag::kSource, 0);
  uint32_t located_flags = 0;
  uint32_t scope = 0;
  uint32_t in_call = 0;
};

extern Writer g_null_writer;

struct ThreadState {
  // Leaves the state usable, for thread-local destructors of the host that run after this one.
  ~ThreadState() {
    task.reset();
    shared_slot.reset();
    unwound.reset();
  }

  GuardState guards;
  Record last_entered;
  Writer* writer = &g_null_writer;
  EvalFrame* top_frame = nullptr;
  TraceManager* manager = nullptr;
  bool in_source_phase = false;
  bool describing = false;
  void* local_slot = nullptr;
  std::shared_ptr<void> shared_slot;
  std::shared_ptr<const Task> task;
  std::shared_ptr<const UnwoundStack> unwound;
};

[[gnu::visibility("default")]] extern IRTRACE_THREAD_LOCAL ThreadState* g_state;

ThreadState& UseOwnState();

inline ThreadState& State() {
  ThreadState* state = g_state;
  if (ABSL_PREDICT_FALSE(state == nullptr)) {
    return UseOwnState();
  }
  return *state;
}

}  // namespace internal
}  // namespace irtrace

#endif  // IRTRACE_TRACE_INTERNAL_THREAD_STATE_H_
