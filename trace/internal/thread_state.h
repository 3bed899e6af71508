// Everything that irtrace keeps for a thread, behind one pointer.

#ifndef IRTRACE_TRACE_INTERNAL_THREAD_STATE_H_
#define IRTRACE_TRACE_INTERNAL_THREAD_STATE_H_

#include <array>
#include <cstdint>
#include <memory>

#include "absl/base/optimization.h"
#include "irtrace/trace/internal/platform.h"
#include "irtrace/trace/internal/record.h"
#include "irtrace/trace/internal/record_store.h"

// Stores the address of a scope whose destructor takes it back, which GCC cannot see.
#if defined(__GNUC__) && __GNUC__ >= 12 && !defined(__clang__)
#define IRTRACE_LEND_ADDRESS(statement)                                                   \
  _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wdangling-pointer\"") \
      statement;                                                                          \
  _Pragma("GCC diagnostic pop") static_assert(true)
#else
#define IRTRACE_LEND_ADDRESS(statement) statement
#endif

namespace irtrace {

class Attachment;
class EvalFrame;
struct Snapshot;

namespace internal {

struct OpenBranch;
struct Task;

struct ThreadState;

// What a guard has set, together with what it inherits.
struct GuardState {
  // The record that Stamp() appends.
  Record next = {Head(Tag::kSource, 0)};
  uint32_t scope = 0;
  uint32_t in_call = 0;
};

// A guard's place in the chain of its thread. It has its own copy of all that it inherits, so
// leaving restores nothing, and the guards around it may end first.
struct GuardLink {
  // Takes it out from wherever it lies.
  void End();

  GuardState guards;
  GuardLink* outer = nullptr;
  ThreadState* state = nullptr;
  // Set in the guard of a manager.
  Writer* outer_writer = nullptr;
};

extern Writer g_null_writer;

// Guards, frames and attachments each form a chain, from which any one may be the next to leave.
// Those that outlast the state are cut loose when it ends.
struct ThreadState {
  constexpr ThreadState() = default;
  // What is open cannot be shared, so a copy is a new, empty state.
  ThreadState(const ThreadState& /*other*/) : ThreadState() {}
  ThreadState& operator=(const ThreadState& /*other*/) { return *this; }  // NOLINT

  // Leaves the state usable, for thread-local destructors of the host that run after this one.
  ~ThreadState();

  void Use(Writer* next_writer) {
    writer = next_writer;
    manager_id = next_writer->manager_id();
    last_entered = {};
  }

  // Puts this state, with those that were over it when it left, over the one that is in use.
  void Enter();
  // Takes those states out from wherever they lie.
  void Leave();

  GuardState& guards() const { return top_guard->guards; }

  GuardLink* top_guard = &inherited_guards;
  Writer* writer = &g_null_writer;
  Record last_entered;
  EvalFrame* top_frame = nullptr;
  uint32_t manager_id = 0;
  bool describing = false;
  std::array<Attachment*, 3> attachments{};

  // What came from the thread whose context was adopted.
  GuardLink inherited_guards;
  EvalFrame* inherited_frames = nullptr;
  std::shared_ptr<void> inherited_value;
  bool inherited_source_phase = false;

  std::shared_ptr<Task> task;
  std::shared_ptr<OpenBranch> branch;
  std::shared_ptr<const Snapshot> last_stack_at_throw;

  ThreadState* below = nullptr;
  ThreadState* above = nullptr;
  bool is_coroutine = false;
};

[[gnu::visibility("default")]] extern IRTRACE_THREAD_LOCAL ThreadState* g_state;

ThreadState& UseOwnState();

// What a scope that was cut loose points at. Nothing is ever open in it.
ThreadState& EndedState();

inline ThreadState& State() {
  ThreadState* state = g_state;
  if (ABSL_PREDICT_FALSE(state == nullptr)) return UseOwnState();
  return *state;
}

}  // namespace internal
}  // namespace irtrace

#endif  // IRTRACE_TRACE_INTERNAL_THREAD_STATE_H_
