// Copies provenance from one manager into another, for a host that caches graphs between
// compilations.
//
//   ProvenanceImporter importer(cache.traces, traces);
//   for (Node& node : graph) node.debug_info = importer.Import(node.debug_info);
//
// What two nodes share in the old manager they share in the new one, as long as one importer copies
// both. Nothing copied refers to the old manager.

#ifndef IRTRACE_TRACE_IMPORTER_H_
#define IRTRACE_TRACE_IMPORTER_H_

#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "irtrace/trace/debug_info.h"
#include "irtrace/trace/location.h"
#include "irtrace/trace/trace_manager.h"

namespace irtrace {

// Not thread-safe. Both managers outlive the importer.
class ProvenanceImporter {
 public:
  ProvenanceImporter(const TraceManager& from, TraceManager& to);
  ~ProvenanceImporter();
  ProvenanceImporter(const ProvenanceImporter&) = delete;
  ProvenanceImporter& operator=(const ProvenanceImporter&) = delete;

  DebugInfo Import(DebugInfo info);
  Location Import(const Location& at);

 private:
  // Copies a record whose own references have all been copied, and gives the copy's handle.
  uint32_t Copy(internal::Record record);

  const TraceManager& from_;
  TraceManager& to_;
  internal::Writer& writer_;
  absl::flat_hash_map<uint32_t, uint32_t> handles_ = {{0, 0}};
  absl::flat_hash_map<SourceId, SourceId> sources_;
};

}  // namespace irtrace

#endif  // IRTRACE_TRACE_IMPORTER_H_
