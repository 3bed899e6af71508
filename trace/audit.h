// Finds the pass that drops source locations, in any IR.
//
//   LocationAudit audit(traces);
//   ...
//   for (const Node& node : graph) audit.Visit(&node, node.debug_info, [&] { return node.name; });
//   if (LocationLoss loss = audit.Finish("fold-constants"); loss.count > 0) Log(loss.ToString());
//
// A visit costs one record look-up. A node that had no origin in the round before is not blamed on
// this pass, so begin with a round for the input. A node stamped under kGenerated has an origin.

#ifndef IRTRACE_TRACE_AUDIT_H_
#define IRTRACE_TRACE_AUDIT_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "irtrace/trace/debug_info.h"
#include "irtrace/trace/trace_manager.h"

namespace irtrace {

struct LocationLoss {
  static constexpr size_t kMaxNamed = 8;

  std::string pass{};
  size_t count = 0;
  // The first few, in the order of the visits.
  std::vector<std::string> nodes{};

  // "pass 'fold' left 2 nodes without an origin: add_1, mul"
  std::string ToString() const;
};

// Not thread-safe.
class LocationAudit {
 public:
  explicit LocationAudit(const TraceManager& traces) : traces_(traces) {}

  // `node` identifies the node from one round to the next. `name` is called only for a loss.
  void Visit(const void* node, DebugInfo info, absl::FunctionRef<std::string()> name);

  // Ends the round and returns what `pass` lost.
  LocationLoss Finish(std::string_view pass);

 private:
  const TraceManager& traces_;
  absl::flat_hash_set<const void*> lost_before_;
  absl::flat_hash_set<const void*> lost_now_;
  LocationLoss loss_;
};

}  // namespace irtrace

#endif  // IRTRACE_TRACE_AUDIT_H_
