// Finds the PyTorch modules that a node lies in: from the dynamo exporter's metadata, or else from
// a name such as "/head/head.0/Gemm", which the other two exporters give.

#ifndef IRTRACE_IR_ONNX_PYTORCH_MODULE_PATHS_H_
#define IRTRACE_IR_ONNX_PYTORCH_MODULE_PATHS_H_

#include <deque>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "irtrace/ir/onnx/read/views.h"
#include "irtrace/trace/names.h"

namespace irtrace::onnx {

// Outermost first, starting with the root. Empty if nothing is known, not even that it is the root.
using ModuleChain = std::vector<ModuleScope>;

// Results live as long as this object and the node's bytes.
class ModulePaths {
 public:
  // Without `from_names`, node names are not taken for paths: other exporters mean other things by
  // them.
  explicit ModulePaths(bool from_names) : from_names_(from_names) {}

  // Growing the table would read every path again.
  void Reserve(size_t nodes) { chains_.reserve(nodes); }

  // Tells a module that is called "fc_1" from the second call of "fc".
  void AddWeightName(std::string_view name) { new_weights_.push_back(name); }

  const ModuleChain& Of(const NodeView& node);

 private:
  using Key = std::pair<std::string_view, std::string_view>;

  void IndexWeights();
  ModuleChain FromName(std::string_view scopes);

  const bool from_names_;
  absl::node_hash_map<Key, ModuleChain> chains_;
  // Neighbouring nodes are mostly in one module.
  Key latest_key_;
  const ModuleChain* latest_ = nullptr;
  std::vector<std::string_view> new_weights_;
  absl::flat_hash_set<std::string_view> with_weights_;
  absl::flat_hash_set<std::string> seen_;
  std::deque<std::string> unescaped_;
};

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_PYTORCH_MODULE_PATHS_H_
