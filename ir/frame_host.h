// Describes the analyzer's eval frames to trace/. A frame's subject is a Graph or a Node, and its
// activation an Activation.

#ifndef IRTRACE_IR_FRAME_HOST_H_
#define IRTRACE_IR_FRAME_HOST_H_

#include <memory>

#include "irtrace/ir/analyzer.h"
#include "irtrace/ir/graph.h"
#include "irtrace/trace/eval_stack.h"

namespace irtrace::ir {

class Reproducer;

class FrameHost final : public EvalHost {
 public:
  FrameHost(Module& module, const Analysis& analysis);
  ~FrameHost();

  void Describe(const EvalFrame& frame, FrameDescription& out) const override;

  // The listings of one snapshot, taken together, are a program that fails in the same way.
  void List(const EvalFrame& graph, const ListingRequest& request, Listing& out) const override;

 private:
  Module& module_;
  const Analysis& analysis_;
  mutable std::unique_ptr<Reproducer> reproducer_;
};

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_FRAME_HOST_H_
