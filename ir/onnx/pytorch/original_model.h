// The model as it was exported, whose nodes lend their Python stacks to those of a model that an
// optimiser made from it.

#ifndef IRTRACE_IR_ONNX_PYTORCH_ORIGINAL_MODEL_H_
#define IRTRACE_IR_ONNX_PYTORCH_ORIGINAL_MODEL_H_

#include <deque>
#include <optional>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "irtrace/ir/onnx/read/views.h"

namespace irtrace::onnx {

class OriginalModel {
 public:
  struct Match {
    const NodeView* node;
    // It is not the same operator under the same name, but was found through a derived name or a
    // result.
    bool inferred;
  };

  // The bytes of `model` outlive this object.
  explicit OriginalModel(ModelView model);

  // The node that `node` was made from.
  std::optional<Match> Find(const NodeView& node) const;

 private:
  // Null for a name that several nodes have.
  using Index = absl::flat_hash_map<std::string_view, const NodeView*>;

  const NodeView* Named(std::string_view name, bool is_value) const;

  std::deque<NodeView> nodes_;
  Index by_name_;
  Index by_result_;
};

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_PYTORCH_ORIGINAL_MODEL_H_
