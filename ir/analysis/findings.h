// The faults of one analysis. Each is explained while its frames are open, and emitted at the end,
// when all the calls that share it are known.

#ifndef IRTRACE_IR_ANALYSIS_FINDINGS_H_
#define IRTRACE_IR_ANALYSIS_FINDINGS_H_

#include <cstddef>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "irtrace/diag/diagnostic.h"
#include "irtrace/ir/analysis/analyzer.h"
#include "irtrace/ir/graph/activation.h"

namespace irtrace::ir {

class Findings {
 public:
  // Later faults get their message and the ends of their stack, but are not traced back.
  static constexpr size_t kMaxExplained = 256;

  Findings(TypePool& types, const AnalysisOptions& options) : types_(types), options_(options) {}

  // A fault with the same cause as an earlier one joins it.
  // `call` is the node that entered the activation, or null.
  void AddFault(Fault fault, Value at, const Node* call);

  // One warning for each operator name.
  void AddUnchecked(const Fault& fault, Value at);

  // Another call has the same key as `activation`, and so the same faults.
  void AddCaller(const Activation& activation, const Node& call);

  void Emit();

 private:
  struct Finding {
    Diagnostic diagnostic;
    // The calls that share it, or for a warning the nodes.
    absl::flat_hash_set<const Node*> nodes;
    // Other nodes that fail for the same cause.
    size_t siblings = 0;
    // As its rule has it, before any recasting.
    bool is_error = false;
  };

  // Where a conflicting fact begins, the conflict, and the rule unless the fault is an error.
  using Cause = std::tuple<const Node*, Culprit::Part, size_t, std::string, std::string_view>;

  std::vector<Cause> CausesOf(const Fault& fault, Value at, std::span<const Trail> trails) const;
  Finding& Add(const Fault& fault, Value at, std::span<const Trail> trails);
  static void AddCaller(Finding& finding, const Node& call);

  TypePool& types_;
  const AnalysisOptions& options_;
  std::deque<Finding> findings_;
  bool listed_ = false;
  size_t explained_ = 0;
  absl::flat_hash_map<std::pair<const Node*, std::string>, Finding*> by_node_;
  absl::flat_hash_map<Cause, Finding*> by_cause_;
  absl::flat_hash_map<const Activation*, std::vector<Finding*>> by_activation_;
  absl::flat_hash_map<std::string, Finding*> unchecked_;
};

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_ANALYSIS_FINDINGS_H_
