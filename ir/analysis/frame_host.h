// Describes the analyzer's eval frames to trace/. A frame's subject is a Graph or a Node, and its
// activation an Activation.

#ifndef IRTRACE_IR_ANALYSIS_FRAME_HOST_H_
#define IRTRACE_IR_ANALYSIS_FRAME_HOST_H_

#include "irtrace/ir/analysis/analyzer.h"
#include "irtrace/ir/graph/graph.h"
#include "irtrace/trace/eval_stack.h"

namespace irtrace::ir {

class FrameHost final : public EvalHost {
 public:
  FrameHost(const Module& module, const Analysis& analysis, const AnalysisOptions& options)
      : module_(module), analysis_(analysis), options_(options) {}

  void Describe(const EvalFrame& frame, FrameDescription& out) const override;

  void List(const EvalFrame& graph, const ListingRequest& request, Listing& out) const override;

 private:
  const Module& module_;
  const Analysis& analysis_;
  const AnalysisOptions& options_;
  mutable GraphLister lister_;
};

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_ANALYSIS_FRAME_HOST_H_
