// Readable names for nodes and graphs, built from their history.
//
//   Labeler labels(traces);
//   labels.Label(graph->debug_info);  // "specialize.if_false.construct", or "σ⊥construct"
//
// One node always gets one label, and two nodes never share one. Numbers are given out in the order
// of the calls, so a printer that visits nodes in a fixed order prints the same text on every run.

#ifndef IRTRACE_TRACE_LABELS_H_
#define IRTRACE_TRACE_LABELS_H_

#include <cstddef>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "irtrace/trace/debug_info.h"
#include "irtrace/trace/trace_manager.h"

namespace irtrace {

enum class LabelStyle { kNames, kSymbols };

// Not thread-safe.
class Labeler {
 public:
  // A longer history is cut after its latest steps, with a count of the rest.
  static constexpr size_t kMaxSteps = 8;

  explicit Labeler(const TraceManager& traces, LabelStyle style = LabelStyle::kNames)
      : traces_(traces), style_(style) {}

  // The result lives as long as the labeler.
  const std::string& Label(DebugInfo info);

 private:
  std::string Spell(DebugInfo info);

  const TraceManager& traces_;
  const LabelStyle style_;
  absl::node_hash_map<DebugInfo, std::string> by_identity_;
  absl::flat_hash_map<DebugInfo, size_t> numbers_;
  absl::flat_hash_map<std::string, size_t> uses_;
};

}  // namespace irtrace

#endif  // IRTRACE_TRACE_LABELS_H_
