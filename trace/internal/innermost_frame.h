// The first step of InlinedStack, for code that remembers the stacks of callers.

#ifndef IRTRACE_TRACE_INTERNAL_INNERMOST_FRAME_H_
#define IRTRACE_TRACE_INTERNAL_INNERMOST_FRAME_H_

#include <cstddef>

#include "irtrace/trace/provenance.h"

namespace irtrace::internal {

struct FrameAndCall {
  CallFrame frame;
  // How often the node itself was inlined, and the innermost of those calls.
  size_t calls = 0;
  DebugInfo caller;
};

// If there is one call, and neither this frame nor the caller's lacks a location, and the caller's
// is no jump, then the node's stack is this frame and the caller's stack.
FrameAndCall InnermostFrameOf(const TraceManager& traces, DebugInfo info);

}  // namespace irtrace::internal

#endif  // IRTRACE_TRACE_INTERNAL_INNERMOST_FRAME_H_
