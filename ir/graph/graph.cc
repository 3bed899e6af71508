#include "irtrace/ir/graph/graph.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "irtrace/ir/graph/builtins.h"
#include "irtrace/ir/graph/spelling.h"
#include "irtrace/trace/trace_guard.h"

namespace irtrace::ir {

bool Graph::Encloses(const Graph* other) const {
  while (other != nullptr && other != this) other = other->parent;
  return other == this;
}

Module::Module(const Dialect& dialect) : dialect_(dialect) {}

Module::~Module() = default;

Node* Module::NewNode(NodeKind kind, Graph* graph, std::string_view name) {
  return arena_.New(Node{.kind = kind, .debug_info = Stamp(), .graph = graph, .name = Keep(name)});
}

Graph* Module::AddGraph(std::string_view name, Graph* parent) {
  Graph* graph = graphs_.emplace_back(&storage_.emplace_back());
  graph->value = NewNode(NodeKind::kGraph, graph, name);
  graph->name = graph->value->name;
  graph->debug_info = StampGraph({.name = name});
  graph->parent = parent;
  return graph;
}

Node* Module::AddParameter(Graph* graph, std::string_view name, const Type* type) {
  Node* node = graph->parameters.emplace_back(NewNode(NodeKind::kParameter, graph, name));
  node->type = type;
  return node;
}

Node* Module::AddConstant(Graph* graph, std::string_view name, const Type* type) {
  Node* node = graph->nodes.emplace_back(NewNode(NodeKind::kConstant, graph, name));
  node->type = type;
  return node;
}

Node* Module::AddCall(Graph* graph, std::string_view name, const Operator* op,
                      std::span<Node* const> operands) {
  Node* node = graph->nodes.emplace_back(NewNode(NodeKind::kCall, graph, name));
  node->op = op;
  node->operands = arena_.Copy(operands);
  return node;
}

void Module::Finish() {
  // A capture of one graph is also one of each graph that names it, unless that owns the node.
  absl::flat_hash_map<const Graph*, std::vector<Graph*>> named_by;
  std::deque<std::pair<Graph*, const Node*>> pending;
  for (Graph* graph : graphs_) {
    uint32_t index = 0;
    for (Node* node : graph->parameters) node->index = index++;
    for (Node* node : graph->nodes) node->index = index++;
    graph->captures.clear();
    graph->capture_index.clear();
    if (graph->parent == nullptr) continue;
    ForEachUse(*graph, [&](const Node* used) {
      if (used->kind == NodeKind::kGraph) {
        named_by[used->graph].push_back(graph);
      } else if (used->graph != graph) {
        pending.emplace_back(graph, used);
      }
    });
  }
  for (; !pending.empty(); pending.pop_front()) {
    const auto [graph, node] = pending.front();
    if (node->graph == graph ||
        !graph->capture_index.emplace(node, graph->captures.size()).second) {
      continue;
    }
    graph->captures.push_back(node);
    for (Graph* user : named_by[graph]) pending.emplace_back(user, node);
  }
}

void Module::RemoveUnusedGraphs() {
  absl::flat_hash_set<const Graph*> used = {&main()};
  for (std::vector<const Graph*> pending = {&main()}; !pending.empty();) {
    const Graph* graph = pending.back();
    pending.pop_back();
    ForEachUse(*graph, [&](const Node* node) {
      if (node->kind == NodeKind::kGraph && used.insert(node->graph).second) {
        pending.push_back(node->graph);
      }
    });
  }
  std::erase_if(graphs_, [&](const Graph* graph) { return !used.contains(graph); });
}

const Operator* Module::GetOperator(OperatorSpec spec) {
  std::unique_ptr<Operator>& op =
      operators_[absl::StrCat(spec.builtin ? "!" : "", Quoted(spec.domain), Quoted(spec.name),
                              spec.version, "/", spec.outputs, ToString(types_, spec.attributes))];
  if (op == nullptr)
    op = spec.builtin ? MakeBuiltin(std::move(spec)) : dialect_.Make(std::move(spec));
  return op.get();
}

const Operator* Module::Builtin(std::string_view name, std::vector<Attribute> attributes) {
  return GetOperator(
      {.name = std::string(name), .attributes = std::move(attributes), .builtin = true});
}

const Attribute* Module::FindIn(const std::vector<Attribute>& attributes, std::string_view name) {
  AttributeIndex& index = attribute_indices_[&attributes];
  if (index.empty()) {
    for (const Attribute& attribute : attributes) index.emplace(attribute.name, &attribute);
  }
  const auto found = index.find(name);
  return found != index.end() ? found->second : nullptr;
}

const Attribute* Module::FindBinding(std::string_view name, const Operator* call,
                                     const Graph& graph) {
  if (const Attribute* given = call != nullptr ? FindIn(call->spec().attributes, name) : nullptr)
    return given;
  const Graph* root = &graph;
  while (root->parent != nullptr) root = root->parent;
  return FindIn(root->defaults, name);
}

const Operator* Module::Bind(const Operator* op, const Operator* call, const Graph& graph) {
  if (!op->has_references()) return op;
  OperatorSpec spec = op->spec();
  spec.attributes.clear();
  for (const Attribute& attribute : op->spec().attributes) {
    const auto* reference = std::get_if<AttributeReference>(&attribute.value);
    const Attribute* source =
        reference != nullptr ? FindBinding(reference->name, call, graph) : &attribute;
    if (source != nullptr) spec.attributes.push_back({attribute.name, source->value});
  }
  return GetOperator(std::move(spec));
}

int64_t Module::VersionOf(std::string_view domain) const {
  const auto found = opsets_.find(domain);
  return found != opsets_.end() ? found->second : dialect_.DefaultVersion(domain);
}

bool IsBuiltin(const Node& node, std::string_view name) {
  return node.op != nullptr && node.op->spec().builtin && node.op->spec().name == name;
}

Graph* DirectCallee(const Node& node) {
  const Node* callee =
      IsBuiltin(node, "call") && !node.operands.empty() ? node.operands[0] : nullptr;
  return callee != nullptr && callee->kind == NodeKind::kGraph ? callee->graph : nullptr;
}

std::string_view OperatorName(const Node& node) {
  if (const Graph* callee = DirectCallee(node)) return callee->name;
  return node.op != nullptr ? std::string_view(node.op->spec().name) : "const";
}

}  // namespace irtrace::ir
