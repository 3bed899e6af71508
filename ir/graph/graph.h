// A graph IR in A-normal form: every operand is a parameter, a constant, a graph or the result of
// an earlier call.
//
//   Module module(dialect);
//   Graph* main = module.AddGraph("main");
//   Node* x = module.AddParameter(main, "x", type);
//   main->outputs = {module.AddCall(main, "y", relu, {&x, 1})};
//   module.Finish();
//
// Graphs are values, and a nested one may use the nodes of the graphs around it. Every graph and
// node is stamped from the TraceGuards that are open when it is made.

#ifndef IRTRACE_IR_GRAPH_GRAPH_H_
#define IRTRACE_IR_GRAPH_GRAPH_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "irtrace/ir/graph/arena.h"
#include "irtrace/ir/graph/operator.h"
#include "irtrace/ir/graph/type.h"
#include "irtrace/trace/debug_info.h"

namespace irtrace::ir {

// Graphs nest at most this deep.
inline constexpr size_t kMaxNesting = 100;

enum class NodeKind : uint8_t { kParameter, kConstant, kCall, kGraph };

struct Node {
  NodeKind kind = NodeKind::kCall;
  DebugInfo debug_info;
  // Among the graph's parameters and then its nodes. Set by Module::Finish.
  uint32_t index = 0;
  // The graph that holds the node. For kGraph, the graph that it stands for.
  Graph* graph = nullptr;
  // The value's name, and the node's own where the frontend has one.
  std::string_view name;
  std::string_view label;
  const Operator* op = nullptr;
  // Null for an operand that is left out.
  std::span<Node*> operands;
  // A constant's type and value. For others, the type that the frontend recorded, or null.
  const Type* type = nullptr;
};

struct Graph {
  std::string_view name;
  DebugInfo debug_info;
  // The graph whose nodes this one may use, or null.
  Graph* parent = nullptr;
  std::vector<Node*> parameters;
  // Constants and calls, each after its operands.
  std::vector<Node*> nodes;
  // Any number but one gives a tuple.
  std::vector<Node*> outputs;
  // For references to attributes that a call does not give.
  std::vector<Attribute> defaults;
  // The graph as an operand.
  Node* value = nullptr;

  // The outer nodes that the graph uses, itself or through the graphs that it names, and where each
  // stands in that list. Set by Module::Finish.
  std::vector<const Node*> captures;
  absl::flat_hash_map<const Node*, uint32_t> capture_index;

  bool Encloses(const Graph* other) const;
};

// Calls visit(node) for each operand of each node, and for each output.
template <typename Visit>
void ForEachUse(const Graph& graph, Visit visit) {
  for (const Node* node : graph.nodes) {
    for (Node*& operand : node->operands) {
      if (operand != nullptr) visit(operand);
    }
  }
  for (Node* const& output : graph.outputs) {
    if (output != nullptr) visit(const_cast<Node*&>(output));
  }
}

// Owns graphs, nodes, operators and types. Not thread-safe.
class Module {
 public:
  // `dialect` outlives the module.
  explicit Module(const Dialect& dialect);
  ~Module();

  // The first graph is the main one. Names are copied.
  Graph* AddGraph(std::string_view name, Graph* parent = nullptr);
  Node* AddParameter(Graph* graph, std::string_view name, const Type* type);
  Node* AddConstant(Graph* graph, std::string_view name, const Type* type);
  Node* AddCall(Graph* graph, std::string_view name, const Operator* op,
                std::span<Node* const> operands);

  // Numbers the nodes and finds the captures. Call it after any change, before analysing or
  // printing.
  void Finish();

  // Drops the graphs that the main one cannot reach.
  void RemoveUnusedGraphs();

  const Operator* GetOperator(OperatorSpec spec);
  // call, tuple, get, switch or partial.
  const Operator* Builtin(std::string_view name, std::vector<Attribute> attributes = {});

  // `op` with its attribute references filled in from `call` and the defaults of `graph`.
  const Operator* Bind(const Operator* op, const Operator* call, const Graph& graph);

  std::string_view Keep(std::string_view text) { return arena_.Copy(text); }

  Graph& main() const { return *graphs_.front(); }
  std::span<Graph* const> graphs() const { return graphs_; }
  void ReplaceGraphs(std::vector<Graph*> graphs) { graphs_ = std::move(graphs); }
  TypePool& types() { return types_; }
  const TypePool& types() const { return types_; }
  const Dialect& dialect() const { return dialect_; }

  // The version of each operator domain.
  std::map<std::string, int64_t, std::less<>>& opsets() { return opsets_; }
  const std::map<std::string, int64_t, std::less<>>& opsets() const { return opsets_; }
  int64_t VersionOf(std::string_view domain) const;

 private:
  using AttributeIndex = absl::flat_hash_map<std::string_view, const Attribute*>;

  Node* NewNode(NodeKind kind, Graph* graph, std::string_view name);
  // `attributes` must stay as they are from now on.
  const Attribute* FindIn(const std::vector<Attribute>& attributes, std::string_view name);
  const Attribute* FindBinding(std::string_view name, const Operator* call, const Graph& graph);

  const Dialect& dialect_;
  Arena arena_;
  TypePool types_;
  std::deque<Graph> storage_;
  std::vector<Graph*> graphs_;
  std::map<std::string, int64_t, std::less<>> opsets_;
  absl::flat_hash_map<std::string, std::unique_ptr<Operator>> operators_;
  absl::flat_hash_map<const std::vector<Attribute>*, AttributeIndex> attribute_indices_;
};

bool IsBuiltin(const Node& node, std::string_view name);

// The graph that a call names directly, or null.
Graph* DirectCallee(const Node& node);

// What messages call the node: its own name, or else its value's.
inline std::string_view NameOf(const Node& node) {
  return node.label.empty() ? node.name : node.label;
}

// What messages call the node's operator: for a direct call, the callee.
std::string_view OperatorName(const Node& node);

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_GRAPH_GRAPH_H_
