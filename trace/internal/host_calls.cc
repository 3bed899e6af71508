#include "irtrace/trace/internal/host_calls.h"

#include "irtrace/trace/provenance.h"

namespace irtrace::internal {
namespace {

// Returns whether the call ran to its end.
template <typename Call>
bool CallHost(const EvalFrame& frame, Call call) {
  ThreadState& state = State();
  if (frame.host() == nullptr || state.describing) return false;
  state.describing = true;
  bool finished = true;
#if __cpp_exceptions
  try {
    call(*frame.host());
  } catch (...) {
    finished = false;
  }
#else
  call(*frame.host());
#endif
  state.describing = false;
  return finished;
}

}  // namespace

PinnedManager ManagerOf(const EvalFrame& frame) {
  const bool has_own = frame.manager_id() != 0 || g_state == nullptr;
  return PinnedManager(has_own ? frame.manager_id() : g_state->manager_id);
}

FrameDescription DescribeSafely(const EvalFrame& frame) {
  FrameDescription description;
  CallHost(frame, [&](const EvalHost& host) { host.Describe(frame, description); });
  if (const PinnedManager traces = ManagerOf(frame);
      traces.get() != nullptr && description.name.empty()) {
    description.name = Name(*traces.get(), frame.info());
  }
  return description;
}

Listing ListSafely(const EvalFrame& graph, const ListingRequest& request) {
  Listing listing;
  if (!CallHost(graph, [&](const EvalHost& host) { host.List(graph, request, listing); })) {
    listing.lines.clear();
  }
  return listing;
}

}  // namespace irtrace::internal
