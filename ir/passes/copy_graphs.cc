// The passes that copy graphs: clone and inline.

#include <algorithm>
#include <deque>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "irtrace/ir/analysis/analyzer.h"
#include "irtrace/ir/passes/passes.h"
#include "irtrace/trace/trace_guard.h"

namespace irtrace::ir {
namespace {

// The inliner recurses once for each level.
constexpr size_t kMaxInlineDepth = 200;

using NodeSet = absl::flat_hash_set<const Node*>;

// Maps the nodes of one graph to their copies in another. The graphs within the first are copied as
// they are named, and their bodies at the end, when all that they capture has its copy.
class Copier {
 public:
  // With a null `from`, the graphs within it are those at the top level. `call` binds attribute
  // references if it is given. The copy of a node in `pinned` is added to it.
  Copier(Module& module, const Graph* from, Graph* into, Copier* outer, const Operator* call,
         NodeSet& pinned)
      : module_(module), from_(from), into_(into), outer_(outer), call_(call), pinned_(pinned) {}

  void Set(const Node* original, Node* copy) { copies_[original] = copy; }

  Node* Map(Node* node) {
    if (node == nullptr) return nullptr;
    const bool is_graph = node->kind == NodeKind::kGraph;
    Copier* owner = this;
    while (owner != nullptr && owner->from_ != (is_graph ? node->graph->parent : node->graph))
      owner = owner->outer_;
    if (owner == nullptr) return node;
    return is_graph ? owner->CopyOf(*node->graph) : owner->copies_.at(node);
  }

  std::vector<Node*> Map(std::span<Node* const> nodes) {
    std::vector<Node*> mapped;
    for (Node* node : nodes) mapped.push_back(Map(node));
    return mapped;
  }

  const Operator* OperatorOf(const Node& node) const {
    return call_ != nullptr ? module_.Bind(node.op, call_, *node.graph) : node.op;
  }

  // Stamps the copy from the open guards.
  void Copy(const Node& node, std::span<Node* const> operands) {
    Node* copy = node.kind == NodeKind::kConstant
                     ? module_.AddConstant(into_, node.name, node.type)
                     : module_.AddCall(into_, node.name, OperatorOf(node), operands);
    copy->label = node.label;
    copy->type = node.type;
    if (pinned_.contains(&node)) pinned_.insert(copy);
    Set(&node, copy);
  }

  void Finish() {
    for (; !pending_.empty(); pending_.pop_front()) {
      const auto [original, copy] = pending_.front();
      Copier body(module_, original, copy, this, call_, pinned_);
      for (const Node* parameter : original->parameters) {
        const TraceGuard from(kCopy, parameter->debug_info);
        body.Set(parameter, module_.AddParameter(copy, parameter->name, parameter->type));
      }
      for (const Node* node : original->nodes) {
        const std::vector<Node*> operands = body.Map(node->operands);
        const TraceGuard from(kCopy, node->debug_info);
        body.Copy(*node, operands);
      }
      copy->outputs = body.Map(original->outputs);
      body.Finish();
    }
  }

  const Operator* call() const { return call_; }
  // Whether `graph` is being copied, here or further out.
  bool IsCopying(const Graph* graph) const {
    return from_ == graph || (outer_ != nullptr && outer_->IsCopying(graph));
  }

 private:
  Node* CopyOf(const Graph& graph) {
    Node*& value = copies_[graph.value];
    if (value != nullptr) return value;
    const TraceGuard from(kCopy, graph.debug_info);
    Graph* copy = module_.AddGraph(graph.name, into_);
    copy->defaults = graph.defaults;
    pending_.emplace_back(&graph, copy);
    return value = copy->value;
  }

  Module& module_;
  const Graph* const from_;
  Graph* const into_;
  Copier* const outer_;
  const Operator* const call_;
  NodeSet& pinned_;
  absl::flat_hash_map<const Node*, Node*> copies_;
  std::deque<std::pair<const Graph*, Graph*>> pending_;
};

class Inliner {
 public:
  explicit Inliner(Module& module) : module_(module) {
    // Inlining a call that is itself at fault would hide the fault.
    for (const Activation& activation : Analyze(module, {.quiet = true}).storage) {
      pinned_.insert(activation.failed.begin(), activation.failed.end());
    }
  }

  void Run() {
    absl::flat_hash_set<const Graph*> seen = {&module_.main()};
    for (std::deque<Graph*> pending = {&module_.main()}; !pending.empty(); pending.pop_front()) {
      Rewrite(*pending.front());
      ForEachUse(*pending.front(), [&](const Node* used) {
        if (used->kind == NodeKind::kGraph && seen.insert(used->graph).second)
          pending.push_back(used->graph);
      });
    }
  }

 private:
  Node* Current(Node* node) const {
    const auto found = replaced_.find(node);
    return found != replaced_.end() ? found->second : node;
  }

  void Rewrite(Graph& graph) {
    into_ = &graph;
    for (Node* node : std::exchange(graph.nodes, {})) {
      for (Node*& operand : node->operands) operand = Current(operand);
      if (!CanInline(*node, nullptr, 0)) {
        graph.nodes.push_back(node);
        continue;
      }
      Node* result =
          Splice(*node, node->op, node->operands.subspan(1), node->debug_info, nullptr, 0);
      replaced_[node] = result;
    }
    for (Node*& output : graph.outputs) output = Current(output);
  }

  bool CanInline(const Node& call, const Copier* outer, size_t depth) const {
    const Graph* callee = DirectCallee(call);
    if (callee == nullptr || pinned_.contains(&call) || depth >= kMaxInlineDepth ||
        made_ > kMaxInlinedNodes)
      return false;
    size_t nesting = 0;
    for (const Graph* graph = into_; graph != nullptr; graph = graph->parent) ++nesting;
    const bool recursive = callee->Encloses(into_) ||
                           (outer != nullptr && outer->IsCopying(callee)) || CallsItself(*callee);
    // A reference that is not bound yet may turn out to be absent, and then the callee's default
    // applies.
    const bool unbound =
        call.op->has_references() && (outer == nullptr || outer->call() == nullptr);
    return !recursive && !unbound && nesting < kMaxNesting / 2 &&
           callee->parameters.size() + 1 == call.operands.size() &&
           std::ranges::count(callee->outputs, nullptr) == 0;
  }

  // Whether the graph can come back to itself through the graphs that it names.
  bool CallsItself(const Graph& graph) const {
    const auto [entry, is_new] = calls_itself_.try_emplace(&graph);
    if (!is_new) return entry->second;
    absl::flat_hash_set<const Graph*> seen;
    std::vector<const Graph*> pending = {&graph};
    while (!pending.empty() && seen.size() < kMaxInlineDepth && !seen.contains(&graph)) {
      const Graph* next = pending.back();
      pending.pop_back();
      ForEachUse(*next, [&](const Node* used) {
        if (used->kind == NodeKind::kGraph && seen.insert(used->graph).second)
          pending.push_back(used->graph);
      });
    }
    return entry->second = seen.contains(&graph);
  }

  // Adds the callee's nodes to the graph that is being rewritten, and returns its result.
  Node* Splice(const Node& call, const Operator* op, std::span<Node* const> arguments,
               DebugInfo caller, Copier* outer, size_t depth) {
    const Graph& callee = *DirectCallee(call);
    const Operator* binding = callee.parent == nullptr ? op
                              : outer != nullptr       ? outer->call()
                                                       : nullptr;
    Copier copier(module_, &callee, into_, outer, binding, pinned_);
    for (size_t i = 0; i < arguments.size(); ++i) copier.Set(callee.parameters[i], arguments[i]);
    const size_t nodes_before = into_->nodes.size();
    made_ += callee.nodes.size() + 1;
    for (const Node* node : callee.nodes) {
      const bool inlines = CanInline(*node, &copier, depth + 1);
      std::vector<Node*> operands = copier.Map(node->operands.subspan(inlines ? 1 : 0));
      for (Node*& operand : operands) operand = Current(operand);
      DebugInfo inner_call;
      {
        const TraceGuard called(CallSite{.caller = caller});
        const TraceGuard from(kInline, node->debug_info);
        inlines ? void(inner_call = Stamp()) : copier.Copy(*node, operands);
      }
      if (inlines)
        copier.Set(node, Splice(*node, copier.OperatorOf(*node), operands, inner_call, &copier,
                                depth + 1));
    }
    std::vector<Node*> outputs = copier.Map(callee.outputs);
    for (Node*& output : outputs) output = Current(output);
    copier.Finish();
    if (outputs.size() != 1) {
      const TraceGuard from(kInline, caller);
      outputs = {module_.AddCall(into_, call.name, module_.Builtin("tuple"), outputs)};
    }
    // The result goes on under the name that its users know.
    if (into_->nodes.size() > nodes_before && outputs[0] == into_->nodes.back() &&
        outputs[0]->kind == NodeKind::kCall) {
      outputs[0]->name = call.name;
      if (call.type != nullptr) outputs[0]->type = call.type;
    }
    return outputs[0];
  }

  Module& module_;
  Graph* into_ = nullptr;
  size_t made_ = 0;
  NodeSet pinned_;
  absl::flat_hash_map<const Node*, Node*> replaced_;
  mutable absl::flat_hash_map<const Graph*, bool> calls_itself_;
};

}  // namespace

void Clone(Module& module) {
  const std::vector<Graph*> originals(module.graphs().begin(), module.graphs().end());
  NodeSet pinned;
  Copier top_level(module, nullptr, nullptr, nullptr, nullptr, pinned);
  for (Graph* graph : originals) {
    if (graph->parent == nullptr) top_level.Map(graph->value);
  }
  top_level.Finish();
  const auto copies = module.graphs().subspan(originals.size());
  module.ReplaceGraphs({copies.begin(), copies.end()});
  module.Finish();
}

void Inline(Module& module) {
  Inliner(module).Run();
  module.RemoveUnusedGraphs();
  module.Finish();
}

}  // namespace irtrace::ir
