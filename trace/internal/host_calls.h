// Calls into an EvalHost that cannot derail a report.

#ifndef IRTRACE_TRACE_INTERNAL_HOST_CALLS_H_
#define IRTRACE_TRACE_INTERNAL_HOST_CALLS_H_

#include "irtrace/trace/eval_stack.h"

namespace irtrace::internal {

// What the host had filled in before it threw is kept. While a host is being called, a second
// failure gets no descriptions, so that it cannot recurse.
FrameDescription DescribeSafely(const EvalFrame& frame);

// A listing that the host broke off is dropped, since it would not parse.
Listing ListSafely(const EvalFrame& graph, const ListingRequest& request);

}  // namespace irtrace::internal

#endif  // IRTRACE_TRACE_INTERNAL_HOST_CALLS_H_
