// One evaluation of a graph, with the type that each of its nodes had in it.

#ifndef IRTRACE_IR_GRAPH_ACTIVATION_H_
#define IRTRACE_IR_GRAPH_ACTIVATION_H_

#include <deque>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "irtrace/ir/graph/graph.h"
#include "irtrace/ir/graph/type.h"

namespace irtrace::ir {

struct Activation {
  const Graph* graph = nullptr;
  // The function value that was called, which holds the types of the captures.
  const Type* closure = nullptr;
  // By Node::index. Null for a node that has not been reached.
  std::vector<const Type*> types;
  // The nodes that have failed, as opposed to those that only use such a node.
  absl::flat_hash_set<const Node*> failed;
  // The nodes that have their recorded type, because none was inferred.
  absl::flat_hash_set<const Node*> from_record;
  // The first caller, and its nodes that gave the arguments. Some of those may be missing or null.
  const Activation* caller = nullptr;
  std::vector<const Node*> sources;
  // For a nested graph, the activation that named it, and so gave the captures.
  const Activation* definer = nullptr;

  // What the nodes require of open sizes, in their order: a condition, or a call that has some.
  struct Demand {
    const Node* node = nullptr;
    Condition condition;
    const Activation* callee = nullptr;
    Branch branch;
  };
  std::vector<Demand> demands;

  // The type of one of the graph's own nodes or captures. Null for a graph, an absent operand, and
  // a node that has not been reached.
  const Type* TypeOf(const Node* node) const {
    if (node == nullptr || node->kind == NodeKind::kGraph) return nullptr;
    if (node->graph == graph) return types[node->index];
    const auto found = graph->capture_index.find(node);
    return found == graph->capture_index.end() ? nullptr : closure->elements[found->second];
  }
};

// A node in one activation.
struct Value {
  const Node* node = nullptr;
  const Activation* activation = nullptr;

  const Type* type() const { return activation->TypeOf(node); }
  Value operand(size_t index) const { return {node->operands[index], activation}; }

  // Follows parameters and captures out to the activation that computes the value.
  Value Defining() const;
};

// All activations of a module. Valid until the module is changed.
struct Analysis {
  std::deque<Activation> storage;
  // In the order of their first call. The main graph has at least one.
  absl::flat_hash_map<const Graph*, std::vector<const Activation*>> activations;
  bool failed = false;

  // The type that covers the node in all activations, or null if none reached it.
  const Type* TypeOf(TypePool& types, const Node& node) const;
};

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_GRAPH_ACTIVATION_H_
