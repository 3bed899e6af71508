// The provenance of printed nodes, as a table of numbered origins:
//
//   !0 = "model.py":31 in forward module ""(Net) text "b = self.up2(c, b)"
//   !1 = "model.py":14 in forward module up2(Up) from !0 text "both = torch.cat([low, skip],
//   dim=1)" !2 = fused(!1, !0) !3 = optimize(!2)
//
// Numbers are given in the order of first use, and equal origins share one.

#ifndef IRTRACE_IR_TEXT_ORIGIN_TABLE_H_
#define IRTRACE_IR_TEXT_ORIGIN_TABLE_H_

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "irtrace/trace/provenance.h"

namespace irtrace::ir {

class OriginTable {
 public:
  // With no manager, every origin is lost.
  explicit OriginTable(const TraceManager* traces) : traces_(traces) {}

  // "!3", or "lost" for a node that has no origin.
  std::string Reference(DebugInfo info);

  const std::vector<std::string>& lines() const { return lines_; }

 private:
  std::optional<size_t> AddStack(CallStack stack);
  size_t AddFrame(const CallFrame& frame, std::optional<size_t> caller);
  size_t Add(const std::string& definition);

  const TraceManager* traces_;
  absl::flat_hash_map<std::string, size_t> numbers_;
  std::vector<std::string> lines_;
  // The frames of the latest stacks with their numbers, outermost first. The next shares most.
  std::vector<std::pair<CallFrame, size_t>> latest_;
};

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_TEXT_ORIGIN_TABLE_H_
