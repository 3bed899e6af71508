#include "irtrace/ir/text/reproducer.h"

#include <algorithm>
#include <deque>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"

namespace irtrace::ir {
namespace {

// A slice is read by people, so it is much shorter than the largest graph that is listed whole.
constexpr size_t kSliceDivisor = 4;

// Whether the text form can spell the type.
bool CanStandIn(const Type* type) {
  if (type == nullptr || (type->is_function() && !type->is(TypeKind::kSignature))) return false;
  return std::ranges::all_of(type->elements, CanStandIn);
}

bool NamesAGraph(const Node& node) {
  return std::ranges::any_of(node.operands, [](const Node* operand) {
    return operand != nullptr && operand->kind == NodeKind::kGraph;
  });
}

}  // namespace

Reproducer::Reproducer(Module& module, const Analysis& analysis, std::vector<Value> stack,
                       size_t max_nodes)
    : module_(module),
      analysis_(analysis),
      stack_(std::move(stack)),
      max_nodes_(max_nodes),
      printer_(module) {
  size_t total = 0;
  for (const Graph* graph : module.graphs()) total += graph->nodes.size();
  // The activations of a recursion need different slices of one graph.
  absl::flat_hash_set<const Graph*> graphs;
  for (const Value& value : stack_) graphs.insert(value.activation->graph);
  slicing_ = total > max_nodes && graphs.size() == stack_.size();
}

std::vector<Reproducer::Role> Reproducer::Slice(const Activation& activation,
                                                std::span<const Node* const> roots) const {
  const Graph& graph = *activation.graph;
  std::vector<Role> roles(activation.types.size(), Role::kLeftOut);
  std::deque<const Node*> pending;
  size_t budget = max_nodes_ / kSliceDivisor;
  const auto reach = [&](const Node* node, bool is_root) {
    if (node->graph != &graph || roles[node->index] == Role::kShown) return;
    // A call that is over has done its work, and its callee need not be listed.
    const bool wanted = node->kind != NodeKind::kCall || (budget > 0 && !NamesAGraph(*node));
    if (!is_root && !wanted && CanStandIn(activation.TypeOf(node))) {
      roles[node->index] = Role::kCut;
      return;
    }
    if (node->kind == NodeKind::kCall && budget > 0) --budget;
    roles[node->index] = Role::kShown;
    pending.push_back(node);
  };
  const auto reach_operand = [&](const Node* operand, bool is_root) {
    if (operand == nullptr) return;
    if (operand->kind != NodeKind::kGraph) return reach(operand, is_root);
    for (const Node* capture : operand->graph->captures) reach(capture, false);
  };
  for (const Node* root : roots) reach_operand(root, true);
  for (; !pending.empty(); pending.pop_front()) {
    for (const Node* operand : pending.front()->operands) reach_operand(operand, false);
  }
  return roles;
}

void Reproducer::Name(const Node* operand) {
  if (operand != nullptr && operand->kind == NodeKind::kGraph &&
      named_.insert(operand->graph).second) {
    named_in_order_.push_back(operand->graph);
  }
}

void Reproducer::ListGraph(const Graph& graph, const Activation* activation, const Node* active,
                           Listing& out) {
  const TypePool& types = module_.types();
  const bool sliced =
      slicing_ && (active != nullptr || (activation != nullptr && graph.nodes.size() > max_nodes_));
  const std::span<const Node* const> outputs =
      sliced && active != nullptr ? std::span<const Node* const>(&active, 1) : graph.outputs;
  const std::vector<Role> roles =
      sliced ? Slice(*activation, outputs)
             : std::vector(graph.parameters.size() + graph.nodes.size(), Role::kShown);
  const bool is_main = &graph == &module_.main();
  std::vector<std::pair<const Node*, const Type*>> cut;
  for (const Node* node : graph.nodes) {
    if (is_main && roles[node->index] == Role::kCut)
      cut.emplace_back(node, activation->TypeOf(node));
  }

  out.lines.push_back({printer_.Header(graph, cut)});
  for (const Node* capture :
       activation != nullptr ? std::span(graph.captures) : std::span<const Node* const>()) {
    if (out.lines.size() > max_nodes_) break;
    out.lines.push_back(
        {absl::StrCat("  // captures ", printer_.Operand(capture), ": ",
                      ToString(types, *activation->TypeOf(capture), kMaxValuesShown))});
  }
  for (const Node* node : graph.nodes) {
    const Role role = roles[node->index];
    if (role != Role::kShown) ++out.omitted;
    if (role == Role::kCut && !is_main)
      out.lines.push_back({printer_.Placeholder(*node, *activation->TypeOf(node))});
    if (role != Role::kShown) continue;
    Outcome outcome = activation != nullptr ? OutcomeOf(*activation, *node) : Outcome();
    outcome.active = node == active;
    out.lines.push_back({printer_.Statement(*node, &outcome), node->debug_info, node});
    for (const Node* operand : node->operands) Name(operand);
  }
  for (const Node* output : outputs) Name(output);
  out.lines.push_back({printer_.Return(outputs)});
  out.lines.push_back({"}"});
}

void Reproducer::ListTheRest(Listing& out) {
  for (size_t i = 0; i < named_in_order_.size(); ++i) {
    const Graph& graph = *named_in_order_[i];
    if (!listed_.insert(&graph).second) continue;
    // A graph on the stack comes here if the snapshot left its frame out.
    const auto on_stack =
        std::ranges::find(stack_, &graph, [](Value value) { return value.activation->graph; });
    const auto evaluated = analysis_.activations.find(&graph);
    out.lines.push_back({""});
    if (on_stack != stack_.end()) {
      ListGraph(graph, on_stack->activation, on_stack->node, out);
      continue;
    }
    out.lines.push_back({"// not on the stack"});
    ListGraph(graph, evaluated != analysis_.activations.end() ? evaluated->second.back() : nullptr,
              nullptr, out);
  }
  out.lines.push_back({""});
  for (const std::string& line : printer_.Origins()) out.lines.push_back({line});
}

void Reproducer::List(const Activation& activation, Listing& out) {
  const auto here = std::ranges::find(stack_, &activation, &Value::activation);
  if (here == stack_.end()) return;
  if (here == stack_.begin()) {
    for (std::string& line : printer_.Preamble()) out.lines.push_back({std::move(line)});
  }
  const size_t first = out.lines.size();
  ListGraph(*activation.graph, &activation, here->node, out);
  // A graph is defined once. Its later activations are for the reader.
  if (!listed_.insert(activation.graph).second) {
    for (Listing::Line& line : std::span(out.lines).subspan(first)) line.text.insert(0, "// ");
  }
  if (here + 1 == stack_.end()) ListTheRest(out);
}

}  // namespace irtrace::ir
