// Reads a frame, through calls into its EvalHost that cannot derail a report.

#ifndef IRTRACE_TRACE_INTERNAL_HOST_CALLS_H_
#define IRTRACE_TRACE_INTERNAL_HOST_CALLS_H_

#include "irtrace/trace/eval_stack.h"
#include "irtrace/trace/internal/live_managers.h"

namespace irtrace::internal {

// The manager that the frame was opened under, or the current one if there was none. Signal-safe.
PinnedManager ManagerOf(const EvalFrame& frame);

// What the host had filled in before it threw is kept. While a host is being called, a second
// failure gets no descriptions, so that it cannot recurse.
FrameDescription DescribeSafely(const EvalFrame& frame);

// A listing that the host broke off is dropped, since it would not parse.
Listing ListSafely(const EvalFrame& graph, const ListingRequest& request);

}  // namespace irtrace::internal

#endif  // IRTRACE_TRACE_INTERNAL_HOST_CALLS_H_
