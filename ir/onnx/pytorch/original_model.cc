#include "irtrace/ir/onnx/pytorch/original_model.h"

#include "irtrace/ir/onnx/pytorch/derived_names.h"

namespace irtrace::onnx {

OriginalModel::OriginalModel(ModelView model) {
  // A function's nodes record the stacks of just one of its calls.
  model.functions.clear();
  const auto add = [](Index& index, std::string_view name, const NodeView& node) {
    if (name.empty()) return;
    if (const auto [entry, is_new] = index.try_emplace(name, &node); !is_new)
      entry->second = nullptr;
  };
  WalkModel(
      model, [](const GraphView&) {},
      [&](const NodeView& node) {
        const NodeView& kept = nodes_.emplace_back(node);
        add(by_name_, kept.name, kept);
        for (const std::string_view output : kept.outputs) add(by_result_, output, kept);
      });
}

const NodeView* OriginalModel::Named(std::string_view name, bool is_value) const {
  const Index& index = is_value ? by_result_ : by_name_;
  const auto found = index.find(name);
  return found == index.end() ? nullptr : found->second;
}

std::optional<OriginalModel::Match> OriginalModel::Find(const NodeView& node) const {
  // An optimiser gives some new nodes their operator's name, which an old one may have had.
  const NodeView* same = Named(node.name, false);
  if (same != nullptr && (node.name != node.op || same->outputs == node.outputs))
    return Match{same, same->op != node.op};
  for (const GraphName& earlier : EarlierNames(node.name)) {
    if (const NodeView* found = Named(earlier.text, earlier.is_value)) return Match{found, true};
  }
  for (const std::string_view output : node.outputs) {
    if (const NodeView* found = Named(output, true))
      return Match{found, found->op != node.op || found->name != node.name};
    for (const GraphName& earlier : EarlierNames(output)) {
      if (const NodeView* found = Named(earlier.text, true)) return Match{found, true};
    }
  }
  return std::nullopt;
}

}  // namespace irtrace::onnx
