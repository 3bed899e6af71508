// Infers element types, shapes and small constants, and reports what cannot work.
//
//   Analysis analysis = Analyze(module);   // diagnostics go to the current context
//
// The analysis is context-sensitive: a graph is evaluated once for each set of argument types and
// constants, captured values and bound attributes. Recursion is iterated to a fixed point. A node
// that fails gives the error type, and nothing that uses it is reported.

#ifndef IRTRACE_IR_ANALYZER_H_
#define IRTRACE_IR_ANALYZER_H_

#include <cstddef>
#include <functional>
#include <span>

#include "irtrace/diag/diagnostic.h"
#include "irtrace/ir/activation.h"
#include "irtrace/ir/graph.h"
#include "irtrace/ir/trail.h"

namespace irtrace::ir {

// The analyzer recurses on calls. This depth fits a stack of 8 MB even under AddressSanitizer.
inline constexpr size_t kMaxCallDepth = 400;
inline constexpr size_t kMaxSteps = 20'000'000;

struct AnalysisOptions {
  // Report nothing. Passes use this to learn types.
  bool quiet = false;
  // Lets the frontend add what only it knows to the diagnostic for a node.
  std::function<void(Diagnostic&, Value failed, std::span<const Trail>)> explain;
};

Analysis Analyze(Module& module, const AnalysisOptions& options = {});

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_ANALYZER_H_
