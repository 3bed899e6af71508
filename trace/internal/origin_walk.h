// FusedOrigins for one node after another.

#ifndef IRTRACE_TRACE_INTERNAL_ORIGIN_WALK_H_
#define IRTRACE_TRACE_INTERNAL_ORIGIN_WALK_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "irtrace/trace/provenance.h"

namespace irtrace::internal {

// Where a node was made by fusing more with the one before it, that one's origins are not visited
// again.
class OriginWalk {
 public:
  OriginWalk(const TraceManager& traces, size_t limit) : traces_(traces), limit_(limit) {}

  struct Shown {
    DebugInfo info;
    uint32_t number;
  };

  // Returns the count of all origins. `number` is called for each that is shown, in order, but for
  // those that are taken over from the last node.
  size_t Next(DebugInfo info, absl::FunctionRef<uint32_t(Origin)> number);

  const std::vector<Shown>& shown() const { return walk_.shown; }

 private:
  struct Walk {
    DebugInfo info{};
    size_t total = 0;
    std::vector<Shown> shown{};
    absl::flat_hash_set<DebugInfo> seen{};
  };

  // Has the effect of visiting `last.info`, in a time that does not grow with its history.
  void TakeOver(Walk last);

  const TraceManager& traces_;
  const size_t limit_;
  Walk walk_;
};

}  // namespace irtrace::internal

#endif  // IRTRACE_TRACE_INTERNAL_ORIGIN_WALK_H_
