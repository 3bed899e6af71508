#include "irtrace/ir/activation.h"

namespace irtrace::ir {

Value Value::Defining() const {
  Value value = *this;
  while (value.node != nullptr && value.node->kind != NodeKind::kGraph) {
    const Activation* owner = value.activation;
    while (owner != nullptr && owner->graph != value.node->graph) owner = owner->caller;
    if (owner == nullptr) break;
    value.activation = owner;
    const size_t index = value.node->index;
    if (value.node->kind != NodeKind::kParameter || index >= owner->sources.size() ||
        owner->sources[index] == nullptr) {
      break;
    }
    value = {owner->sources[index], owner->caller};
  }
  return value;
}

const Type* Analysis::TypeOf(TypePool& types, const Node& node) const {
  const auto found = activations.find(node.graph);
  if (found == activations.end()) return nullptr;
  const Type* joined = nullptr;
  for (const Activation* activation : found->second) {
    const Type* type = activation->TypeOf(&node);
    if (type == nullptr) continue;
    joined = joined == nullptr ? type : types.Join(joined, type);
    if (joined == nullptr) return types.Unknown();
  }
  return joined;
}

}  // namespace irtrace::ir
