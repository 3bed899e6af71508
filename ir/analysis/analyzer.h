// Infers element types, shapes and small constants, and reports what cannot work.
//
//   Analysis analysis = Analyze(module);   // diagnostics go to the current context
//
// The analysis is context-sensitive: a graph is evaluated once for each set of argument types and
// constants, captured values and bound attributes. Recursion is iterated to a fixed point. A node
// that fails gives the error type, and nothing that uses it is reported.

#ifndef IRTRACE_IR_ANALYSIS_ANALYZER_H_
#define IRTRACE_IR_ANALYSIS_ANALYZER_H_

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "irtrace/diag/diagnostic.h"
#include "irtrace/ir/analysis/trail.h"
#include "irtrace/ir/graph/activation.h"
#include "irtrace/ir/graph/graph.h"
#include "irtrace/trace/eval_stack.h"

namespace irtrace::ir {

// The analyzer recurses on calls. This depth fits a stack of 8 MB even under AddressSanitizer.
inline constexpr size_t kMaxCallDepth = 400;
inline constexpr size_t kMaxSteps = 20'000'000;

// Prints one graph of a failure's stack for its dump. It is called for each, outermost first.
using GraphLister = std::function<void(const Activation&, Listing&)>;

struct AnalysisOptions {
  // Report nothing. Passes use this to learn types.
  bool quiet = false;
  // Report no warning.
  bool errors_only = false;
  // All errors have one cause. Otherwise those that depend on a suspect input have one.
  bool one_cause = false;
  std::vector<const Node*> suspects;
  // May change an error before it is reported.
  std::function<void(Fault&)> recast;
  // Called for each error after the analysis has ended, so it may run another.
  std::function<void(Diagnostic&)> amend;
  // Lets the frontend add what only it knows to the diagnostic for a node.
  std::function<void(Diagnostic&, Value failed, std::span<const Trail>)> explain;
  // `stack` holds the active node of each activation, outermost first. Without this, a dump lists
  // no graphs.
  std::function<GraphLister(const Analysis&, std::vector<Value> stack, size_t max_nodes)> list;
};

Analysis Analyze(Module& module, const AnalysisOptions& options = {});

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_ANALYSIS_ANALYZER_H_
