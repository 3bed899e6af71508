#include "irtrace/trace/internal/relations.h"

#include <new>

namespace irtrace::internal {

Record FusedListRecord(ThreadState& state, absl::Span<const DebugInfo> parents) {
  Writer& writer = *state.writer;
  if (!writer.HasRoom() || parents.empty()) return {Head(Tag::kFused, state.guards().scope)};
  auto* kept = static_cast<DebugInfo*>(writer.Allocate(parents.size() * sizeof(DebugInfo)));
  uint32_t count = 0;
  uint32_t flags = 0;
  for (const DebugInfo parent : parents) {
    const Record record = writer.Node(parent);
    if (!record.is_node() || count == kHandleMask) continue;
    new (kept + count++) DebugInfo(parent);
    flags |= record.flags() | kHasFusion;
  }
  return {Head(Tag::kFused, ScopeOfTransform(state.guards(), flags)), flags | count, Wide(kept)};
}

}  // namespace irtrace::internal
