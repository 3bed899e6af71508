// Reads a node record's relations. Nothing here allocates except where it returns a vector.

#ifndef IRTRACE_TRACE_INTERNAL_ANCESTRY_H_
#define IRTRACE_TRACE_INTERNAL_ANCESTRY_H_

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "irtrace/trace/debug_info.h"
#include "irtrace/trace/internal/record.h"
#include "irtrace/trace/internal/record_store.h"
#include "irtrace/trace/trace_kind.h"

namespace irtrace::internal {

inline bool HasBase(const Record& record) {
  return record.tag() >= Tag::kPlaced && record.tag() <= Tag::kCalled;
}

inline uint32_t ScopeOf(const Record& record) { return HasBase(record) ? 0 : record.link(); }

inline const TraceKind* KindOf(const Record& record) {
  return record.tag() == Tag::kDerived ? record.pointer<TraceKind>() : nullptr;
}

// See TraceKind::meaning. Empty for a record that leaves the meaning of a line as it was.
inline std::string_view MeaningOf(const Record& record) {
  const TraceKind* kind = KindOf(record);
  if (kind == nullptr) return {};
  return kind->meaning.empty() && kind->gradient ? "the gradient of" : kind->meaning;
}

inline bool IsFusion(const Record& record) {
  return record.tag() == Tag::kFusedPair || record.tag() == Tag::kFused;
}

// Whether the node was stamped from source, and so has no parent.
inline bool IsSource(const Record& record) {
  return record.tag() == Tag::kSource || record.tag() == Tag::kNamedSource;
}

// Whether the record sets a name, which may be the empty one.
inline bool SetsName(const Record& record) {
  return record.tag() == Tag::kNamedSource || record.tag() == Tag::kNamed ||
         record.tag() == Tag::kGraph;
}

inline std::string_view OwnName(const Record& record) {
  if (record.tag() == Tag::kNamedSource) return record.pointer<NamedPlace>()->name();
  if (record.tag() == Tag::kGraph) return record.pointer<GraphNames>()->name;
  if (record.tag() == Tag::kNamed) return {record.pointer<char>(), record.payload()};
  return {};
}

inline size_t ParentCount(const Record& record) {
  if (HasBase(record)) return record.link() != 0 ? 1 : 0;
  if (record.tag() == Tag::kDerived) return record.payload() != 0 ? 1 : 0;
  if (record.tag() == Tag::kFusedPair) return 2;
  return record.tag() == Tag::kFused ? record.payload() : 0;
}

inline DebugInfo ParentAt(const Record& record, size_t index) {
  if (record.tag() == Tag::kFused) return record.pointer<DebugInfo>()[index];
  if (index == 1) return DebugInfo::FromBits(static_cast<uint32_t>(record.wide));
  return DebugInfo::FromBits(HasBase(record) ? record.link() : record.payload());
}

// The first parent that has a location, else the first parent, else unknown.
inline DebugInfo MainParent(const RecordStore& store, const Record& record) {
  const size_t count = ParentCount(record);
  for (size_t i = 0; count > 1 && i < count; ++i) {
    if ((store.Node(ParentAt(record, i)).flags() & kHasLocation) != 0) return ParentAt(record, i);
  }
  return count == 0 ? DebugInfo() : ParentAt(record, 0);
}

// The handle of the kCall record that ends a chain of scopes, or 0.
inline uint32_t CallOfScope(const RecordStore& store, uint32_t scope) {
  while (scope != 0) {
    const Record record = store.Read(scope);
    if (record.tag() == Tag::kCall) break;
    scope = record.link();
  }
  return scope;
}

// The call that this record itself was inlined at, or unknown.
inline DebugInfo CallerOf(const RecordStore& store, const Record& record) {
  return DebugInfo::FromBits(record.tag() == Tag::kCalled
                                 ? record.payload()
                                 : store.Read(CallOfScope(store, ScopeOf(record))).payload());
}

}  // namespace irtrace::internal

#endif  // IRTRACE_TRACE_INTERNAL_ANCESTRY_H_
