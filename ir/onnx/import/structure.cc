#include "irtrace/ir/onnx/import/structure.h"

#include <algorithm>
#include <deque>
#include <iterator>
#include <utility>

#include "absl/strings/str_cat.h"
#include "irtrace/ir/onnx/rules.h"
#include "irtrace/trace/text.h"

namespace irtrace::onnx {
namespace {

// Each search may visit the whole graph.
constexpr size_t kMaxCycleSearches = 32;
constexpr size_t kMaxCycleShown = 8;

}  // namespace

Wiring::Wiring(const GraphView& graph, Damage& damage) : nodes_(graph.nodes.size()) {
  for (size_t i = 0; i < nodes_.size(); ++i) {
    ReadNode(graph.nodes[i], damage, nodes_[i]);
    for (const std::string_view output : nodes_[i].outputs) producers_.emplace(output, i);
  }
}

std::string Wiring::NodeText(size_t index) const {
  const NodeView& node = nodes_[index];
  return node.name.empty() ? std::string(node.op) : absl::StrCat(node.op, " (", node.name, ")");
}

std::vector<std::pair<std::string_view, size_t>> Wiring::ProducersFor(size_t node) const {
  ByteList used = nodes_[node].inputs;
  Damage damage = Damage::kNone;
  for (const SubgraphView& subgraph : SubgraphsOf(nodes_[node], damage)) {
    absl::flat_hash_set<std::string_view> own;
    ByteList inner;
    WalkModel(
        {.graph = subgraph.graph},
        [&](const GraphView& graph) {
          for (const ValueView& input : graph.inputs) own.insert(input.name);
          for (const std::string_view tensor : graph.initializers)
            own.insert(NameOfTensor(tensor, damage));
          for (const ValueView& output : graph.outputs) inner.push_back(output.name);
        },
        [&](const NodeView& each) {
          own.insert(each.outputs.begin(), each.outputs.end());
          inner.insert(inner.end(), each.inputs.begin(), each.inputs.end());
        });
    std::ranges::copy_if(inner, std::back_inserter(used),
                         [&](std::string_view name) { return !own.contains(name); });
  }
  std::vector<std::pair<std::string_view, size_t>> producers;
  for (const std::string_view name : used) {
    const auto found = name.empty() ? producers_.end() : producers_.find(name);
    if (found != producers_.end()) producers.emplace_back(*found);
  }
  return producers;
}

std::vector<size_t> Wiring::SortedFrom(size_t first) const {
  struct Visit {
    size_t node;
    std::vector<std::pair<std::string_view, size_t>> producers;
  };
  std::vector<size_t> order;
  std::vector<bool> seen(first, true);
  seen.resize(nodes_.size());
  std::vector<Visit> stack;
  const auto visit = [&](size_t node) {
    if (seen[node]) return;
    seen[node] = true;
    stack.push_back({node, ProducersFor(node)});
  };
  for (size_t next = first; next < nodes_.size(); ++next) {
    for (visit(next); !stack.empty();) {
      if (auto& producers = stack.back().producers; !producers.empty()) {
        const size_t producer = producers.back().second;
        producers.pop_back();
        visit(producer);
      } else {
        order.push_back(stack.back().node);
        stack.pop_back();
      }
    }
  }
  return order;
}

std::optional<WiringFault> Wiring::Disorder(size_t node) const {
  for (const auto& [name, producer] : ProducersFor(node)) {
    if (producer <= node) continue;
    return WiringFault{&kUnsortedNodes,
                       absl::StrCat(nodes_[node].op, " needs ", name, ", but ", NodeText(producer),
                                    " produces it ", Counted(producer - node, "node"), " later"),
                       name, producer};
  }
  return std::nullopt;
}

std::vector<size_t> Wiring::CycleThrough(size_t user, size_t producer) const {
  absl::flat_hash_map<size_t, size_t> consumer = {{producer, user}};
  for (std::deque<size_t> pending = {producer}; !pending.empty() && !consumer.contains(user);
       pending.pop_front()) {
    for (const std::string_view input : nodes_[pending.front()].inputs) {
      const auto found = input.empty() ? producers_.end() : producers_.find(input);
      if (found != producers_.end() && consumer.emplace(found->second, pending.front()).second) {
        pending.push_back(found->second);
      }
    }
  }
  if (!consumer.contains(user)) return {};
  std::vector<size_t> cycle = {user};
  while (consumer[cycle.back()] != user) cycle.push_back(consumer[cycle.back()]);
  return cycle;
}

std::optional<WiringFault> Wiring::Diagnose(std::string_view name, size_t user,
                                            std::string_view user_text) {
  if (!reported_.insert(name).second) return std::nullopt;
  const auto producer = producers_.find(name);
  if (producer == producers_.end()) {
    return WiringFault{
        &kMissingProducer,
        absl::StrCat(user_text, " needs ", name, ", which no input, weight or node produces")};
  }
  const std::vector<size_t> cycle = ++searches_ <= kMaxCycleSearches
                                        ? CycleThrough(user, producer->second)
                                        : std::vector<size_t>();
  std::string path;
  for (size_t i = 0; i < std::min(cycle.size(), kMaxCycleShown); ++i)
    absl::StrAppend(&path, NodeText(cycle[i]), " -> ");
  if (cycle.size() > kMaxCycleShown)
    absl::StrAppend(&path, "(", cycle.size() - kMaxCycleShown, " more) -> ");
  return WiringFault{
      &kCycle,
      absl::StrCat(user_text, " needs ", name, ", which is computed from its own result",
                   cycle.empty() ? "" : absl::StrCat(": ", path, NodeText(user))),
      name, producer->second};
}

}  // namespace irtrace::onnx
