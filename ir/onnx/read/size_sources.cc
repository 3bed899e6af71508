#include "irtrace/ir/onnx/read/size_sources.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "irtrace/ir/onnx/ops/definitions.h"

namespace irtrace::onnx {
namespace {

constexpr size_t kAll = SIZE_MAX;

class Search {
 public:
  explicit Search(const ModelView& model) {
    for (const std::string_view bytes : model.functions) {
      FunctionView function = ReadFunction(bytes, damage_);
      functions_.emplace(std::pair(function.domain, function.body.name), std::move(function.body));
    }
    WalkModel(
        model, [&](const GraphView&) { data_.clear(); }, [&](const NodeView& node) { Add(node); });
  }

  absl::flat_hash_set<std::string_view> Finish() && {
    absl::flat_hash_set<std::string_view> sources;
    while (!pending_.empty()) {
      const std::string_view value = pending_.back();
      pending_.pop_back();
      const auto from = made_from_.find(value);
      if (!value.empty() && sources.insert(value).second && from != made_from_.end())
        pending_.insert(pending_.end(), from->second.begin(), from->second.end());
    }
    return sources;
  }

 private:
  void AddResults(const NodeView& node, const GraphView& body) {
    for (size_t i = 0; i < std::min(node.outputs.size(), body.outputs.size()); ++i)
      made_from_[node.outputs[i]].push_back(body.outputs[i].name);
  }

  void Add(const NodeView& node) {
    if (const auto callee = functions_.find(std::pair(node.domain, node.op));
        callee != functions_.end()) {
      for (size_t i = 0; i < std::min(node.inputs.size(), callee->second.inputs.size()); ++i)
        made_from_[callee->second.inputs[i].name].push_back(node.inputs[i]);
      return AddResults(node, callee->second);
    }
    const auto [entry, is_new] = definitions_.try_emplace(std::pair(node.domain, node.op));
    if (is_new) entry->second = FindDefinition(node.domain, node.op);
    const Definition row = entry->second != nullptr ? *entry->second : Definition();
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (row.Reads(i)) pending_.push_back(node.inputs[i]);
    }
    if (node.op == "If") {
      for (const SubgraphView& branch : SubgraphsOf(node, damage_))
        AddResults(node, ReadGraph(branch.graph, damage_));
    }

    // CastLike takes only the type of its second operand.
    const auto inputs = std::span(node.inputs)
                            .first(std::min(node.inputs.size(), node.op == "CastLike" ? 1 : kAll));
    const auto is_data = [&](std::string_view value) { return data_.contains(value); };
    if (row.flow == Flow::kData || row.flow == Flow::kRandom ||
        (row.flow == Flow::kComputed && std::ranges::any_of(inputs, is_data))) {
      for (const std::string_view output : node.outputs) {
        if (!output.empty()) data_.insert(output);
      }
    } else if (row.flow == Flow::kMoved || row.flow == Flow::kComputed) {
      // Only a Split has several results, and only its first operand is moved.
      for (const std::string_view output : node.outputs) {
        auto& from = made_from_[output];
        const auto moved =
            inputs.first(std::min(inputs.size(), node.outputs.size() > 1 ? 1 : kAll));
        from.insert(from.end(), moved.begin(), moved.end());
      }
    }
  }

  Damage damage_ = Damage::kNone;
  absl::flat_hash_map<std::pair<std::string_view, std::string_view>, GraphView> functions_;
  absl::flat_hash_map<std::pair<std::string_view, std::string_view>, const Definition*>
      definitions_;
  absl::flat_hash_map<std::string_view, absl::InlinedVector<std::string_view, 2>> made_from_;
  // Of the graph that is being walked.
  absl::flat_hash_set<std::string_view> data_;
  std::vector<std::string_view> pending_;
};

}  // namespace

bool SizeSources::Contains(std::string_view value) {
  if (!sources_) sources_ = Search(model_).Finish();
  return sources_->contains(value);
}

}  // namespace irtrace::onnx
