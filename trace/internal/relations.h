// Builds the records of derived and fused nodes.
//
// A parent counts only if it is already written. That is what rules out cycles, even through
// handles of another manager.

#ifndef IRTRACE_TRACE_INTERNAL_RELATIONS_H_
#define IRTRACE_TRACE_INTERNAL_RELATIONS_H_

#include <array>

#include "absl/base/optimization.h"
#include "absl/types/span.h"
#include "irtrace/trace/debug_info.h"
#include "irtrace/trace/internal/record.h"
#include "irtrace/trace/internal/thread_state.h"
#include "irtrace/trace/trace_kind.h"

namespace irtrace::internal {

// A parent with a location brings its own function and module, so the open scopes apply only if
// they describe a call.
inline uint32_t ScopeOfTransform(const GuardState& guards, uint32_t parent_flags) {
  if (ABSL_PREDICT_TRUE((parent_flags & kHasLocation) != 0 && guards.in_call == 0)) {
    return 0;
  }
  return guards.scope;
}

inline Record DerivedRecord(ThreadState& state, const TraceKind& kind, DebugInfo parent) {
  Record from = state.writer->Node(parent);
  uint32_t handle = parent.bits();
  if (ABSL_PREDICT_FALSE(!from.is_node())) {
    handle = (state.guards().next.value & kHasOrigin) != 0
                 ? state.writer->Append(state.guards().next)
                 : 0;
    from = state.writer->Node(DebugInfo::FromBits(handle));
  }
  return {Head(Tag::kDerived, ScopeOfTransform(state.guards(), from.flags())),
          from.flags() | (kind.is_origin ? kHasOrigin : 0) | handle, Wide(&kind)};
}

Record FusedListRecord(ThreadState& state, absl::Span<const DebugInfo> parents);

inline Record FusedRecord(ThreadState& state, DebugInfo first, DebugInfo second) {
  const ChunkTable table = state.writer->table();
  const Record* a = table.FindNode(first);
  const Record* b = table.FindNode(second);
  if (ABSL_PREDICT_FALSE(a == nullptr || b == nullptr)) {
    return FusedListRecord(state, std::array{first, second});
  }
  const uint32_t flags = a->flags() | b->flags() | kHasFusion;
  return {Head(Tag::kFusedPair, ScopeOfTransform(state.guards(), flags)), flags | first.bits(),
          second.bits()};
}

inline Record FusedRecord(ThreadState& state, absl::Span<const DebugInfo> parents) {
  return parents.size() == 2 ? FusedRecord(state, parents[0], parents[1])
                             : FusedListRecord(state, parents);
}

}  // namespace irtrace::internal

#endif  // IRTRACE_TRACE_INTERNAL_RELATIONS_H_
