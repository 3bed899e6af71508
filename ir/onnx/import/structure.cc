#include "irtrace/ir/onnx/import/structure.h"

#include <algorithm>
#include <deque>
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
  if (!cycle.empty()) {
    std::string path;
    for (size_t i = 0; i < std::min(cycle.size(), kMaxCycleShown); ++i)
      absl::StrAppend(&path, NodeText(cycle[i]), " -> ");
    if (cycle.size() > kMaxCycleShown)
      absl::StrAppend(&path, "(", cycle.size() - kMaxCycleShown, " more) -> ");
    return WiringFault{
        &kCycle,
        absl::StrCat(user_text, " needs ", name, ", which is computed from its own result: ", path,
                     NodeText(user)),
        producer->second};
  }
  if (std::exchange(reported_unsorted_, true)) return std::nullopt;
  return WiringFault{
      &kUnsortedNodes,
      absl::StrCat(user_text, " needs ", name, ", but ", NodeText(producer->second),
                   " produces it ", Counted(producer->second - user, "node"), " later"),
      producer->second};
}

}  // namespace irtrace::onnx
