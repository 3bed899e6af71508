// Lists the graphs of a failure so that, together, they are a program that fails in the same way.
//
// A small program is listed whole. Of a large one, each graph on the stack keeps its active node
// and what feeds it. The values beyond become typed parameters of the main graph, and typed
// constants in other graphs, whose callers could not pass them.

#ifndef IRTRACE_IR_TEXT_REPRODUCER_H_
#define IRTRACE_IR_TEXT_REPRODUCER_H_

#include <cstddef>
#include <span>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "irtrace/ir/graph/activation.h"
#include "irtrace/ir/text/printer.h"
#include "irtrace/trace/eval_stack.h"

namespace irtrace::ir {

class Reproducer {
 public:
  // `stack` holds the active node of each activation, outermost first.
  Reproducer(Module& module, const Analysis& analysis, std::vector<Value> stack, size_t max_nodes);

  // Call this for the activations in order. The innermost one's listing ends with the other graphs
  // that are named, and the origins.
  void List(const Activation& activation, Listing& out);

 private:
  enum class Role : uint8_t { kLeftOut, kCut, kShown };

  std::vector<Role> Slice(const Activation& activation, std::span<const Node* const> roots) const;
  void ListGraph(const Graph& graph, const Activation* activation, const Node* active,
                 Listing& out);
  void ListTheRest(Listing& out);
  void Name(const Node* operand);

  Module& module_;
  const Analysis& analysis_;
  const std::vector<Value> stack_;
  const size_t max_nodes_;
  bool slicing_ = false;
  Printer printer_;
  absl::flat_hash_set<const Graph*> listed_;
  absl::flat_hash_set<const Graph*> named_;
  std::vector<const Graph*> named_in_order_;
};

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_TEXT_REPRODUCER_H_
