// FusedOrigins for one node after another.

#ifndef IRTRACE_TRACE_INTERNAL_ORIGIN_WALK_H_
#define IRTRACE_TRACE_INTERNAL_ORIGIN_WALK_H_

#include <cstddef>

#include "absl/container/flat_hash_set.h"
#include "irtrace/trace/provenance.h"

namespace irtrace::internal {

// A node that was made by fusing more into the one before it starts with that one's origins, which
// are not visited again.
class OriginWalk {
 public:
  OriginWalk(const TraceManager& traces, size_t limit) : traces_(traces), limit_(limit) {}

  struct Found {
    // The origins start with all that were shown for the last node, and `origins.shown` lacks them.
    bool extends_last = false;
    Origins origins;
  };
  Found Next(DebugInfo info);

 private:
  // Whether `last_` is where the first parents of `info` lead, with no call on the way.
  bool LeadsToLast(DebugInfo info) const;

  const TraceManager& traces_;
  const size_t limit_;
  DebugInfo last_;
  size_t total_ = 0;
  absl::flat_hash_set<DebugInfo> seen_;
};

}  // namespace irtrace::internal

#endif  // IRTRACE_TRACE_INTERNAL_ORIGIN_WALK_H_
