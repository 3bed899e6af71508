#include "irtrace/trace/internal/thread_state.h"

namespace irtrace::internal {

constinit Writer g_null_writer;

IRTRACE_THREAD_LOCAL ThreadState* g_state = nullptr;

ThreadState& UseOwnState() {
  thread_local ThreadState own;
  g_state = &own;
  return own;
}

}  // namespace irtrace::internal
